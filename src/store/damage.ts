import { OneworksError, systemCode } from '../protocol/errors.js'

/** A WAL that stays beside another database file would be played into it. */
const HINT =
  'It has not been changed. Run `oneworks server stop`, and move it away together with its -wal and -shm files. ' +
  'Then put a backup in its place, or start with no sessions.'

export function damaged(path: string, cause: string): OneworksError {
  return new OneworksError('database_corrupt', `${path} is damaged: ${cause.replace(/\s+/g, ' ')}.`, HINT)
}

/** Any error that does not tell of damage stays as it is. */
export function asDamage(error: unknown, path: string): unknown {
  return /^SQLITE_(CORRUPT|NOTADB)/.test(systemCode(error) ?? '') ? damaged(path, (error as Error).message) : error
}
