import { toProblem } from '../../protocol/errors.js'
import type { Transcript } from '../../protocol/transcript.js'
import type { Problem } from '../../protocol/values.js'
import { SessionFeed } from '../../protocol/view/session-feed.js'
import { api, pause } from './api.js'
import { remember } from './session-list.js'
import { Store } from './store.js'

const LONG_PAGE_ITEMS = 1000
/** With the list's watch, these leave one of the browser's six connections free for commands. */
const STREAM_SLOTS = 4

export type FeedState = { transcript?: Transcript; hasEarlier?: boolean; problem?: Problem }

/** The end of one session's log, kept up to date across lost connections. */
export class Feed extends Store<FeedState> {
  #log: SessionFeed | undefined
  #frame = 0

  /** With `from`, it reads back as far as the item that begins there. */
  constructor(
    private readonly session: string,
    private readonly from = Number.POSITIVE_INFINITY,
  ) {
    super({})
  }

  async run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      try {
        const log = this.#log ?? (await this.#open(signal))
        if (document.hidden) await nextVisibilityChange(signal)
        else await withStreamSlot((turn) => this.#follow(log, AbortSignal.any([signal, turn])))
      } catch (error) {
        const problem = toProblem(error)
        if (problem.code === 'session_not_found') return this.set({ problem })
        if (!this.#log && problem.code !== 'server_lost') this.set({ problem })
        await pause(700)
      }
    }
  }

  async readEarlier(): Promise<void> {
    await this.#log?.readEarlier()
    this.#publish()
  }

  async #open(signal: AbortSignal): Promise<SessionFeed> {
    const log = await SessionFeed.open(api, this.session, signal)
    while (log.hasEarlier && (log.transcript.items[0]?.seq ?? 0) > this.from)
      await log.readEarlier(LONG_PAGE_ITEMS, signal)
    remember(log.session)
    this.#log = log
    this.#publish()
    return log
  }

  async #follow(log: SessionFeed, signal: AbortSignal): Promise<void> {
    const following = new AbortController()
    const either = AbortSignal.any([signal, following.signal])
    document.addEventListener('visibilitychange', () => following.abort(), { signal: either })
    try {
      for await (const _ of log.follow(either)) this.#frame ||= requestAnimationFrame(() => this.#publish())
      if (!either.aborted) await pause(700)
    } finally {
      following.abort()
    }
  }

  #publish(): void {
    this.#frame = 0
    const log = this.#log
    if (log) this.set({ transcript: log.transcript, hasEarlier: log.hasEarlier })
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
