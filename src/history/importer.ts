import type { ArtifactFile } from '../cline/history/artifact.js'
import { type HistoryReader, type NativeSession, nativeTitle, problemOf } from '../cline/history/reader.js'
import type { NativeRow } from '../cline/history/rows.js'
import type { ImportResult } from '../protocol/history.js'
import type { Problem } from '../protocol/values.js'
import type { ImportRecord } from '../store/import-index.js'
import { newSessionId } from '../store/session-index.js'
import type { Store } from '../store/store.js'
import { projectFinder } from './scope.js'
import { inSlices } from './slices.js'

/** A session as read from the source. With neither `session` nor `problem`, it is as it was last imported. */
export type Reading = { row: NativeRow; file?: ArtifactFile; session?: NativeSession; problem?: Problem }

const IDS_AT_ONCE = 10_000
const ALREADY_IMPORTED: Problem = { code: 'already_imported', message: 'It is already imported.' }

/** Decides what a source's sessions mean for the store. Preview and import both ask here, so they agree. */
export class Importer {
  readonly #projectOf = projectFinder()
  #ids: string[] = []

  constructor(
    private readonly store: Store,
    readonly reader: HistoryReader,
  ) {}

  /** A session that cannot be read comes with its problem, and does not stop the rest. */
  read(): AsyncIterable<Reading[]> {
    const isTurnRunning = (): boolean => this.store.log.openTurns().some((turn) => turn.status === 'running')
    return inSlices(this.reader.rows, (row) => this.#read(row), isTurnRunning)
  }

  async #read(row: NativeRow): Promise<Reading> {
    let file: ArtifactFile | undefined
    try {
      file = this.reader.find(row)
      if (this.recordOf(row)?.stamp === stampOf(row, file)) return { row, file }
      return { row, file, session: await this.reader.read(row, file) }
    } catch (error) {
      return { row, file, problem: problemOf(error) }
    }
  }

  /** The earlier import of this session, from this source. */
  recordOf(row: NativeRow): ImportRecord | undefined {
    const record = this.store.imports.find(row.id)
    return record?.databaseFolder === this.reader.folders.databaseFolder ? record : undefined
  }

  /** Why the reading cannot be saved as things stand now. */
  obstacle({ row, session, problem }: Reading): Problem | undefined {
    if (!session) return problem
    const record = this.store.imports.find(row.id)
    if (!record) return undefined
    const hint = `To import this one instead, first delete that one with \`oneworks rm ${record.sessionId}\`.`
    if (record.databaseFolder !== this.reader.folders.databaseFolder) {
      const message = `A session with this id was imported from another source, ${record.databaseFolder}.`
      return { code: 'history_duplicate_id', message, hint }
    }
    if (this.store.sessions.get(record.sessionId).origin !== 'imported') {
      const message = 'It has changed in Cline, but has also been continued here. The two are not merged.'
      return session.messages.length === record.messages ? undefined : { code: 'history_continued', message, hint }
    }
    const message = 'Cline has rewritten turns that are already imported.'
    return this.#extends(session, record) ? undefined : { code: 'history_rewritten', message, hint }
  }

  /** All of the readings are saved, or none. `result` gains an entry for each. */
  save(readings: Reading[], result: ImportResult): void {
    this.store.db.transaction(() => {
      for (const reading of readings) {
        const problem = this.obstacle(reading)
        const sessionId = problem ? undefined : this.#save(reading)
        const nativeSessionId = reading.row.id
        if (sessionId) result.imported.push({ sessionId, nativeSessionId })
        else result.skipped.push({ nativeSessionId, problem: problem ?? ALREADY_IMPORTED })
      }
    })
  }

  /** Returns the session's id if it is new or has grown. */
  #save({ row, file, session }: Reading): string | undefined {
    if (!file || !session) return undefined
    const earlier = this.store.imports.find(row.id)
    const sessionId = earlier?.sessionId ?? this.#create(row)
    const grown = earlier?.messages !== session.messages.length
    const title = nativeTitle(row)
    if (earlier && title) this.store.sessions.update(sessionId, { title })
    if (grown) this.store.log.append(sessionId, session.events.slice(earlier ? this.#dropLastTurn(sessionId) : 0))
    const { databaseFolder, sessionsFolder } = this.reader.folders
    const record: ImportRecord = {
      nativeId: row.id,
      sessionId,
      databaseFolder,
      sessionsFolder,
      parentNativeId: row.parentId,
      stamp: stampOf(row, file),
      messages: session.messages.length,
    }
    this.store.imports.save(record)
    if (!earlier) this.#link(record)
    return grown ? sessionId : undefined
  }

  #create(row: NativeRow): string {
    // Ids that come in order land on neighbouring index pages, so that each commit writes few.
    if (!this.#ids.length) this.#ids = this.reader.rows.slice(0, IDS_AT_ONCE).map(newSessionId).sort()
    return this.store.sessions.create({
      id: this.#ids.shift(),
      cwd: row.cwd,
      project: this.#projectOf(row.cwd),
      title: nativeTitle(row),
      nativeSessionId: row.id,
      origin: 'imported',
      updatedAt: row.startedAt,
    }).id
  }

  #extends({ events, messages }: NativeSession, record: ImportRecord): boolean {
    // A transcript of no messages holds only the prompt from the row.
    if (record.messages === 0) return true
    const isKept = ({ id, seq }: { id: string; seq: number }): boolean => {
      const event = events[seq - 1]
      return event?.type === 'turn.started' && event.turnId === id
    }
    return messages.length >= record.messages && this.store.log.turns(record.sessionId).every(isKept)
  }

  /** Cline may have been in the middle of it. Returns the number of events that stay. */
  #dropLastTurn(sessionId: string): number {
    const seq = this.store.log.turns(sessionId).at(-1)?.seq ?? 1
    this.store.log.rewind(sessionId, seq)
    return seq - 1
  }

  /** Links a new session to its parent, and the children that came before it to it. */
  #link(record: ImportRecord): void {
    const { imports, sessions } = this.store
    const adopt = (parent: ImportRecord | undefined, child: ImportRecord): void => {
      if (parent?.databaseFolder !== child.databaseFolder) return
      if (sessions.get(parent.sessionId).project !== sessions.get(child.sessionId).project) return
      sessions.update(child.sessionId, { parentId: parent.sessionId })
    }
    if (record.parentNativeId) adopt(imports.find(record.parentNativeId), record)
    for (const child of imports.childrenOf(record.nativeId)) adopt(record, child)
  }
}

function stampOf(row: NativeRow, file: ArtifactFile): string {
  return `${file.size} ${file.modifiedMs} ${nativeTitle(row)}`
}
