import type { Database } from '../platform/sqlite.js'
import type { SessionEvent, StoredEvent } from '../protocol/events.js'

type Row = [seq: number, at: string, event: SessionEvent]
const BATCH = { events: 200, bytes: 128 * 1024 }
const FORWARDS = batchQuery('seq > ? AND seq <= ?', 'ASC')
const BACKWARDS = batchQuery('seq < ? AND seq >= ?', 'DESC')

export function eventsAfter(db: Database, sessionId: string, after: number, last: number): Generator<StoredEvent> {
  return walk(db, FORWARDS, sessionId, after, last)
}

export function eventsBefore(db: Database, sessionId: string, before: number): Generator<StoredEvent> {
  return walk(db, BACKWARDS, sessionId, before, 1)
}

function* walk(db: Database, sql: string, sessionId: string, from: number, last: number): Generator<StoredEvent> {
  for (let cursor = from; cursor !== last; ) {
    const rows = db.json<Row[]>(sql, sessionId, cursor, last)
    if (rows.length === 0) return
    for (const [seq, at, event] of rows) {
      cursor = seq
      yield Object.assign(event, { sessionId, seq, at })
    }
  }
}

/** The next events as one JSON array, cut off by count and by size. One event is returned however large it is. */
function batchQuery(range: string, order: 'ASC' | 'DESC'): string {
  const sizes = `SELECT rowid AS id, seq, octet_length(body) AS size FROM events
    WHERE session_id = ? AND ${range} ORDER BY seq ${order} LIMIT ${BATCH.events}`
  const offsets = `SELECT id, sum(size) OVER (ORDER BY seq ${order}) - size AS offset FROM (${sizes})`
  return `SELECT '[' || ifnull(group_concat('[' || seq || ',' || json_quote(at) || ',' || body || ']', ',' ORDER BY seq ${order}), '') || ']'
    FROM events WHERE rowid IN (SELECT id FROM (${offsets}) WHERE offset < ${BATCH.bytes})`
}
