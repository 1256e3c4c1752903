import { setImmediate as nextTask } from 'node:timers/promises'
import { OneworksError } from '../../protocol/errors.js'
import { titleOf } from '../../protocol/title.js'
import type { Problem } from '../../protocol/values.js'
import { folderOf, holdsTasks, type Location, noHistory, type Source } from './location.js'
import type { ChooseRows, NativeRow, RowHead } from './native-row.js'
import { unwrapPrompt } from './prompt.js'
import { readHeads, SessionsTable, type TableHead } from './rows.js'
import { type ReadDepth, type ReadOutcome, readSessions, type SessionFile } from './session-file.js'
import { problemOf } from './source-file.js'
import { readTasks, surveyTasks } from './tasks/task-list.js'
import { inWorker } from './worker.js'

/** Up to these, the work takes a few milliseconds, which is less than a thread takes to start. */
const SMALL = { fileBytes: 512 * 1024, databaseBytes: 4 * 1024 * 1024, tasks: 20 }

/** The one way into Cline's history. It opens only the lists of sessions and the conversations that they name. */
export class HistoryReader {
  /** The chosen ones, newest first. */
  rows: NativeRow[] = []
  /** The sources that could not be read or, if none was found, why. */
  readonly problems: Problem[] = []
  readonly scanned = { folders: [] as string[], sessions: 0 }
  #table: SessionsTable | undefined

  private constructor(readonly maxArtifactBytes: number) {}

  static async open(location: Location, scratch: string, maxBytes: number, choose: ChooseRows): Promise<HistoryReader> {
    const reader = new HistoryReader(maxBytes)
    try {
      await reader.#load(location, scratch, choose)
    } catch (error) {
      reader.problems.push(problemOf(error))
    } finally {
      await reader.#table?.discard()
    }
    return reader
  }

  async #load(location: Location, scratch: string, choose: ChooseRows): Promise<void> {
    const byId = new Map<string, TableHead | NativeRow>()
    const copies = new Map<string, NativeRow[]>()
    for (const source of location.sources) {
      const heads = await this.#headsOf(source, scratch).catch((error) => void this.problems.push(problemOf(error)))
      if (!heads) continue
      if (!this.scanned.folders.includes(folderOf(source))) this.scanned.folders.push(folderOf(source))
      for (const head of heads) {
        const other = byId.get(head.id)
        if (supersedes(head, other)) byId.set(head.id, head)
        else if (other && 'rowid' in other && !('rowid' in head))
          copies.set(head.id, [...(copies.get(head.id) ?? []), head])
      }
    }
    if (!this.scanned.folders.length && !this.problems.length) throw noHistory(location)
    this.scanned.sessions = byId.size
    await nextTask()
    const chosen = choose([...byId.values()].sort(newestFirst))
    const fromTable = await this.#table?.withDetails(chosen.filter((head) => 'rowid' in head))
    const detailed = new Map(fromTable?.map((row) => [row.id, row]))
    for (const [id, tasks] of copies) Object.assign(detailed.get(id) ?? {}, { copies: tasks })
    this.rows = chosen.flatMap((head) => ('rowid' in head ? (detailed.get(head.id) ?? []) : head))
  }

  /** Undefined when the source does not exist. */
  async #headsOf(source: Source, scratch: string): Promise<(TableHead | NativeRow)[] | undefined> {
    if (holdsTasks(source)) {
      const { ids, indexBytes } = await surveyTasks(source)
      if (!ids.length) return undefined
      const isSmall = ids.length <= SMALL.tasks && indexBytes <= SMALL.fileBytes
      return isSmall ? readTasks(source, ids) : inWorker('readTasks', source, ids)
    }
    const table = await SessionsTable.snapshot(source, scratch)
    if (!table) return undefined
    try {
      const { copy, size } = table
      const heads = await (size <= SMALL.databaseBytes ? readHeads(source, copy) : inWorker('readHeads', source, copy))
      this.#table = table
      return heads
    } catch (error) {
      await table.discard()
      throw error
    }
  }

  row(id: string): NativeRow {
    const row = this.rows.find((candidate) => candidate.id === id)
    if (!row) throw noSuchSession(id)
    return row
  }

  read(wanted: SessionFile[], depth: ReadDepth): Promise<ReadOutcome[]> {
    const bytes = wanted.reduce((sum, { file }) => sum + file.size, 0)
    const isSmall = bytes <= SMALL.fileBytes && !wanted.some(({ row }) => row.movedFrom)
    if (isSmall) return readSessions(wanted, this.maxArtifactBytes, depth)
    const refuseAll = (error: unknown): ReadOutcome[] => wanted.map(() => ({ problem: problemOf(error) }))
    return inWorker('readSessions', wanted, this.maxArtifactBytes, depth).catch(refuseAll)
  }
}

export function noSuchSession(id: string): OneworksError {
  const hint = 'See the ids with `oneworks history list --all-projects`.'
  return new OneworksError('history_session_not_found', `Cline's history has no session "${id}".`, hint)
}

/** Cline cuts its own titles at 120 characters. */
export function nativeTitle(row: NativeRow): string {
  return titleOf(row.title || unwrapPrompt(row.prompt), 120)
}

/**
 * A task that is resumed in a recent extension moves into the database, which is read first. An editor may also have
 * copied another's storage, and then the copy that was used last counts.
 */
function supersedes(head: TableHead | NativeRow, other: TableHead | NativeRow | undefined): boolean {
  const endOf = (row: TableHead | NativeRow): number => ('rowid' in row ? Infinity : (row.task?.endedAt ?? 0))
  return !other || endOf(head) > endOf(other)
}

/** By start: Cline bumps `updated_at` on sessions that closed long ago. */
function newestFirst(a: RowHead, b: RowHead): number {
  return a.startedAt < b.startedAt ? 1 : a.startedAt > b.startedAt ? -1 : 0
}
