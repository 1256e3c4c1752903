import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { OneworksError, toProblem } from '../../protocol/errors.js'
import { titleOf } from '../../protocol/title.js'
import type { Problem } from '../../protocol/values.js'
import { type ArtifactFile, findArtifact, readArtifact } from './artifact.js'
import type { StoreFolders } from './location.js'
import { unwrapPrompt } from './prompt.js'
import { type ChooseRows, type NativeRow, readRows } from './rows.js'
import { asSourceError, inspect } from './source-file.js'
import { type TimedEvent, translate } from './translate.js'

/** `messages` are exactly as Cline stored them. */
export type NativeSession = { events: TimedEvent[]; messages: unknown[] }

/** The one way into Cline's history. It opens the database, its WAL and the artifacts that rows name, to read. */
export class HistoryReader {
  private constructor(
    readonly folders: StoreFolders,
    /** The chosen ones. */
    readonly rows: NativeRow[],
    private readonly maxArtifactBytes: number,
  ) {}

  /** Throws when the source as a whole cannot be read. */
  static async open(
    folders: StoreFolders,
    scratch: string,
    maxArtifactBytes: number,
    choose: ChooseRows,
  ): Promise<HistoryReader> {
    const rows = await readRows(folders, scratch, choose)
    if (!rows) {
      throw new OneworksError(
        'history_not_found',
        `There is no Cline history: ${join(folders.databaseFolder, 'sessions.db')} does not exist.`,
        "Name Cline's data folder, the one that holds db/ and sessions/, with --source.",
      )
    }
    inspect(folders.sessionsFolder, 'folder')
    return new HistoryReader(folders, rows, maxArtifactBytes)
  }

  row(id: string): NativeRow {
    const row = this.rows.find((candidate) => candidate.id === id)
    if (!row) throw noSuchSession(id)
    return row
  }

  find(row: NativeRow): ArtifactFile {
    return findArtifact(this.folders.sessionsFolder, row)
  }

  async read(row: NativeRow, file: ArtifactFile): Promise<NativeSession> {
    const { messages, stored } = await readArtifact(file, row.id, this.maxArtifactBytes)
    return { events: translate(messages, row), messages: stored }
  }
}

export function noSuchSession(id: string): OneworksError {
  const hint = 'See the ids with `oneworks history list --all-projects`.'
  return new OneworksError('history_session_not_found', `Cline's history has no session "${id}".`, hint)
}

/** Why `find` or `read` refused a session. */
export function problemOf(error: unknown): Problem {
  return toProblem(asSourceError(error))
}

/** Cline cuts its own titles at 120 characters. */
export function nativeTitle(row: NativeRow): string {
  return titleOf(row.title || unwrapPrompt(row.prompt), 120)
}

export function legacyProblems(root: string): Problem[] {
  const tasks = join(root, 'tasks')
  const message = `${tasks} is where older Cline kept its history. That format cannot be imported.`
  return existsSync(tasks) ? [{ code: 'history_legacy', message }] : []
}
