import { Pacer } from '../platform/pacer.js'
import type { Database } from '../platform/sqlite.js'
import type { SearchHit } from '../protocol/history.js'
import { eventsAfter } from './event-batches.js'
import { passagesOf, patternOf, phraseOf, snippetOf } from './search-text.js'
import { UNFINISHED } from './session-index.js'
import type { WordIndex } from './word-index.js'

/** Part of a session's log. Without `endSeq`, it runs to the end. */
type Span = [sessionId: string, seq: number, endSeq: number | null]

const SPANS = `SELECT json_group_array(json_array(session_id, seq, end_seq)) FROM turns
  WHERE began AND number IN (SELECT value FROM json_each(?))`
const SESSIONS = `SELECT json_group_array(json_array(id, instr(lower(title || ' ' || ifnull(name, '')), lower(?1))))
  FROM (SELECT id, title, name FROM sessions WHERE ifnull(project = ?2, project != '${UNFINISHED}') ORDER BY updated_at DESC)`
const TURNS_AT_ONCE = 3000

/** The word index proposes turns, and their text in the log decides. So punctuation counts, and nothing is missed. */
export class Search {
  constructor(
    private readonly db: Database,
    private readonly words: WordIndex,
  ) {}

  /** Sessions that contain `text`, from the start of a word, newest first. Other work runs meanwhile. */
  async find(text: string, project: string | undefined, limit = Number.POSITIVE_INFINITY): Promise<SearchHit[]> {
    const query = text.trim().normalize()
    if (!query) return []
    const [pattern, phrase, pacer] = [patternOf(query), phraseOf(query), new Pacer()]
    const proposed = phrase === undefined ? undefined : await this.#proposed(phrase, pacer)
    await pacer.pause()
    const hits: SearchHit[] = []
    for (const [sessionId, inTitle] of this.db.json<[string, number][]>(SESSIONS, query, project ?? null)) {
      if (hits.length >= limit) break
      const spans = proposed ? proposed.get(sessionId) : [[sessionId, 1, null] as Span]
      if (!spans && !inTitle) continue
      const match = await this.#firstMatch(spans ?? [], pattern, pacer)
      if (!match && !inTitle) continue
      // It may have been deleted during a pause.
      const title = this.db.json<string | null>('SELECT json_quote(title) FROM sessions WHERE id = ?', sessionId)
      if (title !== null) hits.push({ sessionId, title, snippet: title, ...match })
    }
    return hits
  }

  async #proposed(phrase: string, pacer: Pacer): Promise<Map<string, Span[]>> {
    const numbers = this.words.propose(phrase)
    const bySession = new Map<string, Span[]>()
    for (let start = 0; start < numbers.length; start += TURNS_AT_ONCE) {
      await pacer.pause()
      const some = JSON.stringify(numbers.slice(start, start + TURNS_AT_ONCE))
      for (const span of this.db.json<Span[]>(SPANS, some)) {
        const spans = bySession.get(span[0])
        if (spans) spans.push(span)
        else bySession.set(span[0], [span])
      }
    }
    return bySession
  }

  async #firstMatch(
    spans: Span[],
    pattern: RegExp,
    pacer: Pacer,
  ): Promise<{ snippet: string; seq: number } | undefined> {
    await pacer.pause()
    for (const [sessionId, start, end] of spans.sort((a, b) => a[1] - b[1])) {
      const events = eventsAfter(this.db, sessionId, start - 1, end ?? Number.MAX_SAFE_INTEGER)
      for (const { text, seq } of passagesOf(events)) {
        const snippet = snippetOf(text, pattern)
        if (snippet !== undefined) return { snippet, seq }
        if (pacer.isDue) await pacer.pause()
      }
    }
    return undefined
  }
}
