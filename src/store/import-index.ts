import type { Database } from '../platform/sqlite.js'

/** Where an imported session came from. It goes when the session does. */
export type ImportRecord = {
  nativeId: string
  sessionId: string
  databaseFolder: string
  sessionsFolder: string
  parentNativeId: string | null
  /** Changes when the source does. */
  stamp: string
  /** How many of Cline's messages the transcript covers. */
  messages: number
}

const SELECT = `SELECT json_group_array(json_object('nativeId', native_id, 'sessionId', session_id,
  'databaseFolder', database_folder, 'sessionsFolder', sessions_folder, 'parentNativeId', parent_native_id,
  'stamp', stamp, 'messages', messages)) FROM imports`

export class ImportIndex {
  constructor(private readonly db: Database) {}

  save(record: ImportRecord): void {
    const { nativeId, sessionId, databaseFolder, sessionsFolder, parentNativeId, stamp, messages } = record
    const sql = `INSERT INTO imports VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)
      ON CONFLICT (native_id) DO UPDATE SET session_id = ?2, sessions_folder = ?4, stamp = ?6, messages = ?7`
    this.db.run(sql, nativeId, sessionId, databaseFolder, sessionsFolder, parentNativeId, stamp, messages)
  }

  find(nativeId: string): ImportRecord | undefined {
    return this.#select('native_id', nativeId)[0]
  }

  /** By native id. */
  findAll(nativeIds: string[]): Map<string, ImportRecord> {
    const sql = `${SELECT} WHERE native_id IN (SELECT value FROM json_each(?))`
    return new Map(this.db.json<ImportRecord[]>(sql, JSON.stringify(nativeIds)).map((each) => [each.nativeId, each]))
  }

  ofSession(sessionId: string): ImportRecord | undefined {
    return this.#select('session_id', sessionId)[0]
  }

  childrenOf(nativeId: string): ImportRecord[] {
    return this.#select('parent_native_id', nativeId)
  }

  #select(column: string, value: string): ImportRecord[] {
    return this.db.json(`${SELECT} WHERE ${column} = ?`, value)
  }
}
