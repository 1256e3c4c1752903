import { writeFileSync } from 'node:fs'
import { systemCode } from '../protocol/errors.js'
import { Database } from './sqlite.js'

/**
 * Takes a lock that the system gives back when the process dies, however it dies. Returns the function that releases
 * it, or undefined when someone else holds it.
 */
export function tryLock(path: string): (() => void) | undefined {
  try {
    // Closing any descriptor of a file drops this process's locks on it, so an existing file is never opened here.
    writeFileSync(path, '', { flag: 'wx', mode: 0o600 })
  } catch (error) {
    if (systemCode(error) !== 'EEXIST') throw error
  }
  const db = new Database(path)
  try {
    db.exec('PRAGMA busy_timeout = 0; PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE')
  } catch (error) {
    db.close()
    if (systemCode(error) === 'SQLITE_BUSY') return undefined
    throw error
  }
  return () => {
    db.exec('ROLLBACK')
    db.close()
  }
}
