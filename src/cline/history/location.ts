import { readdirSync, statSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'
import { ifExists } from '../../platform/files.js'
import { userHome } from '../../platform/paths.js'
import { realFolder } from '../../platform/project.js'
import type { Env } from '../../protocol/api.js'
import { OneworksError } from '../../protocol/errors.js'
import { extensionFolders } from '../assets/import/cline-folders.js'

/** One store of sessions. For the extension's tasks, `databaseFolder` is the path of their index file. */
export type Source = { databaseFolder: string; sessionsFolder: string }
/** `root` is the folder that was named, or else the CLI's. Of sessions with one id, the earlier source's is taken. */
export type Location = { root: string; named: boolean; sources: Source[] }

const TASK_INDEX = 'taskHistory.json'

/** A folder that the user names, by flag or variable, may be a symlink. Nothing below it is followed. */
export function locateHistory(source: string | undefined, cwd: string, env: Env): Location {
  const named = source !== undefined
  const folderAt = (path: string): string =>
    realFolder(
      resolve(
        cwd,
        path.replace(/^~(?=$|[\\/])/, () => userHome(env)),
      ),
    )
  const variable = (name: string): string | undefined => {
    const value = named ? undefined : env[name]?.trim()
    return value ? folderAt(value) : undefined
  }
  const root = folderAt(source ?? variable('CLINE_DATA_DIR') ?? join(variable('CLINE_DIR') ?? '~/.cline', 'data'))
  const database = {
    databaseFolder: variable('CLINE_DB_DATA_DIR') ?? join(root, 'db'),
    sessionsFolder: variable('CLINE_SESSION_DATA_DIR') ?? join(root, 'sessions'),
  }
  const tasks = [...new Set([root, ...(named ? [] : extensionFolders(env).map(realFolder))])].map((folder) => ({
    databaseFolder: join(folder, 'state', TASK_INDEX),
    sessionsFolder: join(folder, 'tasks'),
  }))
  return { root, named, sources: [database, ...tasks] }
}

export function holdsTasks(source: Source): boolean {
  return basename(source.databaseFolder) === TASK_INDEX
}

export function folderOf(source: Source): string {
  return dirname(source.sessionsFolder)
}

/** Why a location in which nothing was found has no history. */
export function noHistory({ root, named }: Location): OneworksError {
  const hint = "Name Cline's data folder, which holds db/ and sessions/, or the extension's, which holds tasks/."
  const refuse = (code: string, message: string): OneworksError => new OneworksError(code, message, hint)
  if (!named) {
    const message = `There is no Cline history in ${root}, or in the storage of VS Code and its forks.`
    return new OneworksError('history_not_found', message, 'If it is elsewhere, name its folder with --source.')
  }
  const stats = ifExists(() => statSync(root))
  if (!stats) return refuse('history_source_missing', `${root} does not exist.`)
  if (!stats.isDirectory()) return refuse('history_source_not_folder', `${root} is a file, not a folder.`)
  if (!readdirSync(root).length) return refuse('history_source_empty', `${root} is empty.`)
  return refuse('history_not_found', `There is no Cline history in ${root}: it has no db/sessions.db and no tasks.`)
}
