import { join, resolve } from 'node:path'
import { userHome } from '../../platform/paths.js'
import { realFolder } from '../../platform/project.js'
import type { Env } from '../../protocol/api.js'

/** The two parts of a Cline data folder that are ever read. */
export type StoreFolders = { databaseFolder: string; sessionsFolder: string }
export type StoreLocation = StoreFolders & { root: string }

/** A folder that the user names, by flag or variable, may be a symlink. Nothing below it is followed. */
export function locateStore(source: string | undefined, cwd: string, env: Env): StoreLocation {
  const named = (path: string): string => realFolder(resolve(cwd, path))
  const variable = (name: string): string | undefined => {
    const value = source === undefined ? env[name]?.trim() : undefined
    return value ? named(value) : undefined
  }
  const clineFolder = variable('CLINE_DIR') ?? join(userHome(env), '.cline')
  const root = named(source ?? variable('CLINE_DATA_DIR') ?? join(clineFolder, 'data'))
  return {
    root,
    databaseFolder: variable('CLINE_DB_DATA_DIR') ?? join(root, 'db'),
    sessionsFolder: variable('CLINE_SESSION_DATA_DIR') ?? join(root, 'sessions'),
  }
}
