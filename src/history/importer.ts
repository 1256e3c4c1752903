import { setImmediate as nextTask, setTimeout as sleep } from 'node:timers/promises'
import {
  type ArtifactFile,
  findArtifact,
  type HistoryReader,
  holdsTasks,
  type NativeRow,
  type NativeSession,
  nativeTitle,
  problemOf,
  type ReadDepth,
  type SessionFile,
  unpack,
} from '../cline/index.js'
import { Pacer } from '../platform/pacer.js'
import type { ImportResult } from '../protocol/history.js'
import type { Problem } from '../protocol/values.js'
import type { ImportRecord } from '../store/import-index.js'
import { newSessionId, type SessionRecord } from '../store/session-index.js'
import type { Store } from '../store/store.js'
import { projectFinder } from './scope.js'

/** A session as read from the source. With neither `session` nor `problem`, it is as it was last imported. */
export type Reading = { row: NativeRow; file?: ArtifactFile; session?: NativeSession; problem?: Problem }

/** What earlier listings found in each file, with the stamp that it had then. The page lists again after each import. */
export type Outlines = Map<string, { stamp: string; session: NativeSession }>

/** Saving one takes some ten milliseconds. A session that has not changed costs little, and counts only in `rows`. */
const BATCH = { bytes: 1024 * 1024, sessions: 64, rows: 400 }
const REST_BESIDE_TURNS_MS = 15
const IDS_AT_ONCE = 10_000
const ALREADY_IMPORTED: Problem = { code: 'already_imported', message: 'It is already imported.' }
/** The record of a session whose last page is not saved yet. The next import finishes it. */
const UNFINISHED = { stamp: '', messages: -1 }

/** Decides what a source's sessions mean for the store. Preview and import both ask here, so they agree. */
export class Importer {
  readonly #projectOf = projectFinder()
  #ids: string[] = []

  constructor(
    private readonly store: Store,
    readonly reader: HistoryReader,
    private readonly outlines: Outlines,
  ) {
    // A task that was imported before Cline moved it into its database is still that session.
    for (const row of reader.rows.filter(({ copies }) => copies)) {
      const imported = store.imports.find(row.id)?.databaseFolder
      row.movedFrom = row.copies?.find(({ source }) => source.databaseFolder === imported)
    }
  }

  /** Each batch is read while the one before it is used. While a turn is running, it leaves that about half of the time. */
  async *read(depth: ReadDepth): AsyncGenerator<Reading[]> {
    const rows = this.#withRecords()
    for (let batch = await this.#readBatch(rows, depth); batch.length; ) {
      const next = this.#readBatch(rows, depth)
      const isTurnRunning = this.store.log.openTurns().some((turn) => turn.status === 'running')
      await (isTurnRunning ? sleep(REST_BESIDE_TURNS_MS) : nextTask())
      yield batch
      batch = await next
    }
  }

  *#withRecords(): Generator<[NativeRow, ImportRecord | undefined]> {
    const { rows } = this.reader
    for (let start = 0; start < rows.length; start += BATCH.rows) {
      const some = rows.slice(start, start + BATCH.rows)
      const records = this.store.imports.findAll(some.map(({ id }) => id))
      for (const row of some) yield [row, ifFrom(row, records.get(row.id))]
    }
  }

  /** Never rejects: a session that cannot be read comes with its problem. */
  async #readBatch(rows: Iterator<[NativeRow, ImportRecord | undefined]>, depth: ReadDepth): Promise<Reading[]> {
    const [batch, changed]: [Reading[], SessionFile[]] = [[], []]
    for (let bytes = 0; bytes < BATCH.bytes && changed.length < BATCH.sessions && batch.length < BATCH.rows; ) {
      const { value, done } = rows.next()
      if (done) break
      const [row, record] = value
      try {
        const reading = { row, file: findArtifact(row) }
        const stamp = stampOf(row, reading.file)
        const isImported = record?.stamp === stamp
        const isAllowed = reading.file.size <= this.reader.maxArtifactBytes
        const known = depth === 'outline' && isAllowed ? this.outlines.get(keyOf(row, reading.file)) : undefined
        batch.push(!isImported && known?.stamp === stamp ? { ...reading, session: known.session } : reading)
        if (isImported || known?.stamp === stamp) continue
        changed.push(reading)
        bytes += reading.file.size
      } catch (error) {
        batch.push({ row, problem: problemOf(error) })
      }
    }
    const outcomes = await this.reader.read(changed, depth)
    for (const [index, reading] of changed.entries()) Object.assign(reading, outcomes[index])
    for (const { row, file, session } of depth === 'outline' ? batch : [])
      if (file && session) this.outlines.set(keyOf(row, file), { stamp: stampOf(row, file), session })
    return batch
  }

  /** The earlier import of this session, from this source. */
  recordOf(row: NativeRow): ImportRecord | undefined {
    return ifFrom(row, this.store.imports.find(row.id))
  }

  /** Why the reading cannot be saved as things stand now. */
  obstacle({ row, session, problem }: Reading, record = this.store.imports.find(row.id)): Problem | undefined {
    if (!session || !record) return problem
    const isContinued = this.#isContinued(record)
    const first = isContinued ? 'keep what you added to that one with --fork, and delete it' : 'delete that one'
    const hint = `To import this one instead, first ${first} with \`oneworks rm ${record.sessionId}\`.`
    if (record.databaseFolder !== originOf(row).databaseFolder) {
      const message = `A session with this id was imported from another source, ${record.sessionsFolder}.`
      return { code: 'history_duplicate_id', message, hint }
    }
    const message = 'Cline has rewritten turns that are already imported.'
    return isContinued || this.#extends(session, record) ? undefined : { code: 'history_rewritten', message, hint }
  }

  /** `result` gains an entry for each reading. Sessions of one page share a transaction; a longer one takes several. */
  async save(readings: Reading[], result: ImportResult): Promise<void> {
    const saves = readings.map((reading) => this.#save(reading, result))
    const pacer = new Pacer()
    const longer = this.store.db.transaction(() => saves.filter((save) => !save.next().done))
    for (const save of longer) {
      do await (pacer.isDue ? pacer.pause() : nextTask())
      while (!this.store.db.transaction(() => save.next().done))
    }
    await pacer.pause()
  }

  /** Yields between pages. */
  *#save(reading: Reading, result: ImportResult): Generator<void> {
    const { imports, log, sessions } = this.store
    const { row, file, session } = reading
    const earlier = session && imports.find(row.id)
    const problem = earlier ? this.obstacle(reading, earlier) : reading.problem
    const skip = (): void => void result.skipped.push({ nativeSessionId: row.id, problem: problem ?? ALREADY_IMPORTED })
    if (problem || !file || !session) return skip()

    const grown = earlier?.messages !== session.messages
    const continued = earlier && grown && this.#isContinued(earlier) ? earlier.sessionId : undefined
    const kept = continued ? undefined : earlier?.sessionId
    const sessionId = kept ?? this.#create(row, continued)
    const title = nativeTitle(row)
    if (kept && title) sessions.update(kept, { title })
    const whole = { stamp: stampOf(row, file), messages: session.messages }
    const record = { nativeId: row.id, sessionId, ...originOf(row), parentNativeId: row.parentId, ...whole }
    const isLong = grown && session.pages.length > 1
    imports.save(isLong ? { ...record, ...UNFINISHED } : record)
    if (!earlier) this.#link(record, row)
    if (!grown) return skip()

    let known = kept ? yield* this.#dropLastTurn(kept) : 0
    for (const [index, page] of session.pages.entries()) {
      if (index > 0) yield
      // It may have been deleted meanwhile.
      if (index > 0 && !sessions.find(sessionId)) return
      const events = unpack(page)
      log.append(sessionId, events.slice(known))
      known = Math.max(0, known - events.length)
    }
    if (isLong) imports.save(record)
    result.imported.push({ sessionId, nativeSessionId: row.id })
  }

  /**
   * A session that went on both here and in Cline is not merged: Cline's side becomes a session beside `continued`. That
   * one keeps the native id, which names its memory.
   */
  #create(row: NativeRow, continued: string | undefined): string {
    // Ids that come in order land on neighbouring index pages, so that each commit writes few.
    if (!this.#ids.length) this.#ids = this.reader.rows.slice(0, IDS_AT_ONCE).map(newSessionId).sort().reverse()
    return this.store.sessions.create({
      id: this.#ids.pop(),
      cwd: row.cwd,
      project: this.#projectOf(row.cwd),
      title: nativeTitle(row),
      origin: 'imported',
      updatedAt: row.startedAt,
      ...(continued ? { facts: { forkOf: continued } } : { nativeSessionId: row.id }),
    }).id
  }

  #isContinued({ sessionId }: ImportRecord): boolean {
    return this.store.sessions.get(sessionId).origin !== 'imported'
  }

  #extends({ turns, messages }: NativeSession, record: ImportRecord): boolean {
    // A transcript of no messages holds only the prompt from the row.
    if (record.messages === 0) return true
    const isKept = ({ id, seq }: NativeSession['turns'][number], index: number): boolean =>
      turns[index]?.id === id && turns[index]?.seq === seq
    return messages >= record.messages && this.store.log.turns(record.sessionId).every(isKept)
  }

  /** Cline may have been in the middle of it. Returns the number of events that stay. */
  *#dropLastTurn(sessionId: string): Generator<void, number> {
    const seq = this.store.log.turns(sessionId).at(-1)?.seq ?? 1
    yield* this.store.log.rewind(sessionId, seq)
    return seq - 1
  }

  /** Links a new session to its parent, and the children that came before it to it. */
  #link(record: ImportRecord, { cwd, parentCwd }: NativeRow): void {
    const { imports, sessions } = this.store
    const sessionOf = (other: ImportRecord | undefined): SessionRecord | undefined =>
      other && (other.databaseFolder === record.databaseFolder || holdsTasks(other))
        ? sessions.get(other.sessionId)
        : undefined
    const project = this.#projectOf(cwd)
    const parent = record.parentNativeId ? sessionOf(imports.find(record.parentNativeId)) : undefined
    if (parent?.project === project) sessions.update(record.sessionId, { parentId: parent.id })
    // The parent has been continued in another folder, and its sub-agents go where it goes.
    else if (parent && parentCwd !== null && this.#projectOf(parentCwd) === project)
      sessions.update(record.sessionId, { parentId: parent.id, cwd: parent.cwd, project: parent.project })
    for (const child of imports.childrenOf(record.nativeId).map(sessionOf))
      if (child?.project === project) sessions.update(child.id, { parentId: record.sessionId })
  }
}

function ifFrom(row: NativeRow, record: ImportRecord | undefined): ImportRecord | undefined {
  return record?.databaseFolder === originOf(row).databaseFolder ? record : undefined
}

function originOf(row: NativeRow): NativeRow['source'] {
  return (row.movedFrom ?? row).source
}

function stampOf(row: NativeRow, file: ArtifactFile): string {
  return `${file.size} ${file.modifiedMs} ${nativeTitle(row)}`
}

/** A row may name another session's file. */
function keyOf(row: NativeRow, file: ArtifactFile): string {
  return `${row.id} ${file.path} ${row.movedFrom?.source.databaseFolder}`
}
