import { mapPaced, Pacer } from '../platform/pacer.js'
import type { Database, SqlValue } from '../platform/sqlite.js'
import { pagesOf } from '../protocol/event-pages.js'
import type { EventOf, SessionEvent, StoredEvent } from '../protocol/events.js'
import type { EncodedEvent } from '../protocol/history.js'
import { titleOf } from '../protocol/title.js'
import { addUsage } from '../protocol/usage.js'
import type { Job, TurnStatus, Usage } from '../protocol/values.js'
import { DroppedEvents } from './dropped-events.js'
import { deleteLastEvents, eventsAfter, eventsBefore } from './event-batches.js'
import type { SessionIndex, SessionRecord } from './session-index.js'
import type { WordIndex } from './word-index.js'

/** `at` is given only for events that happened earlier, in an import or a fork. */
export type NewEvent = SessionEvent & { at?: string }
export type PastEvent = SessionEvent & { at: string }
/** `seq` is the turn's `turn.started` event or, until it starts, its `turn.queued`. */
export type TurnRecord = {
  sessionId: string
  id: string
  seq: number
  status: 'queued' | 'running' | 'joined' | TurnStatus
}

const INSERT_AT_ONCE = 32
const TURN = 'SELECT session_id AS sessionId, id, seq, status FROM turns'

/** The append-only source of truth. The turn table and the session index follow it in the same transaction. */
export class EventLog {
  readonly #dropped: DroppedEvents

  constructor(
    private readonly db: Database,
    private readonly sessions: SessionIndex,
    private readonly words: WordIndex,
    private readonly onAppend: (sessionId: string) => void,
  ) {
    this.#dropped = new DroppedEvents(db)
  }

  append(sessionId: string, events: (NewEvent | EncodedEvent)[]): void {
    const [now, pacer] = [new Date().toISOString(), new Pacer()]
    this.db.transaction(() => {
      const first = this.lastSeq(sessionId) + 1
      this.#insert(sessionId, first, events, now)
      let session: SessionRecord | undefined
      for (const [index, event] of events.entries()) {
        const seq = first + index
        const at = event.at ?? now
        if ('json' in event) continue
        if (event.type === 'turn.joined')
          this.db.run("UPDATE turns SET status = 'joined' WHERE session_id = ? AND id = ?", sessionId, event.turnId)
        if (event.type !== 'turn.queued' && event.type !== 'turn.started' && event.type !== 'turn.ended') continue
        session ??= this.sessions.get(sessionId)
        session.updatedAt = at
        if (event.type === 'turn.ended') {
          session.usage = addUsage(session.usage, event.usage)
          this.#endTurn(sessionId, seq, event)
        } else {
          session.title ||= titleOf(event.text)
          this.#openTurn(sessionId, seq, event)
        }
      }
      if (session) this.sessions.recordActivity(session)
    })
    // What was slow to write is slow to read, so other work goes in between.
    if (pacer.isDue) void pacer.pause().then(() => this.onAppend(sessionId))
    else this.onAppend(sessionId)
  }

  /** For more than one transaction can store quickly. A crash may leave the first part. */
  async appendInSteps(sessionId: string, events: PastEvent[]): Promise<void> {
    await mapPaced(pagesOf(events), (page) => this.append(sessionId, page))
  }

  /**
   * Deletes the events from `seq` on, whose numbers are then given again. The one exception to append-only: an imported
   * turn is a copy, and Cline may have been in the middle of it. It yields between the steps of a long deletion.
   */
  *rewind(sessionId: string, seq: number): Generator<void> {
    while (deleteLastEvents(this.db, sessionId, seq, this.lastSeq(sessionId))) yield
    this.#dropTurns(sessionId, seq)
    const sql = `SELECT json_group_array(body -> 'usage') FROM events WHERE session_id = ? AND type = 'turn.ended'`
    this.sessions.update(sessionId, { usage: this.db.json<(Usage | null)[]>(sql, sessionId).reduce(addUsage, null) })
  }

  /**
   * Takes the events from `from` on out of a session, in one transaction with `alongside`. The count goes on, so a
   * follower's cursor stays true. `sweep` then deletes them.
   */
  takeBack(sessionId: string, from: number, alongside: () => void): void {
    try {
      this.db.transaction(() => {
        const last = this.lastSeq(sessionId)
        this.append(sessionId, [{ type: 'rewound', from }])
        this.#drop(sessionId, from, last)
        alongside()
      })
    } finally {
      this.#dropped.load()
    }
  }

  /** Call before a session is removed, which would delete a long log in one step. */
  shed(sessionId: string): Promise<void> {
    // The last event stays, so that the count goes on.
    this.db.transaction(() => this.#drop(sessionId, 1, this.lastSeq(sessionId) - 1))
    this.#dropped.load()
    return this.sweep()
  }

  /** Deletes the events that were taken out of sessions, also those that a crash has left. */
  sweep(): Promise<void> {
    return this.#dropped.sweep()
  }

  lastSeq(sessionId: string): number {
    return this.db.json('SELECT ifnull(max(seq), 0) FROM events WHERE session_id = ?', sessionId)
  }

  /** Reads in batches as it is consumed, so a slow reader holds little memory. */
  read(sessionId: string, after = 0): Generator<StoredEvent> {
    const last = this.lastSeq(sessionId)
    return this.#dropped.skipping(eventsAfter(this.db, sessionId, after, last), (range) =>
      eventsAfter(this.db, sessionId, range.last, last),
    )
  }

  readBackwards(sessionId: string, before = Number.MAX_SAFE_INTEGER): Generator<StoredEvent> {
    return this.#dropped.skipping(eventsBefore(this.db, sessionId, before), (range) =>
      eventsBefore(this.db, sessionId, range.first),
    )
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

  runningTurn(sessionId: string): TurnRecord | undefined {
    return this.openTurns().find((turn) => turn.sessionId === sessionId && turn.status === 'running')
  }

  /** Counts from 1, over the turns that began. */
  nextTurnNumber(sessionId: string): number {
    const begun = 'SELECT count(*) FROM turns INDEXED BY begun_turns WHERE session_id = ? AND began'
    return this.db.json<number>(begun, sessionId) + (this.sessions.get(sessionId).facts.rewoundTurns ?? 0) + 1
  }

  /** The latest state of each job: of one session, oldest first, or of all. */
  jobs(sessionId?: string): { sessionId: string; job: Job }[] {
    const latest = `SELECT session_id, body -> 'job' AS job, max(seq) FROM events INDEXED BY job_events
      WHERE type = 'job' ${sessionId ? 'AND session_id = ?' : ''} GROUP BY session_id, body ->> '$.job.id' + 0`
    const sql = `SELECT json_group_array(json_object('sessionId', session_id, 'job', json(job))) FROM (${latest})`
    return this.db.json(sql, ...(sessionId ? [sessionId] : []))
  }

  #drop(sessionId: string, first: number, last: number): void {
    const next = this.nextTurnNumber(sessionId)
    this.#dropTurns(sessionId, first)
    const { rewoundTurns = 0 } = this.sessions.get(sessionId).facts
    this.sessions.addFacts(sessionId, { rewoundTurns: rewoundTurns + next - this.nextTurnNumber(sessionId) })
    // These are looked up by their own indexes, and not through `read`.
    for (const type of ['job', 'mcp']) {
      const sql = `DELETE FROM events INDEXED BY ${type}_events WHERE type = '${type}' AND session_id = ? AND seq BETWEEN ? AND ?`
      this.db.run(sql, sessionId, first, last)
    }
    this.#dropped.add({ sessionId, first, last })
  }

  #dropTurns(sessionId: string, from: number): void {
    this.words.forget(sessionId, from)
    this.db.run('DELETE FROM turns WHERE session_id = ? AND seq >= ?', sessionId, from)
  }

  /** Several rows a statement, since each call into SQLite costs as much as a row. */
  #insert(sessionId: string, first: number, events: (NewEvent | EncodedEvent)[], now: string): void {
    for (let start = 0; start < events.length; start += INSERT_AT_ONCE) {
      const values: SqlValue[] = [sessionId]
      const rows = events.slice(start, start + INSERT_AT_ONCE).map((event, index) => {
        values.push(
          first + start + index,
          event.type,
          event.at ?? now,
          'json' in event ? event.json : JSON.stringify(event),
        )
        return '(?1, ?, ?, ?, ?)'
      })
      this.db.run(`INSERT INTO events VALUES ${rows.join()}`, ...values)
    }
  }

  #openTurn(sessionId: string, seq: number, event: EventOf<'turn.queued' | 'turn.started'>): void {
    const sql = `INSERT INTO turns (session_id, id, seq, status, began) VALUES (?1, ?2, ?3, ?4, ?4 = 'running')
      ON CONFLICT DO UPDATE SET seq = ?3, status = ?4, began = ?4 = 'running'`
    this.db.run(sql, sessionId, event.turnId, seq, event.type === 'turn.queued' ? 'queued' : 'running')
  }

  #endTurn(sessionId: string, seq: number, { turnId, status }: EventOf<'turn.ended'>): void {
    const end = `UPDATE turns SET status = ?, end_seq = ?, unindexed_from = seq, index_parts = 0
      WHERE session_id = ? AND id = ? AND status = 'running'`
    const withdraw = `UPDATE turns SET status = ? WHERE session_id = ? AND id = ? AND status != 'joined'`
    if (this.db.run(end, status, seq, sessionId, turnId)) this.words.catchUpSoon()
    else this.db.run(withdraw, status, sessionId, turnId)
  }
}
