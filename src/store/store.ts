import { EventEmitter } from 'node:events'
import { closeSync, openSync } from 'node:fs'
import { dirname } from 'node:path'
import { makePrivateFolder } from '../platform/files.js'
import { Database } from '../platform/sqlite.js'
import { asDamage } from './damage.js'
import { EventLog } from './event-log.js'
import { ImportIndex } from './import-index.js'
import { migrate } from './migrations.js'
import { Search } from './search.js'
import { SessionIndex } from './session-index.js'
import { WordIndex } from './word-index.js'

const EMPTY_THE_WAL = 'PRAGMA wal_checkpoint(TRUNCATE)'

export class Store {
  readonly db: Database
  readonly sessions: SessionIndex
  readonly log: EventLog
  readonly words: WordIndex
  readonly search: Search
  readonly imports: ImportIndex
  /**
   * `session` (with its id) when a session's row changes, `log:<id>` when its log grows. These are only wake-up calls,
   * and may come before the commit: a listener reads the store afresh in a later task.
   */
  readonly changes = new EventEmitter().setMaxListeners(0)

  constructor(path: string) {
    this.db = openDatabase(path)
    this.words = new WordIndex(this.db)
    this.search = new Search(this.db, this.words)
    this.imports = new ImportIndex(this.db)
    this.sessions = new SessionIndex(this.db, this.words, (id) => this.changes.emit('session', id))
    this.log = new EventLog(this.db, this.sessions, this.words, (id) => this.changes.emit(`log:${id}`))
  }

  /** Clears the text of deleted sessions from the word index and the write-ahead log. */
  async erase(): Promise<void> {
    await this.words.purge()
    this.db.exec(EMPTY_THE_WAL)
  }

  /** Leaves everything in the one file, so that a copy of it is a backup. */
  close(): void {
    this.words.close()
    try {
      // SQLite would do this as it closes, but libsql closes only once every statement has been garbage-collected.
      this.db.exec(EMPTY_THE_WAL)
    } catch {
      // With no room on the disk, the WAL keeps what it holds for the next start.
    }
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
    // A checkpoint holds the thread, so it comes every 4 MB.
    db.exec('PRAGMA wal_autocheckpoint = 256')
    return db
  } catch (error) {
    db.close()
    throw asDamage(error, path)
  }
}
