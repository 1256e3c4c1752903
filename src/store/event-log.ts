import type { Database } from '../platform/sqlite.js'
import type { SessionEvent, StoredEvent } from '../protocol/events.js'
import { addUsage } from '../protocol/usage.js'
import type { TurnStatus } from '../protocol/values.js'
import type { SessionIndex } from './session-index.js'

/** `at` is given only for events that happened earlier, in an import or a fork. */
export type NewEvent = SessionEvent & { at?: string }
/** `seq` is the turn's `turn.started` event or, until it starts, its `turn.queued`. */
export type TurnRecord = { sessionId: string; id: string; seq: number; status: 'queued' | 'running' | TurnStatus }

type Row = { seq: number; at: string; body: string }
const BATCH = 200
const TURN = 'SELECT session_id AS sessionId, id, seq, status FROM turns'

/** The append-only source of truth. The turn table and the session index follow it in the same transaction. */
export class EventLog {
  constructor(
    private readonly db: Database,
    private readonly sessions: SessionIndex,
    private readonly onAppend: (sessionId: string) => void,
  ) {}

  append(sessionId: string, events: NewEvent[]): void {
    const now = new Date().toISOString()
    this.db.transaction(() => {
      let seq = this.lastSeq(sessionId)
      for (const { at = now, ...event } of events) {
        seq += 1
        this.db.run('INSERT INTO events VALUES (?, ?, ?, ?, ?)', sessionId, seq, event.type, at, JSON.stringify(event))
        this.#index(sessionId, seq, at, event)
      }
    })
    this.onAppend(sessionId)
  }

  lastSeq(sessionId: string): number {
    return (
      this.db.get<{ seq: number | null }>('SELECT max(seq) AS seq FROM events WHERE session_id = ?', sessionId)?.seq ??
      0
    )
  }

  /** Reads in batches as it is consumed, so a slow reader holds little memory. */
  *read(sessionId: string, after = 0): Generator<StoredEvent> {
    const sql = `SELECT seq, at, body FROM events WHERE session_id = ? AND seq > ? ORDER BY seq LIMIT ${BATCH}`
    yield* this.#walk(sql, sessionId, after)
  }

  *readBackwards(sessionId: string, before = Number.MAX_SAFE_INTEGER): Generator<StoredEvent> {
    const sql = `SELECT seq, at, body FROM events WHERE session_id = ? AND seq < ? ORDER BY seq DESC LIMIT ${BATCH}`
    yield* this.#walk(sql, sessionId, before)
  }

  turn(sessionId: string, turnId: string): TurnRecord | undefined {
    return this.db.get(`${TURN} WHERE session_id = ? AND id = ?`, sessionId, turnId)
  }

  /** Turns that are queued or running, in all sessions, oldest first. */
  openTurns(): TurnRecord[] {
    return this.db.all(`${TURN} WHERE status IN ('queued', 'running') ORDER BY seq`)
  }

  lastCompletedTurn(sessionId: string): TurnRecord | undefined {
    return this.db.get(`${TURN} WHERE session_id = ? AND status = 'completed' ORDER BY seq DESC LIMIT 1`, sessionId)
  }

  *#walk(sql: string, sessionId: string, from: number): Generator<StoredEvent> {
    let cursor = from
    let rows: Row[]
    do {
      rows = this.db.all<Row>(sql, sessionId, cursor)
      for (const { seq, at, body } of rows) {
        cursor = seq
        yield Object.assign(JSON.parse(body), { sessionId, seq, at })
      }
    } while (rows.length === BATCH)
  }

  #index(sessionId: string, seq: number, at: string, event: SessionEvent): void {
    if (event.type === 'turn.queued' || event.type === 'turn.started') {
      const status = event.type === 'turn.queued' ? 'queued' : 'running'
      this.db.run('INSERT OR REPLACE INTO turns VALUES (?, ?, ?, ?)', sessionId, event.turnId, seq, status)
      this.sessions.update(sessionId, {
        title: this.sessions.get(sessionId).title || titleOf(event.text),
        updatedAt: at,
      })
    } else if (event.type === 'turn.ended') {
      this.db.run('UPDATE turns SET status = ? WHERE session_id = ? AND id = ?', event.status, sessionId, event.turnId)
      this.sessions.update(sessionId, {
        usage: addUsage(this.sessions.get(sessionId).usage, event.usage),
        updatedAt: at,
      })
    }
  }
}

function titleOf(prompt: string): string {
  const characters = [...prompt.trimStart().slice(0, 400).replace(/\s+/g, ' ').trim()]
  return characters.length > 80 ? `${characters.slice(0, 79).join('')}…` : characters.join('')
}
