import { locateStore, type StoreFolders } from '../cline/history/location.js'
import { HistoryReader, legacyProblems, nativeTitle, noSuchSession, problemOf } from '../cline/history/reader.js'
import type { ChooseRows } from '../cline/history/rows.js'
import type { Layout } from '../platform/paths.js'
import type { Env, Input } from '../protocol/api.js'
import { OneworksError } from '../protocol/errors.js'
import type { StoredEvent } from '../protocol/events.js'
import type { HistoryEntry, HistoryList, HistorySource, ImportResult, ImportUpdate } from '../protocol/history.js'
import type { ImportRecord } from '../store/import-index.js'
import type { Store } from '../store/store.js'
import { Importer, type Reading } from './importer.js'
import { artifactLimit, inScope, named } from './scope.js'

/** Previews and imports Cline's own history. */
export class History {
  constructor(
    private readonly store: Store,
    private readonly layout: Layout,
  ) {}

  /** A source that cannot be read is reported in `problems`. */
  async list(input: Input<'listHistory'>, env: Env): Promise<HistoryList> {
    const location = locateStore(input.source, input.cwd, env)
    const maxBytes = artifactLimit(input.cwd, env, input.maxFileSizeBytes)
    const scanned = { root: location.root, sessions: 0, matching: 0 }
    const list: HistoryList = { sessions: [], problems: legacyProblems(location.root), scanned }
    const choose: ChooseRows = (rows) => {
      const matching = inScope(input)(rows)
      Object.assign(scanned, { sessions: rows.length, matching: matching.length })
      return matching.slice(0, input.limit)
    }
    const importer = await this.#open(location, maxBytes, choose).catch((error: unknown) => {
      list.problems.unshift(problemOf(error))
    })
    if (!importer) return list
    for await (const readings of importer.read()) {
      for (const reading of readings) list.sessions.push(this.#entryOf(reading, importer))
    }
    return list
  }

  async preview(input: Input<'previewHistory'>, env: Env): Promise<StoredEvent[]> {
    const { reader } = await this.#openNamed(input, env, named([input.nativeSessionId]))
    try {
      const row = reader.row(input.nativeSessionId)
      const { events } = await reader.read(row, reader.find(row))
      return events.map((event, index) => ({ ...event, sessionId: row.id, seq: index + 1 }))
    } catch (error) {
      throw OneworksError.from(problemOf(error))
    }
  }

  /** Sessions named by id are imported whatever their project. What was saved before an abort stays, and is whole. */
  async *import(input: Input<'importHistory'>, env: Env, signal?: AbortSignal): AsyncGenerator<ImportUpdate> {
    const ids = input.nativeSessionIds
    const importer = await this.#openNamed(input, env, ids ? named(ids) : inScope(input))
    const { rows } = importer.reader
    const unknown = new Set(ids)
    for (const row of rows) unknown.delete(row.id)
    const skipped = [...unknown].map((id) => ({ nativeSessionId: id, problem: problemOf(noSuchSession(id)) }))
    const result: ImportResult = { imported: [], skipped }
    let done = 0
    yield { type: 'progress', done, total: rows.length }
    for await (const readings of importer.read()) {
      if (signal?.aborted) return
      importer.save(readings, result)
      done += readings.length
      yield { type: 'progress', done, total: rows.length }
    }
    yield { type: 'result', result }
  }

  /**
   * The messages from which Cline can continue an imported session, after importing whatever it has gained.
   * Null when the source is gone, cannot be read, no longer agrees with our transcript, or holds no message.
   */
  async nativeMessages(sessionId: string, env: Env): Promise<unknown[] | null> {
    const record = this.store.imports.ofSession(sessionId)
    if (!record) return null
    const source = await this.#reread(record, artifactLimit(this.layout.home, env)).catch(() => undefined)
    if (!source || this.store.sessions.get(sessionId).origin !== 'imported') return null
    const { importer, reading } = source
    if (importer.obstacle(reading)) return null
    importer.save([reading], { imported: [], skipped: [] })
    return reading.session?.messages.length ? reading.session.messages : null
  }

  async #reread(record: ImportRecord, maxBytes: number): Promise<{ importer: Importer; reading: Reading }> {
    const importer = await this.#open(record, maxBytes, named([record.nativeId]))
    const row = importer.reader.row(record.nativeId)
    const file = importer.reader.find(row)
    return { importer, reading: { row, file, session: await importer.reader.read(row, file) } }
  }

  #openNamed({ source, cwd, maxFileSizeBytes }: HistorySource, env: Env, choose: ChooseRows): Promise<Importer> {
    return this.#open(locateStore(source, cwd, env), artifactLimit(cwd, env, maxFileSizeBytes), choose)
  }

  async #open(folders: StoreFolders, maxBytes: number, choose: ChooseRows): Promise<Importer> {
    return new Importer(this.store, await HistoryReader.open(folders, this.layout.scratch, maxBytes, choose))
  }

  #entryOf(reading: Reading, importer: Importer): HistoryEntry {
    const { row, file, session } = reading
    const sessionId = importer.recordOf(row)?.sessionId ?? null
    const problem = importer.obstacle(reading) ?? null
    const lastEvent = session?.events.at(-1)?.at ?? (sessionId && this.store.sessions.get(sessionId).updatedAt)
    return {
      nativeSessionId: row.id,
      title: nativeTitle(row),
      cwd: row.cwd,
      importable: !problem,
      imported: sessionId !== null,
      problem,
      sessionId,
      parentNativeSessionId: row.parentId,
      sizeBytes: file?.size ?? null,
      updatedAt: lastEvent ?? row.startedAt,
    }
  }
}
