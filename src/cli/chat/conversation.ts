import { type Api, serverLost } from '../../protocol/api.js'
import { toProblem } from '../../protocol/errors.js'
import type { StoredEvent } from '../../protocol/events.js'
import type { Transcript } from '../../protocol/transcript.js'
import type { Problem, Session } from '../../protocol/values.js'
import { canRetry, planIsReady } from '../../protocol/view/next-step.js'
import type { SessionFeed } from '../../protocol/view/session-feed.js'

type Listener = { changed(event?: StoredEvent): void; lost(problem: Problem): void }

/** A local copy of one session, kept up to date with whatever any client does to it. */
export class Conversation {
  session: Session
  #following: AbortController | undefined

  constructor(
    private readonly api: Api,
    readonly feed: SessionFeed,
    private readonly listener: Listener,
  ) {
    this.session = feed.session
  }

  get transcript(): Transcript {
    return this.feed.transcript
  }

  get connected(): boolean {
    return this.#following !== undefined
  }

  get running(): boolean {
    return this.connected && this.transcript.runningTurnId !== null
  }

  /** What waits for a person's word. Prompts are held when a cancel, a stop or a crash left them queued. */
  get offer(): 'reconnect' | 'held' | 'retry' | 'plan' | undefined {
    if (!this.connected) return 'reconnect'
    if (!this.running && this.transcript.queued.size > 0) return 'held'
    if (this.session.freshOnly) return undefined
    if (canRetry(this.transcript)) return 'retry'
    return planIsReady(this.transcript, this.session.permissionMode) ? 'plan' : undefined
  }

  /** A lost connection is only made again by another call, so that an open chat does not undo `server stop`. */
  follow(): void {
    if (this.#following) return
    const following = new AbortController()
    this.#following = following
    const lose = (error: unknown): void => {
      if (following.signal.aborted) return
      this.close()
      this.listener.lost(toProblem(error))
    }
    this.#followEvents(following.signal).then(() => lose(serverLost()), lose)
    // The event stream reports a loss, and does so after its last event.
    this.#followSession(following.signal).catch(() => {})
  }

  close(): void {
    this.#following?.abort()
    this.#following = undefined
  }

  async #followEvents(signal: AbortSignal): Promise<void> {
    for await (const event of this.feed.follow(signal)) this.listener.changed(event)
  }

  async #followSession(signal: AbortSignal): Promise<void> {
    const { id } = this.session
    for await (const { changed, removed } of this.api.watchSessions({}, signal)) {
      if (changed.length + removed.length === 0) this.session = await this.api.getSession({ session: id }, signal)
      else this.session = changed.find((session) => session.id === id) ?? this.session
      this.listener.changed()
    }
  }
}
