import type { Database } from '../platform/sqlite.js'
import type { SessionEvent, StoredEvent } from '../protocol/events.js'

type Row = [seq: number, at: string, event: SessionEvent]
const BATCH = { events: 200, bytes: 128 * 1024 }
const FORWARDS = queries('seq > ? AND seq <= ? ORDER BY seq')
const BACKWARDS = queries('seq < ? AND seq >= ? ORDER BY seq DESC')

export function eventsAfter(db: Database, sessionId: string, after: number, last: number): Generator<StoredEvent> {
  return walk(db, FORWARDS, sessionId, after, last)
}

export function eventsBefore(db: Database, sessionId: string, before: number): Generator<StoredEvent> {
  return walk(db, BACKWARDS, sessionId, before, 1)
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
    let count = 0
    for (let bytes = 0; count < sizes.length && bytes < BATCH.bytes; count++) bytes += sizes[count] as number
    if (count === 0) return
    for (const [seq, at, event] of db.json<Row[]>(sql.rows, sessionId, cursor, last, count)) {
      cursor = seq
      yield Object.assign(event, { sessionId, seq, at })
    }
  }
}

function queries(range: string): { sizes: string; rows: string } {
  const events = `FROM events WHERE session_id = ? AND ${range}`
  return {
    sizes: `SELECT json_group_array(size) FROM (SELECT octet_length(body) AS size ${events} LIMIT ${BATCH.events})`,
    rows: `SELECT '[' || group_concat(row) || ']'
      FROM (SELECT concat('[', seq, ',', json_quote(at), ',', body, ']') AS row ${events} LIMIT ?)`,
  }
}
