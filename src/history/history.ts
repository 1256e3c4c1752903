import {
  type ChooseRows,
  findArtifact,
  HistoryReader,
  holdsTasks,
  type Location,
  locateHistory,
  nativeTitle,
  noSuchSession,
  problemOf,
  type ReadOutcome,
  unpack,
} from '../cline/index.js'
import { parseJson } from '../platform/json.js'
import { mapPaced } from '../platform/pacer.js'
import type { Layout } from '../platform/paths.js'
import type { Env, Input } from '../protocol/api.js'
import { OneworksError } from '../protocol/errors.js'
import type { StoredEvent } from '../protocol/events.js'
import type { HistoryEntry, HistoryList, HistorySource, ImportResult, ImportUpdate } from '../protocol/history.js'
import { notice } from '../protocol/notice.js'
import type { ImportRecord } from '../store/import-index.js'
import type { Store } from '../store/store.js'
import { Importer, type Outlines, type Reading } from './importer.js'
import { artifactLimit, inScope, named } from './scope.js'

/** About 2 MB. */
const PREVIEW_PAGES = 8

/** Previews and imports the history of Cline's CLI and of its extension. */
export class History {
  readonly #outlines: Outlines = new Map()
  #lastSave: Promise<unknown> = Promise.resolve()

  constructor(
    private readonly store: Store,
    private readonly layout: Layout,
  ) {}

  /** A source that cannot be read is reported in `problems`. */
  async list(input: Input<'listHistory'>, env: Env): Promise<HistoryList> {
    const location = locateHistory(input.source, input.cwd, env)
    let matching = 0
    const choose: ChooseRows = (rows) => {
      const inProject = inScope(input)(rows)
      matching = inProject.length
      return inProject.slice(0, input.limit)
    }
    const importer = await this.#open(location, artifactLimit(input.cwd, env, input.maxFileSizeBytes), choose)
    const sessions: HistoryEntry[] = []
    for await (const readings of importer.read('outline'))
      sessions.push(...(await mapPaced(readings, (each) => this.#entryOf(each, importer))))
    const { problems, scanned } = importer.reader
    return { sessions, problems, scanned: { root: location.root, ...scanned, matching } }
  }

  async preview(input: Input<'previewHistory'>, env: Env): Promise<StoredEvent[]> {
    const { reader } = await this.#openNamed(input, env, named([input.nativeSessionId]))
    try {
      const row = reader.row(input.nativeSessionId)
      const [outcome] = (await reader.read([{ row, file: findArtifact(row) }], 'events')) as [ReadOutcome]
      if ('problem' in outcome) throw OneworksError.from(outcome.problem)
      const { pages, endedAt = row.startedAt } = outcome.session
      const shown = pages.slice(0, PREVIEW_PAGES).flatMap(unpack)
      const events = shown.map((event) => ('json' in event ? JSON.parse(event.json) : event))
      const rest = notice('info', 'preview_cut', 'The preview ends here. Import the session to read the rest.')
      if (pages.length > PREVIEW_PAGES) events.push({ ...rest, at: endedAt })
      return events.map((event, index) => ({ ...event, sessionId: row.id, seq: index + 1 }))
    } catch (error) {
      throw OneworksError.from(problemOf(error))
    }
  }

  /** Sessions named by id are imported whatever their project. What was saved before an abort stays, and is whole. */
  async *import(input: Input<'importHistory'>, env: Env, signal?: AbortSignal): AsyncGenerator<ImportUpdate> {
    const ids = input.nativeSessionIds
    const importer = await this.#openNamed(input, env, ids ? named(ids) : inScope(input))
    const { rows, problems } = importer.reader
    const unknown = new Set(ids)
    for (const row of rows) unknown.delete(row.id)
    const skipped = [...unknown].map((id) => ({ nativeSessionId: id, problem: problemOf(noSuchSession(id)) }))
    const result: ImportResult = { imported: [], skipped, ...(problems.length > 0 && { problems }) }
    let done = 0
    yield { type: 'progress', done, total: rows.length }
    for await (const readings of importer.read('events')) {
      if (signal?.aborted) return
      await this.#inTurn(() => importer.save(readings, result))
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
    const source = await this.#reread(record, env).catch(() => undefined)
    return this.#inTurn(async () => {
      if (!source || this.store.sessions.get(sessionId).origin !== 'imported') return null
      const { importer, reading, memory } = source
      if (importer.obstacle(reading)) return null
      await importer.save([reading], { imported: [], skipped: [] })
      return memory.length ? memory : null
    })
  }

  /** A large session is saved in several steps, and no other save may come between them. */
  #inTurn<T>(save: () => Promise<T>): Promise<T> {
    const saved = this.#lastSave.then(save)
    this.#lastSave = saved.catch(() => {})
    return saved
  }

  async #reread(record: ImportRecord, env: Env) {
    const { databaseFolder, sessionsFolder, nativeId } = record
    const maxBytes = artifactLimit(this.layout.home, env)
    // A task may have moved into the database since.
    const database = holdsTasks(record) ? locateHistory(undefined, this.layout.home, env).sources.slice(0, 1) : []
    const location = { root: sessionsFolder, named: true, sources: [...database, { databaseFolder, sessionsFolder }] }
    const importer = await this.#open(location, maxBytes, named([nativeId]))
    const row = importer.reader.row(nativeId)
    const file = findArtifact(row)
    const [outcome] = (await importer.reader.read([{ row, file }], 'memory')) as [ReadOutcome]
    if ('problem' in outcome) throw OneworksError.from(outcome.problem)
    const { buffer, byteOffset, length } = outcome.session.memory as Uint8Array
    const memory = (await parseJson(Buffer.from(buffer, byteOffset, length))) as unknown[]
    return { importer, reading: { row, file, session: outcome.session }, memory }
  }

  /** Throws when nothing at all can be read. */
  async #openNamed({ source, cwd, maxFileSizeBytes }: HistorySource, env: Env, choose: ChooseRows): Promise<Importer> {
    const importer = await this.#open(
      locateHistory(source, cwd, env),
      artifactLimit(cwd, env, maxFileSizeBytes),
      choose,
    )
    const { problems, rows } = importer.reader
    if (problems[0] && !rows.length) throw OneworksError.from(problems[0])
    return importer
  }

  async #open(location: Location, maxBytes: number, choose: ChooseRows): Promise<Importer> {
    return new Importer(
      this.store,
      await HistoryReader.open(location, this.layout.scratch, maxBytes, choose),
      this.#outlines,
    )
  }

  #entryOf(reading: Reading, importer: Importer): HistoryEntry {
    const { row, file, session } = reading
    const record = importer.recordOf(row)
    const problem = importer.obstacle(reading) ?? null
    return {
      nativeSessionId: row.id,
      title: nativeTitle(row),
      cwd: row.cwd,
      importable: !problem,
      imported: record !== undefined,
      newTurns: Boolean(record && session && !problem && session.messages !== record.messages),
      problem,
      sessionId: record?.sessionId ?? null,
      parentNativeSessionId: row.parentId,
      sizeBytes: file?.size ?? null,
      updatedAt: session?.endedAt ?? (record && this.store.sessions.get(record.sessionId).updatedAt) ?? row.startedAt,
    }
  }
}
