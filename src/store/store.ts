import { EventEmitter } from 'node:events'
import { closeSync, openSync } from 'node:fs'
import { dirname } from 'node:path'
import { makePrivateFolder } from '../platform/files.js'
import { Database } from '../platform/sqlite.js'
import { OneworksError, systemCode } from '../protocol/errors.js'
import { EventLog } from './event-log.js'
import { ImportIndex } from './import-index.js'
import { migrate } from './migrations.js'
import { Search } from './search.js'
import { SessionIndex } from './session-index.js'

export class Store {
  readonly db: Database
  readonly sessions: SessionIndex
  readonly log: EventLog
  readonly search: Search
  readonly imports: ImportIndex
  /**
   * `session` (with its id) when a session's row changes, `log:<id>` when its log grows. These are only wake-up calls,
   * and may come before the commit: a listener reads the store afresh in a later task.
   */
  readonly changes = new EventEmitter().setMaxListeners(0)

  constructor(path: string) {
    this.db = openDatabase(path)
    this.search = new Search(this.db)
    this.imports = new ImportIndex(this.db)
    this.sessions = new SessionIndex(this.db, this.search, (id) => this.changes.emit('session', id))
    this.log = new EventLog(this.db, this.sessions, this.search, (id) => this.changes.emit(`log:${id}`))
  }

  close(): void {
    this.db.close()
  }
}

function openDatabase(path: string): Database {
  makePrivateFolder(dirname(path))
  // SQLite gives its sidecar files the mode of this one.
  closeSync(openSync(path, 'a', 0o600))
  const db = new Database(path)
  try {
    // Large pages suit tool output. The page size only takes effect on a new file.
    db.exec('PRAGMA busy_timeout = 5000; PRAGMA page_size = 16384; PRAGMA cache_size = -8000')
    migrate(db, path)
    // NORMAL survives the death of any process; only a power cut can lose the last commits, and it corrupts nothing.
    db.exec(
      'PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON',
    )
    return db
  } catch (error) {
    db.close()
    if (!/^SQLITE_(CORRUPT|NOTADB)/.test(systemCode(error) ?? '')) throw error
    throw new OneworksError(
      'database_corrupt',
      `${path} is damaged: ${(error as Error).message}.`,
      'It has not been changed. Restore it from a backup, or move it away to start with no sessions.',
    )
  }
}
