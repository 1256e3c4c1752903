import type { TurnRecord } from '../store/event-log.js'
import type { Ending } from './machine.js'
import { endAbandonedTurn } from './recovery.js'
import type { Services } from './services.js'
import { Session } from './session.js'

/** One `Session` for each stored session that is not dormant, so that none ever has two owners. */
export class Sessions {
  readonly #active = new Map<string, Session>()

  constructor(private readonly services: Services) {}

  get all(): Session[] {
    return [...this.#active.values()]
  }

  find(sessionId: string): Session | undefined {
    return this.#active.get(sessionId)
  }

  /** Give it an input at once: it is let go as soon as it is dormant again. */
  get(sessionId: string): Session {
    const existing = this.#active.get(sessionId)
    if (existing) return existing
    const open = this.openTurns(sessionId)
    for (const turn of open) if (turn.status === 'running') endAbandonedTurn(this.services, turn)
    const held = open.filter(({ status }) => status === 'queued').map(({ id }) => id)
    const session: Session = new Session(this.services, sessionId, held, this, () => {
      if (session.dormant && this.#active.get(sessionId) === session) this.#active.delete(sessionId)
      this.services.store.changes.emit('session', sessionId)
    })
    this.#active.set(sessionId, session)
    return session
  }

  openTurns(sessionId: string): TurnRecord[] {
    return this.services.store.log.openTurns().filter((turn) => turn.sessionId === sessionId)
  }

  /** Whether a queued prompt waits for a person rather than for its turn. */
  isHeld(sessionId: string, turnId: string): boolean {
    return !this.find(sessionId)?.queue.some((entry) => entry.turnId === turnId && !entry.held)
  }

  async stopAll(ending: Ending, sessions: Session[] = this.all): Promise<void> {
    await Promise.all(sessions.map((session) => session.shutDown('stop', ending)))
  }
}
