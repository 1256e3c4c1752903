import type { TurnRecord } from '../store/event-log.js'
import type { Ending } from './machine.js'
import { endAbandonedTurn } from './recovery.js'
import { Runner } from './runner.js'
import type { Services } from './services.js'

/** One runner for each session that is doing something, so that no session ever has two owners. */
export class Runners {
  readonly #active = new Map<string, Runner>()

  constructor(private readonly services: Services) {}

  get all(): Runner[] {
    return [...this.#active.values()]
  }

  find(sessionId: string): Runner | undefined {
    return this.#active.get(sessionId)
  }

  /** Give the runner an input at once: it is let go as soon as it is dormant again. */
  get(sessionId: string): Runner {
    const existing = this.#active.get(sessionId)
    if (existing) return existing
    const open = this.openTurns(sessionId)
    for (const turn of open) if (turn.status === 'running') endAbandonedTurn(this.services, turn)
    const held = open.filter(({ status }) => status === 'queued').map(({ id }) => id)
    const runner = new Runner(this.services, sessionId, held, () => {
      if (runner.status === 'dormant' && this.#active.get(sessionId) === runner) this.#active.delete(sessionId)
      this.services.store.changes.emit('session', sessionId)
    })
    this.#active.set(sessionId, runner)
    return runner
  }

  openTurns(sessionId: string): TurnRecord[] {
    return this.services.store.log.openTurns().filter((turn) => turn.sessionId === sessionId)
  }

  /** Whether a queued prompt waits for a person rather than for its turn. */
  isHeld(sessionId: string, turnId: string): boolean {
    return !this.find(sessionId)?.queue.some((entry) => entry.turnId === turnId && !entry.held)
  }

  async stopAll(ending: Ending, runners: Runner[] = this.all): Promise<void> {
    await Promise.all(runners.map((runner) => runner.shutDown('stop', ending)))
  }
}
