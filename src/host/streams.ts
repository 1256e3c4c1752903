import type { EventEmitter } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import { Pacer } from '../platform/pacer.js'
import type { Output } from '../protocol/api.js'
import type { StoredEvent } from '../protocol/events.js'
import { UNFINISHED } from '../store/session-index.js'
import { type Context, describeSession } from './context.js'

const LIST_CHANGES_EVERY_MS = 40
const LIST_CHANGES_AT_ONCE = 500

/** Lets a reader sleep until something happens. It remembers only that something did, so a slow reader costs nothing. */
class Alarm {
  #rung = false
  #wake: (() => void) | undefined
  readonly #undo: (() => void)[] = []

  constructor(private readonly signals: (AbortSignal | undefined)[]) {
    for (const signal of signals) {
      signal?.addEventListener('abort', this.ring)
      this.#undo.push(() => signal?.removeEventListener('abort', this.ring))
    }
  }

  get ended(): boolean {
    return this.signals.some((signal) => signal?.aborted)
  }

  readonly ring = (): void => {
    this.#rung = true
    this.#wake?.()
  }

  listen<T>(emitter: EventEmitter, name: string, listener: (value: T) => void): void {
    emitter.on(name, listener)
    this.#undo.push(() => emitter.off(name, listener))
  }

  async sleep(): Promise<void> {
    if (!this.#rung) {
      await new Promise<void>((resolve) => {
        this.#wake = resolve
      })
    }
    this.#rung = false
  }

  close(): void {
    for (const undo of this.#undo) undo()
  }
}

/** A follower is only a cursor into the log, so it sees nothing that is not stored and can start anywhere. */
export async function* followLog(
  context: Context,
  sessionId: string,
  after: number,
  signal?: AbortSignal,
): AsyncGenerator<StoredEvent> {
  const { store } = context
  const alarm = new Alarm([signal, context.closed])
  const faults: unknown[] = []
  alarm.listen(store.changes, `log:${sessionId}`, alarm.ring)
  alarm.listen(store.changes, 'session', (id) => id === sessionId && alarm.ring())
  alarm.listen(store.changes, `fault:${sessionId}`, (error) => faults.push(error) && alarm.ring())
  try {
    for (let cursor = after; !alarm.ended; await alarm.sleep()) {
      const pacer = new Pacer()
      for (const event of store.log.read(sessionId, cursor)) {
        // A long replay leaves room for other sessions.
        if (pacer.isDue) await pacer.pause()
        cursor = event.seq
        yield event
        if (alarm.ended) return
      }
      if (faults.length) throw faults[0]
      // Throws once the session has been deleted.
      store.sessions.get(sessionId)
    }
  } finally {
    alarm.close()
  }
}

export async function* watchSessions(context: Context, signal?: AbortSignal): AsyncGenerator<Output<'watchSessions'>> {
  const { store } = context
  const alarm = new Alarm([signal, context.closed])
  const touched = new Set<string>()
  alarm.listen(store.changes, 'session', (id: string) => touched.add(id) && alarm.ring())
  try {
    while (!alarm.ended) {
      const change: Output<'watchSessions'> = { changed: [], removed: [] }
      for (const id of touched) {
        if (change.changed.length >= LIST_CHANGES_AT_ONCE) break
        touched.delete(id)
        const record = store.sessions.find(id)
        if (record?.project === UNFINISHED) continue
        if (record) change.changed.push(describeSession(context, record))
        else change.removed.push(id)
      }
      yield change
      await sleep(LIST_CHANGES_EVERY_MS)
      while (touched.size === 0 && !alarm.ended) await alarm.sleep()
    }
  } finally {
    alarm.close()
  }
}
