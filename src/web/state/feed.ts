import { toProblem } from '../../protocol/errors.js'
import type { StoredEvent } from '../../protocol/events.js'
import { Transcript } from '../../protocol/transcript.js'
import type { Problem } from '../../protocol/values.js'
import { api, pause } from './api.js'
import { remember } from './session-list.js'
import { Store } from './store.js'

const PAGE_ITEMS = 50
/** With the list's watch, these leave one of the browser's six connections free for commands. */
const STREAM_SLOTS = 4

export type FeedState = { transcript?: Transcript; hasEarlier?: boolean; problem?: Problem }

/** The newest page of one session's log, kept up to date across lost connections. */
export class Feed extends Store<FeedState> {
  #events: StoredEvent[] = []
  #transcript = new Transcript()
  #cursor: number | undefined
  #earlier: number | null = null
  #frame = 0

  constructor(private readonly session: string) {
    super({})
  }

  async run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      try {
        if (this.#cursor === undefined) await this.#open(signal)
        if (document.hidden) await nextVisibilityChange(signal)
        else await withStreamSlot((turn) => this.#follow(AbortSignal.any([signal, turn])))
      } catch (error) {
        const problem = toProblem(error)
        if (problem.code === 'session_not_found') return this.set({ problem })
        if (this.#cursor === undefined && problem.code !== 'server_lost') this.set({ problem })
        await pause(700)
      }
    }
  }

  async readEarlier(): Promise<void> {
    const before = this.#earlier
    if (before === null) return
    const page = await api.readEvents({ session: this.session, before, limit: PAGE_ITEMS })
    if (before === this.#earlier) this.#prepend(page.events, page.earlier)
  }

  async #open(signal: AbortSignal): Promise<void> {
    const page = await api.readEvents({ session: this.session, limit: PAGE_ITEMS }, signal)
    remember(page.session)
    this.#cursor = page.cursor
    this.#prepend(page.events, page.earlier)
  }

  #prepend(events: StoredEvent[], earlier: number | null): void {
    this.#earlier = earlier
    this.#events = events.concat(this.#events)
    this.#transcript = new Transcript(this.#events)
    this.#publish()
  }

  async #follow(signal: AbortSignal): Promise<void> {
    const hidden = new AbortController()
    const either = AbortSignal.any([signal, hidden.signal])
    document.addEventListener('visibilitychange', () => hidden.abort(), { signal: either })
    try {
      for await (const event of api.followEvents({ session: this.session, after: this.#cursor }, either)) {
        this.#cursor = event.seq
        this.#events.push(event)
        this.#transcript.apply(event)
        this.#frame ||= requestAnimationFrame(() => this.#publish())
      }
      if (!either.aborted) await pause(700)
    } finally {
      hidden.abort()
    }
  }

  #publish(): void {
    this.#frame = 0
    this.set({ transcript: this.#transcript, hasEarlier: this.#earlier !== null })
  }
}

function nextVisibilityChange(signal: AbortSignal): Promise<unknown> {
  return new Promise((resolve) => document.addEventListener('visibilitychange', resolve, { once: true, signal }))
}

/** A window that finds every slot taken listens in short turns. */
async function withStreamSlot(follow: (turn: AbortSignal) => Promise<void>): Promise<void> {
  for (let slot = 0; slot < STREAM_SLOTS; slot++) {
    const followed = await navigator.locks.request(`stream-${slot}`, { ifAvailable: true }, async (lock) => {
      if (lock) await follow(new AbortController().signal)
      return Boolean(lock)
    })
    if (followed) return
  }
  await follow(AbortSignal.timeout(300))
  await pause(700)
}
