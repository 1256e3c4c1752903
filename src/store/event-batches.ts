import type { Database } from '../platform/sqlite.js'
import type { SessionEvent, StoredEvent } from '../protocol/events.js'

type Row = [seq: number, at: string, event: SessionEvent]
const BATCH = { events: 200, bytes: 128 * 1024 }
const DELETED_BYTES = 512 * 1024
const FORWARDS = queries('seq > ? AND seq <= ? ORDER BY seq')
const BACKWARDS = queries('seq < ? AND seq >= ? ORDER BY seq DESC')

export function eventsAfter(db: Database, sessionId: string, after: number, last: number): Generator<StoredEvent> {
  return walk(db, FORWARDS, sessionId, after, last)
}

export function eventsBefore(db: Database, sessionId: string, before: number): Generator<StoredEvent> {
  return walk(db, BACKWARDS, sessionId, before, 1)
}

/** Deletes one batch from the end of a range. Returns whether the range has more. */
export function deleteLastEvents(db: Database, sessionId: string, first: number, last: number): boolean {
  const sizes = db.json<number[]>(BACKWARDS.sizes, sessionId, last + 1, first)
  const count = batchOf(sizes, DELETED_BYTES)
  const sql = `DELETE FROM events WHERE rowid IN (SELECT rowid ${BACKWARDS.events} LIMIT ?)`
  db.run(sql, sessionId, last + 1, first, count)
  return count < sizes.length || count === BATCH.events
}

function batchOf(sizes: number[], mostBytes: number): number {
  let bytes = 0
  const over = sizes.findIndex((size) => {
    bytes += size
    return bytes > mostBytes
  })
  return over < 0 ? sizes.length : Math.max(over, 1)
}

/** A batch is cut off by count and by size. It holds one event however large that is. */
function* walk(
  db: Database,
  sql: typeof FORWARDS,
  sessionId: string,
  from: number,
  last: number,
): Generator<StoredEvent> {
  for (let cursor = from; cursor !== last; ) {
    const sizes = db.json<number[]>(sql.sizes, sessionId, cursor, last)
    const count = batchOf(sizes, BATCH.bytes)
    if (count === 0) return
    const rows =
      (sizes[0] as number) > BATCH.bytes
        ? [largeRow(db, sql, sessionId, cursor, last)]
        : db.json<Row[]>(sql.rows, sessionId, cursor, last, count)
    for (const [seq, at, event] of rows) {
      cursor = seq
      yield Object.assign(event, { sessionId, seq, at })
    }
  }
}

/** Joining a body to its row in SQL copies it three times. */
function largeRow(db: Database, { events }: typeof FORWARDS, ...range: [string, number, number]): Row {
  const [seq, at] = db.json<[number, string]>(`SELECT json_array(seq, at) ${events} LIMIT 1`, ...range)
  return [seq, at, db.json('SELECT body FROM events WHERE session_id = ? AND seq = ?', range[0], seq)]
}

function queries(range: string): { events: string; sizes: string; rows: string } {
  const events = `FROM events WHERE session_id = ? AND ${range}`
  return {
    events,
    sizes: `SELECT json_group_array(size) FROM (SELECT octet_length(body) AS size ${events} LIMIT ${BATCH.events})`,
    rows: `SELECT '[' || group_concat(row) || ']'
      FROM (SELECT concat('[', seq, ',', json_quote(at), ',', body, ']') AS row ${events} LIMIT ?)`,
  }
}
