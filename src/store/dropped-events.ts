import { setImmediate as nextTask } from 'node:timers/promises'
import type { Database } from '../platform/sqlite.js'
import type { StoredEvent } from '../protocol/events.js'
import { deleteLastEvents } from './event-batches.js'

type Range = { sessionId: string; first: number; last: number }

/**
 * Events that have left their session and are still on disk. Deleting a long run takes too long for one transaction, so
 * that one only notes the run, which readers then pass over.
 */
export class DroppedEvents {
  #ranges: Range[] = []

  constructor(private readonly db: Database) {
    this.load()
  }

  /** Call `load` once the transaction is over. */
  add({ sessionId, first, last }: Range): void {
    this.db.run('INSERT INTO dropped_events VALUES (?, ?, ?)', sessionId, first, last)
  }

  load(): void {
    this.#ranges = this.db.all(
      'SELECT session_id AS sessionId, first_seq AS first, last_seq AS last FROM dropped_events',
    )
  }

  /** `events`, going on with what lies `beyond` each dropped run. */
  *skipping(events: Iterable<StoredEvent>, beyond: (range: Range) => Iterable<StoredEvent>): Generator<StoredEvent> {
    for (const event of events) {
      const { sessionId, seq } = event
      const range = this.#ranges.find((each) => each.sessionId === sessionId && seq >= each.first && seq <= each.last)
      if (range) return yield* this.skipping(beyond(range), beyond)
      yield event
    }
  }

  /** Deletes them all, in short steps. */
  async sweep(): Promise<void> {
    for (let range = this.#ranges[0]; range; range = this.#ranges[0]) {
      const values = [range.sessionId, range.first, range.last] as const
      if (deleteLastEvents(this.db, ...values)) await nextTask()
      else {
        this.db.run('DELETE FROM dropped_events WHERE session_id = ? AND first_seq = ? AND last_seq = ?', ...values)
        this.load()
      }
    }
  }
}
