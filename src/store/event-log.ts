import type { Database } from '../platform/sqlite.js'
import type { EventOf, SessionEvent, StoredEvent } from '../protocol/events.js'
import { titleOf } from '../protocol/title.js'
import { addUsage } from '../protocol/usage.js'
import type { Job, TurnStatus, Usage } from '../protocol/values.js'
import type { Search } from './search.js'
import type { SessionIndex, SessionRecord } from './session-index.js'

/** `at` is given only for events that happened earlier, in an import or a fork. */
export type NewEvent = SessionEvent & { at?: string }
/** `seq` is the turn's `turn.started` event or, until it starts, its `turn.queued`. */
export type TurnRecord = {
  sessionId: string
  id: string
  seq: number
  status: 'queued' | 'running' | 'joined' | TurnStatus
}

type Row = [seq: number, at: string, event: SessionEvent]
const BATCH = { events: 200, bytes: 128 * 1024 }
const TURN = 'SELECT session_id AS sessionId, id, seq, status FROM turns'

/** The append-only source of truth. The turn table, the session index and search follow it in the same transaction. */
export class EventLog {
  constructor(
    private readonly db: Database,
    private readonly sessions: SessionIndex,
    private readonly search: Search,
    private readonly onAppend: (sessionId: string) => void,
  ) {}

  append(sessionId: string, events: NewEvent[]): void {
    const now = new Date().toISOString()
    this.db.transaction(() => {
      const first = this.lastSeq(sessionId) + 1
      let session: SessionRecord | undefined
      for (const [index, event] of events.entries()) {
        const seq = first + index
        const at = event.at ?? now
        this.db.run('INSERT INTO events VALUES (?, ?, ?, ?, ?)', sessionId, seq, event.type, at, JSON.stringify(event))
        if (event.type === 'turn.joined')
          this.db.run("UPDATE turns SET status = 'joined' WHERE session_id = ? AND id = ?", sessionId, event.turnId)
        if (event.type !== 'turn.queued' && event.type !== 'turn.started' && event.type !== 'turn.ended') continue
        session ??= this.sessions.get(sessionId)
        session.updatedAt = at
        if (event.type === 'turn.ended') {
          session.usage = addUsage(session.usage, event.usage)
          this.#endTurn(sessionId, seq, event, (start) =>
            start < first ? [...this.read(sessionId, start - 1)] : events.slice(start - first, index + 1),
          )
        } else {
          session.title ||= titleOf(event.text)
          this.#openTurn(sessionId, seq, event)
        }
      }
      if (session) this.sessions.recordActivity(session)
    })
    this.onAppend(sessionId)
  }

  /**
   * Drops the events from `seq` on. The one exception to append-only: an imported turn is a copy, and Cline may have
   * been in the middle of it.
   */
  rewind(sessionId: string, seq: number): void {
    this.db.transaction(() => {
      this.search.forget(sessionId, seq)
      this.db.run('DELETE FROM events WHERE session_id = ? AND seq >= ?', sessionId, seq)
      this.db.run('DELETE FROM turns WHERE session_id = ? AND seq >= ?', sessionId, seq)
      const sql = `SELECT json_group_array(body -> 'usage') FROM events WHERE session_id = ? AND type = 'turn.ended'`
      this.sessions.update(sessionId, { usage: this.db.json<(Usage | null)[]>(sql, sessionId).reduce(addUsage, null) })
    })
  }

  /** Takes the events from `from` on out of a session. The count goes on, so a follower's cursor stays true. */
  takeBack(sessionId: string, from: number): void {
    this.db.transaction(() => {
      const [next, last] = [this.nextTurnNumber(sessionId), this.lastSeq(sessionId)]
      const { usage, facts } = this.sessions.get(sessionId)
      this.rewind(sessionId, from)
      const rewoundTurns = (facts.rewoundTurns ?? 0) + next - this.nextTurnNumber(sessionId)
      // What was spent stays spent.
      this.sessions.update(sessionId, { usage, facts: { ...facts, rewoundTurns } })
      const body = JSON.stringify({ type: 'rewound', from })
      this.db.run(
        'INSERT INTO events VALUES (?, ?, ?, ?, ?)',
        sessionId,
        last + 1,
        'rewound',
        new Date().toISOString(),
        body,
      )
    })
    this.onAppend(sessionId)
  }

  lastSeq(sessionId: string): number {
    return this.db.json('SELECT ifnull(max(seq), 0) FROM events WHERE session_id = ?', sessionId)
  }

  /** Reads in batches as it is consumed, so a slow reader holds little memory. */
  read(sessionId: string, after = 0): Generator<StoredEvent> {
    return this.#walk(batchQuery('>', 'ASC'), sessionId, after, this.lastSeq(sessionId))
  }

  readBackwards(sessionId: string, before = Number.MAX_SAFE_INTEGER): Generator<StoredEvent> {
    return this.#walk(batchQuery('<', 'DESC'), sessionId, before, 1)
  }

  /** Where each MCP server's latest status is. */
  mcpStatusSeqs(sessionId: string): number[] {
    const latest = `SELECT max(seq) AS seq FROM events INDEXED BY mcp_events
      WHERE session_id = ? AND type = 'mcp' GROUP BY body ->> 'server'`
    return this.db.json(`SELECT json_group_array(seq) FROM (${latest})`, sessionId)
  }

  turn(sessionId: string, turnId: string): TurnRecord | undefined {
    return this.db.get(`${TURN} WHERE session_id = ? AND id = ?`, sessionId, turnId)
  }

  turns(sessionId: string): TurnRecord[] {
    return this.db.all(`${TURN} WHERE session_id = ? ORDER BY seq`, sessionId)
  }

  /** Turns that are queued or running, in all sessions, oldest first. */
  openTurns(): TurnRecord[] {
    return this.db.all(`${TURN} WHERE status IN ('queued', 'running') ORDER BY seq`)
  }

  /** Counts from 1, over the turns that began. */
  nextTurnNumber(sessionId: string): number {
    const begun = `SELECT count(*) FROM turns JOIN events USING (session_id, seq) WHERE session_id = ? AND type = 'turn.started'`
    return this.db.json<number>(begun, sessionId) + (this.sessions.get(sessionId).facts.rewoundTurns ?? 0) + 1
  }

  /** The latest state of each job: of one session, oldest first, or of all. */
  jobs(sessionId?: string): { sessionId: string; job: Job }[] {
    const latest = `SELECT session_id, body -> 'job' AS job, max(seq) FROM events INDEXED BY job_events
      WHERE type = 'job' ${sessionId ? 'AND session_id = ?' : ''} GROUP BY session_id, body ->> '$.job.id' + 0`
    const sql = `SELECT json_group_array(json_object('sessionId', session_id, 'job', json(job))) FROM (${latest})`
    return this.db.json(sql, ...(sessionId ? [sessionId] : []))
  }

  *#walk(sql: string, sessionId: string, from: number, last: number): Generator<StoredEvent> {
    for (let cursor = from; cursor !== last; ) {
      const rows = this.db.json<Row[]>(sql, sessionId, cursor)
      if (rows.length === 0) return
      for (const [seq, at, event] of rows) {
        cursor = seq
        yield Object.assign(event, { sessionId, seq, at })
      }
    }
  }

  #openTurn(sessionId: string, seq: number, event: EventOf<'turn.queued' | 'turn.started'>): void {
    const sql = `INSERT INTO turns (session_id, id, seq, status) VALUES (?1, ?2, ?3, ?4)
      ON CONFLICT DO UPDATE SET seq = ?3, status = ?4`
    this.db.run(sql, sessionId, event.turnId, seq, event.type === 'turn.queued' ? 'queued' : 'running')
  }

  #endTurn(sessionId: string, seq: number, event: EventOf<'turn.ended'>, since: (seq: number) => SessionEvent[]): void {
    const sql = `SELECT json_object('number', number, 'seq', seq, 'status', status) FROM turns
      WHERE session_id = ? AND id = ?`
    const turn = this.db.json<{ number: number; seq: number; status: string } | null>(sql, sessionId, event.turnId)
    if (!turn || turn.status === 'joined') return
    this.db.run('UPDATE turns SET status = ? WHERE number = ?', event.status, turn.number)
    if (turn.status === 'running') this.search.add(turn.number, seq, since(turn.seq))
  }
}

/** The next events as one JSON array, cut off by count and by size. One event is returned however large it is. */
function batchQuery(comparison: '>' | '<', order: 'ASC' | 'DESC'): string {
  const sizes = `SELECT rowid AS id, seq, octet_length(body) AS size FROM events
    WHERE session_id = ? AND seq ${comparison} ? ORDER BY seq ${order} LIMIT ${BATCH.events}`
  const offsets = `SELECT id, sum(size) OVER (ORDER BY seq ${order}) - size AS offset FROM (${sizes})`
  return `SELECT '[' || ifnull(group_concat('[' || seq || ',' || json_quote(at) || ',' || body || ']', ',' ORDER BY seq ${order}), '') || ']'
    FROM events WHERE rowid IN (SELECT id FROM (${offsets}) WHERE offset < ${BATCH.bytes})`
}
