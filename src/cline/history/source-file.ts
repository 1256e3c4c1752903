import { constants, lstatSync, type Stats } from 'node:fs'
import { ifExists } from '../../platform/files.js'
import { OneworksError, systemCode, toProblem } from '../../protocol/errors.js'
import type { Problem } from '../../protocol/values.js'

/** Should a link or a pipe take a file's place after `inspect`, opening it neither follows nor waits. */
export const READ_ONLY: number = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK
export const RESTORE_HINT = 'Restore it from a backup, then import again.'

/** Looks at a path without opening or following it. Undefined when it does not exist. */
export function inspect(path: string, kind: 'file' | 'folder'): Stats | undefined {
  const stats = ifExists(() => lstatSync(path))
  if (stats?.isSymbolicLink()) {
    const hint = "Links inside Cline's data folder are never followed. Put a real copy in its place."
    throw new OneworksError('history_symlink', `${path} is a symbolic link.`, hint)
  }
  if (stats && !(kind === 'file' ? stats.isFile() : stats.isDirectory())) {
    throw new OneworksError('history_special_file', `${path} is not an ordinary ${kind}.`, RESTORE_HINT)
  }
  return stats
}

/** Words a fault of the file system as one of the source. Any other error stays as it is. */
export function asSourceError(error: unknown): unknown {
  if (!/^(EACCES|EPERM|EBUSY|EIO|ELOOP|ENAMETOOLONG|ENOENT|EISDIR)$/.test(systemCode(error) ?? '')) return error
  const hint = 'Make it readable, then import again.'
  return new OneworksError('history_unreadable', `Cline's data cannot be read: ${(error as Error).message}.`, hint)
}

/** Why a source or a session was refused. */
export function problemOf(error: unknown): Problem {
  return toProblem(asSourceError(error))
}
