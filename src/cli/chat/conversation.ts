import { type Api, serverLost } from '../../protocol/api.js'
import { toProblem } from '../../protocol/errors.js'
import type { StoredEvent } from '../../protocol/events.js'
import { Transcript } from '../../protocol/transcript.js'
import type { Problem, Session } from '../../protocol/values.js'

type Listener = { changed(): void; lost(problem: Problem): void }

const PAGE_ITEMS = 60

/** A local copy of one session, kept up to date with whatever any client does to it. */
export class Conversation {
  #cursor: number
  #following: AbortController | undefined

  private constructor(
    private readonly api: Api,
    private readonly listener: Listener,
    public session: Session,
    readonly transcript: Transcript,
    cursor: number,
  ) {
    this.#cursor = cursor
  }

  /** Reads back at least to the start of the latest turn, without which a running turn would look finished. */
  static async attach(api: Api, id: string, listener: Listener): Promise<Conversation> {
    const latest = await api.readEvents({ session: id, limit: PAGE_ITEMS })
    const pages: StoredEvent[][] = [latest.events]
    for (let page = latest; page.earlier !== null && !page.events.some(({ type }) => type === 'turn.started'); ) {
      page = await api.readEvents({ session: id, limit: PAGE_ITEMS * 10, before: page.earlier })
      pages.unshift(page.events)
    }
    const conversation = new Conversation(api, listener, latest.session, new Transcript(pages.flat()), latest.cursor)
    conversation.follow()
    return conversation
  }

  get connected(): boolean {
    return this.#following !== undefined
  }

  get running(): boolean {
    return this.connected && this.transcript.runningTurnId !== null
  }

  /** Prompts that a stop or a crash left queued wait for a person's word. */
  get held(): boolean {
    return this.connected && !this.running && this.transcript.queued.size > 0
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
    for await (const event of this.api.followEvents({ session: this.session.id, after: this.#cursor }, signal)) {
      this.#cursor = event.seq
      this.transcript.apply(event)
      this.listener.changed()
    }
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
