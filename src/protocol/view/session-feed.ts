import type { Api } from '../api.js'
import type { StoredEvent } from '../events.js'
import { Transcript } from '../transcript.js'
import type { Session } from '../values.js'

type Source = Pick<Api, 'readEvents' | 'followEvents'>

const PAGE_ITEMS = 50

/** A client's copy of the end of one session's log. When to follow, and whether to try again, is up to the client. */
export class SessionFeed {
  /** Replaced when earlier events are read. */
  transcript = new Transcript()
  #events: StoredEvent[] = []
  #earlier: number | null = null

  private constructor(
    private readonly api: Source,
    /** As it was when the feed was opened. */
    readonly session: Session,
    private cursor: number,
  ) {}

  /** Reads back at least to the start of the latest turn, without which a running turn would look finished. */
  static async open(api: Source, session: string, signal?: AbortSignal): Promise<SessionFeed> {
    const page = await api.readEvents({ session, limit: PAGE_ITEMS }, signal)
    const feed = new SessionFeed(api, page.session, page.cursor)
    feed.#prepend(page)
    while (feed.hasEarlier && !feed.#events.some(({ type }) => type === 'turn.started')) {
      await feed.readEarlier(PAGE_ITEMS * 10, signal)
    }
    return feed
  }

  get hasEarlier(): boolean {
    return this.#earlier !== null
  }

  async readEarlier(limit = PAGE_ITEMS, signal?: AbortSignal): Promise<void> {
    const before = this.#earlier
    if (before === null) return
    const page = await this.api.readEvents({ session: this.session.id, before, limit }, signal)
    if (before === this.#earlier) this.#prepend(page)
  }

  /** Yields each new event once the transcript holds it. After a loss, another call goes on where this one ended. */
  async *follow(signal?: AbortSignal): AsyncGenerator<StoredEvent> {
    for await (const event of this.api.followEvents({ session: this.session.id, after: this.cursor }, signal)) {
      this.cursor = event.seq
      if (this.hasEarlier) this.#events.push(event)
      this.transcript.apply(event)
      yield event
    }
  }

  #prepend({ events, earlier }: { events: StoredEvent[]; earlier: number | null }): void {
    this.#earlier = earlier
    this.#events = events.concat(this.#events)
    this.transcript = new Transcript(this.#events)
  }
}
