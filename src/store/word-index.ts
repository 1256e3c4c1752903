import { setImmediate as nextTask, setTimeout as sleep } from 'node:timers/promises'
import { Pacer } from '../platform/pacer.js'
import type { Database } from '../platform/sqlite.js'
import { eventsAfter } from './event-batches.js'
import { asWords, passagesOf } from './search-text.js'

type Unindexed = [number: number, sessionId: string, from: number, endSeq: number, parts: number]

/** Text of a turn, and the event at which the turn's further text begins. */
type Stretch = { text: string; rest: number | null }

/** A long turn takes several rows of the index. The row of its part n is its number plus n times this. */
const PART = 2 ** 32
/** Each step is some ten milliseconds of work. */
const STEP = { characters: 128 * 1024, turns: 64, mergedPages: 64, deletedRows: 16 }
/** Pieces of one passage share this much, so that a phrase across a cut is whole in one of them. */
const OVERLAP_CHARACTERS = 8 * 1024
const QUIET_MS = 250
const REST_BESIDE_TURNS_MS = 20

/**
 * Which turns hold which words. It keeps no copy of the text. It follows the log in short steps, once no turn has ended
 * for a moment; the log marks what is still to do, so a crash loses nothing, and until then those turns are proposed
 * for every phrase.
 */
export class WordIndex {
  readonly #timer: NodeJS.Timeout
  #lastWork: Promise<unknown> = Promise.resolve()
  #closed = false
  /** What is left of a stretch that was too long for one step. Without it, the stretch is added again from its start. */
  #begun: (Stretch & { number: number }) | undefined

  constructor(private readonly db: Database) {
    // After a fault, such as a full disk, search is slower but complete, and the next turn tries again.
    this.#timer = setTimeout(() => this.catchUp().catch(() => {}), QUIET_MS).unref()
  }

  /** The numbers of the turns that may hold an FTS5 phrase. */
  propose(phrase: string): number[] {
    const sql = `SELECT json_group_array(number) FROM (
      SELECT rowid % ${PART} AS number FROM turn_words WHERE turn_words MATCH ?
      UNION ALL SELECT number FROM turns INDEXED BY unindexed_turns WHERE unindexed_from IS NOT NULL
      UNION ALL SELECT number FROM turns WHERE status IN ('queued', 'running'))`
    return [...new Set(this.db.json<number[]>(sql, phrase))]
  }

  catchUpSoon(): void {
    this.#timer.refresh()
  }

  catchUp(): Promise<void> {
    return this.#inSteps(() => this.#deleteSome() || this.#addSome())
  }

  /** Call before the turns go. Their words stay on disk until `purge`. */
  forget(sessionId: string, fromSeq = 0): void {
    this.#begun = undefined
    const sql = `SELECT json_group_array(json_array(number, index_parts)) FROM turns
      WHERE session_id = ? AND seq >= ? AND end_seq IS NOT NULL`
    const rows = this.db
      .json<[number, number][]>(sql, sessionId, fromSeq)
      .flatMap(([number, parts]) => Array.from({ length: parts }, (_, part) => number + part * PART))
    this.db.run('INSERT OR IGNORE INTO dropped_words SELECT value FROM json_each(?)', JSON.stringify(rows))
    this.catchUpSoon()
  }

  /** Rewrites the index. FTS5's `secure-delete` would be quicker, but in SQLite 3.45 it leaves the index malformed. */
  purge(): Promise<void> {
    const changes = (): number => this.db.json('SELECT total_changes()')
    return this.#inSteps(() => {
      if (this.#deleteSome()) return true
      const before = changes()
      // A negative count merges every segment into one. Fewer than two changes mean that nothing was left to merge.
      this.db.exec(`INSERT INTO turn_words (turn_words, rank) VALUES ('merge', -${STEP.mergedPages})`)
      return changes() - before > 1
    })
  }

  close(): void {
    this.#closed = true
    clearTimeout(this.#timer)
  }

  /** Repeats `step` until it gives false. One job runs at a time, since new words would make a purge start again. */
  #inSteps(step: () => boolean): Promise<void> {
    const isTurnRunning = `SELECT count(*) FROM turns WHERE status IN ('queued', 'running') AND status != 'queued'`
    const work = this.#lastWork.then(async () => {
      for (let pacer = new Pacer(); !this.#closed && step(); pacer = new Pacer())
        await (this.db.json(isTurnRunning) ? sleep(REST_BESIDE_TURNS_MS) : pacer.isDue ? pacer.pause() : nextTask())
    })
    this.#lastWork = work.catch(() => {})
    return work
  }

  /**
   * FTS5 merges some pages for each row that is deleted. These go before any is added, since a new turn may have the
   * number of a forgotten one. Returns whether there were any.
   */
  #deleteSome(): boolean {
    const some = `SELECT row FROM dropped_words ORDER BY row LIMIT ${STEP.deletedRows}`
    if (!this.db.get(some)) return false
    this.db.transaction(() => {
      this.db.run(`DELETE FROM turn_words WHERE rowid IN (${some})`)
      this.db.run(`DELETE FROM dropped_words WHERE row IN (${some})`)
    })
    return true
  }

  /** Returns whether there was anything to add. */
  #addSome(): boolean {
    const sql = `SELECT json_group_array(json_array(number, session_id, unindexed_from, end_seq, index_parts)) FROM (
      SELECT * FROM turns INDEXED BY unindexed_turns WHERE unindexed_from IS NOT NULL ORDER BY number LIMIT ${STEP.turns})`
    const parts: (Stretch & { number: number; part: number })[] = []
    const begun = this.#begun
    let left: typeof begun
    let room = STEP.characters
    for (const [number, sessionId, from, endSeq, part] of this.db.json<Unindexed[]>(sql)) {
      if (room <= 0) break
      const { text, rest } = begun?.number === number ? begun : this.#stretchAt(sessionId, from, endSeq)
      if (text.length > 2 * STEP.characters)
        left = { number, text: text.slice(STEP.characters - OVERLAP_CHARACTERS), rest }
      parts.push({
        number,
        part,
        ...(left
          ? { text: text.slice(0, STEP.characters).toWellFormed(), rest: from }
          : { text: text.toWellFormed(), rest }),
      })
      room -= text.length
    }
    if (!parts.length) return false
    this.db.transaction(() => {
      const mark = 'UPDATE turns SET unindexed_from = ?, index_parts = ? WHERE number = ?'
      for (const { number, part, rest } of parts) this.db.run(mark, rest, part + 1, number)
      // These come last, since FTS5 flushes its buffer whenever another table is written.
      for (const { number, part, text } of parts)
        this.db.run('INSERT INTO turn_words (rowid, words) VALUES (?, ?)', number + part * PART, asWords(text))
    })
    this.#begun = left
    return true
  }

  #stretchAt(sessionId: string, from: number, endSeq: number): Stretch {
    let text = ''
    for (const passage of passagesOf(eventsAfter(this.db, sessionId, from - 1, endSeq))) {
      if (text.length >= STEP.characters) return { text, rest: passage.from }
      text += `${passage.text}\n`
    }
    return { text, rest: null }
  }
}
