import type { AgentEvent } from '../cline/connection.js'
import type { Traffic } from '../cline/relay/relay.js'
import { imagesIn } from '../platform/attachments.js'
import type { Env } from '../protocol/api.js'
import type { Attachment, SessionEvent } from '../protocol/events.js'
import type { PermissionMode } from '../protocol/modes.js'
import { notice } from '../protocol/notice.js'
import type { Transcript } from '../protocol/transcript.js'
import type { Problem, SessionOptions, Usage } from '../protocol/values.js'
import { closingEvents, failed } from './endings.js'
import type { Ending } from './machine.js'
import { Recorder } from './recorder.js'
import { Requests } from './requests.js'
import type { Services } from './services.js'

/** A prompt, with all that held when it was sent. A later command cannot loosen a turn that is queued or running. */
export type Submission = {
  turnId: string
  text: string
  attachments: Attachment[]
  callerEnv: Env
  options: SessionOptions & { permissionMode: PermissionMode }
  unattended?: boolean
  timeoutSeconds?: number
}

export type TurnOwner = {
  sessionId: string
  /** Asks for this turn to be ended. */
  cancel(ending: Ending): void
  onStatus(): void
  onLogFault(error: unknown): void
}

/** One turn: what it records, whom it waits for, and the limits that end it. */
export class Turn implements Traffic {
  readonly startedAt = Date.now()
  readonly requests: Requests
  /** What the relay last saw go wrong, if nothing has gone right since. */
  providerFailure: Problem | undefined
  /** Set when a tool was rejected for want of a person. */
  unapproved: Problem | null = null
  /** Set as the prompt goes to Cline. */
  approvals: { readonly outdated: boolean } | undefined
  #stage: 'queued' | 'authenticating' | undefined
  readonly #over = new AbortController()
  readonly #recorder: Recorder
  readonly #timers: NodeJS.Timeout[] = []
  #silence: NodeJS.Timeout | undefined
  #maxRequests = Number.POSITIVE_INFINITY
  #modelRequests = 0
  #ended = false

  constructor(
    services: Pick<Services, 'store' | 'secrets'>,
    readonly submission: Submission,
    private readonly owner: TurnOwner,
  ) {
    this.#recorder = new Recorder(services.store.log, services.secrets, owner.sessionId, owner.onLogFault)
    this.requests = new Requests((event) => this.record(event), this.signal, owner.onStatus)
    const seconds = submission.timeoutSeconds
    if (seconds) {
      const problem = {
        code: 'timeout',
        message: `The turn was ended after ${seconds} s.`,
        hint: 'Resume it, or give a longer --timeout.',
      }
      this.#timers.push(setTimeout(() => owner.cancel(failed(problem)), seconds * 1000))
    }
  }

  /** Aborts when the turn is told to stop, which may be a moment before it ends. */
  get signal(): AbortSignal {
    return this.#over.signal
  }

  get transcript(): Transcript {
    return this.#recorder.transcript
  }

  get stage(): 'queued' | 'authenticating' | undefined {
    return this.#stage
  }

  set stage(stage: 'queued' | 'authenticating' | undefined) {
    this.#stage = stage
    this.owner.onStatus()
  }

  record(event: SessionEvent): boolean {
    this.#silence?.refresh()
    return !this.#ended && this.#recorder.record(event)
  }

  /** For what Cline says. A tool that fails after a cancel was interrupted by it. */
  hear(event: AgentEvent): void {
    const cutShort = event.type === 'tool.ended' && event.status === 'failed' && this.signal.aborted
    this.record(cutShort ? { ...event, status: 'interrupted' } : event)
  }

  /** The model's latest words, with any that were still waiting to be stored. */
  reply(): string {
    this.#recorder.flush()
    return this.transcript.reply
  }

  /** Call as the prompt goes to Cline. */
  watch(limits: { maxRequests: number; silenceSeconds: number }): void {
    this.#maxRequests = this.submission.options.maxRequests ?? limits.maxRequests
    const message = `Neither Cline nor the provider has said anything for ${limits.silenceSeconds} s, so the turn was ended.`
    const problem = { code: 'cline_silent', message, hint: 'Send the prompt again, or raise sessions.silenceSeconds.' }
    const onSilence = (): void =>
      this.requests.waiting ? void this.#silence?.refresh() : this.owner.cancel(failed(problem))
    this.#silence = setTimeout(onSilence, limits.silenceSeconds * 1000)
    this.#timers.push(this.#silence)
  }

  countRequest(): Problem | undefined {
    if (++this.#modelRequests <= this.#maxRequests) return undefined
    const message = `The turn was ended at its cap of ${this.#maxRequests} model requests.`
    return this.#refuse({ code: 'request_cap', message, hint: 'If it was making progress, raise --max-requests.' })
  }

  admit(body: Buffer): Problem | undefined {
    if (this.signal.aborted) return { code: 'cancelled', message: 'The turn is over.' }
    this.providerFailure = undefined
    // For a model that takes no images, Cline leaves them out and says nothing.
    const images = this.#modelRequests === 0 ? imagesIn(this.submission.attachments) : []
    const dropped = images.find(({ data }) => !body.includes(data.slice(0, 256)))
    if (!dropped) return this.countRequest()
    const message = `Cline left ${dropped.name} out of the request, as it does for a model that takes no images. Nothing was sent.`
    return this.#refuse({ code: 'attachment_refused', message, hint: 'Choose another model with --model.' })
  }

  onActivity(): void {
    this.#silence?.refresh()
  }

  onFailure(problem: Problem, retry: boolean): void {
    this.providerFailure = problem
    if (retry) this.record(notice('warning', 'provider_retry', `${problem.message}; retrying.`))
  }

  interrupt(): void {
    this.#over.abort()
  }

  end(ending: Ending, usage: Usage | null): void {
    this.interrupt()
    for (const timer of this.#timers) clearTimeout(timer)
    this.#silence = undefined
    this.#ended = true
    this.#recorder.flush()
    const started = this.transcript.runningTurnId !== null
    if (started) this.#recorder.recordAll(closingEvents(this.transcript, this.submission.turnId, ending, usage))
  }

  #refuse(problem: Problem): Problem {
    this.owner.cancel(failed(problem))
    return problem
  }
}
