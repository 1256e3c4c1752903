import type { Database } from '../platform/sqlite.js'
import type { SessionEvent } from '../protocol/events.js'
import type { SearchHit } from '../protocol/history.js'
import { asWords, passageOf, patternOf, snippetOf } from './search-text.js'

/** A turn that may match or, with a null `seq`, a session whose name or title does. */
type Candidate = [sessionId: string, seq: number | null, endSeq: number | null]

const INDEXED = 'SELECT rowid FROM turn_words WHERE turn_words MATCH ?1'
const EVERY_TURN = 'SELECT number FROM turns WHERE end_seq IS NOT NULL'
const RUNNING = `SELECT number FROM turns WHERE status IN ('queued', 'running') AND status != 'queued'`

const candidatesAmong = (turns: string): string => `
  SELECT json_group_array(json_array(id, seq, end_seq)) FROM (
    SELECT * FROM (
      SELECT sessions.id, seq, end_seq, updated_at FROM turns CROSS JOIN sessions ON sessions.id = session_id
      WHERE number IN (${turns} UNION ALL ${RUNNING}) AND (?3 IS NULL OR project = ?3)
      UNION ALL
      SELECT id, NULL, NULL, updated_at FROM sessions
      WHERE instr(lower(title || ' ' || ifnull(name, '')), lower(?2)) AND (?3 IS NULL OR project = ?3)
    ) ORDER BY updated_at DESC, id, seq NULLS LAST
  )`

/**
 * A word index proposes turns, and their text in the log decides. So the index keeps no second copy of the text,
 * punctuation counts, and a running turn needs no indexing: it is always proposed.
 */
export class Search {
  constructor(private readonly db: Database) {}

  /** Sessions that contain `text`, from the start of a word, newest first. */
  find(text: string, project: string | undefined, limit = Number.POSITIVE_INFINITY): SearchHit[] {
    const query = text.trim().normalize()
    if (!query) return []
    const pattern = patternOf(query)
    const phrase = `"${asWords(query).replaceAll('"', ' ')}" *`
    const sql = candidatesAmong(/[\p{L}\p{N}]/u.test(query) ? INDEXED : EVERY_TURN)
    const hits: SearchHit[] = []
    for (const [sessionId, seq, endSeq] of this.db.json<Candidate[]>(sql, phrase, query, project ?? null)) {
      if (hits.length >= limit) break
      if (hits.at(-1)?.sessionId === sessionId) continue
      const found = seq === null ? null : snippetOf(this.#passage(sessionId, seq, endSeq), pattern)
      if (found === undefined) continue
      const title = this.db.json<string>('SELECT json_quote(title) FROM sessions WHERE id = ?', sessionId)
      hits.push({ sessionId, title, snippet: found ?? title })
    }
    return hits
  }

  /** Indexes a turn that has just ended. Deferred, since FTS5 flushes its buffer whenever another table is written. */
  add(turnNumber: number, endSeq: number, events: SessionEvent[]): void {
    this.db.run('UPDATE turns SET end_seq = ? WHERE number = ?', endSeq, turnNumber)
    this.db.defer('INSERT INTO turn_words (rowid, words) VALUES (?, ?)', turnNumber, asWords(passageOf(events)))
  }

  /** Call before the turns go. Their words stay on disk, unreachable, until `purge`. */
  forget(sessionId: string, fromSeq = 0): void {
    const sql = 'SELECT json_group_array(number) FROM turns WHERE session_id = ? AND seq >= ? AND end_seq IS NOT NULL'
    for (const number of this.db.json<number[]>(sql, sessionId, fromSeq)) {
      this.db.defer('DELETE FROM turn_words WHERE rowid = ?', number)
    }
  }

  /** Rewrites the index. FTS5's `secure-delete` would be quicker, but in SQLite 3.45 it leaves the index malformed. */
  purge(): void {
    this.db.exec(`INSERT INTO turn_words (turn_words) VALUES ('optimize')`)
  }

  #passage(sessionId: string, seq: number, endSeq: number | null): string {
    const sql = `SELECT '[' || group_concat(body) || ']' FROM (
      SELECT body FROM events WHERE session_id = ? AND seq BETWEEN ? AND ? ORDER BY seq)`
    return passageOf(this.db.json(sql, sessionId, seq, endSeq ?? Number.MAX_SAFE_INTEGER))
  }
}
