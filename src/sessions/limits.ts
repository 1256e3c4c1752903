import type { Settings } from '../config/settings.js'
import type { Problem } from '../protocol/values.js'

const MOST_REFUSED_ROUNDS = 6

/** What ends a turn that would not end by itself. `fail` is told once one is reached. */
export class TurnLimits {
  /** The provider that is being waited for, if one is. */
  waitingFor: string | undefined
  readonly #deadline: NodeJS.Timeout | undefined
  #silence: NodeJS.Timeout | undefined
  #requests = 0
  #refusedRounds = 0

  constructor(
    timeoutSeconds: number | undefined,
    private readonly fail: (problem: Problem) => void,
  ) {
    const message = `The turn was ended after ${timeoutSeconds} s.`
    const problem = { code: 'timeout', message, hint: 'Resume it, or give a longer --timeout.' }
    if (timeoutSeconds) this.#deadline = setTimeout(() => fail(problem), timeoutSeconds * 1000)
  }

  /** Watches a prompt until the returned function is called. `busy` says that the wait is the host's own. */
  watchSilence({ silenceSeconds }: Settings['sessions'], busy: () => boolean): () => void {
    const timer = setTimeout(() => {
      if (busy()) return void timer.refresh()
      const who = this.waitingFor
        ? `${this.waitingFor} has said nothing`
        : 'Neither Cline nor the provider has said anything'
      const message = `${who} for ${silenceSeconds} s, so the turn was ended.`
      this.fail({ code: 'cline_silent', message, hint: 'Send the prompt again, or raise sessions.silenceSeconds.' })
    }, silenceSeconds * 1000)
    this.#silence = timer
    return () => {
      clearTimeout(timer)
      this.#silence = undefined
    }
  }

  onActivity(): void {
    this.#silence?.refresh()
  }

  countRequest(most: number): Problem | undefined {
    if (++this.#requests <= most) return undefined
    const message = `The turn was ended at its cap of ${most} model requests.`
    const problem = { code: 'request_cap', message, hint: 'If it was making progress, raise --max-requests.' }
    this.fail(problem)
    return problem
  }

  countRound(allRefused: boolean): void {
    this.#refusedRounds = allRefused ? this.#refusedRounds + 1 : 0
    if (this.#refusedRounds < MOST_REFUSED_ROUNDS) return
    const message = `The turn was ended after ${MOST_REFUSED_ROUNDS} replies in a row whose calls were all refused.`
    this.fail({ code: 'turn_stopped', message, hint: 'Send another prompt to go on.' })
  }

  clear(): void {
    clearTimeout(this.#deadline)
  }
}
