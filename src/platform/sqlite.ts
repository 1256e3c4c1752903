import { pathToFileURL } from 'node:url'
import Libsql from 'libsql'

/** libsql aborts the process on a boolean or a lone Buffer, and cuts text at a NUL, so only these may be bound. */
export type SqlValue = string | number | null

export class Database {
  readonly #db: Libsql.Database
  readonly #statements = new Map<string, Libsql.Statement>()

  constructor(path: string, access: 'read-write' | 'read-only' = 'read-write') {
    // libsql ignores its `readonly` option; the URL form holds.
    this.#db = new Libsql(access === 'read-only' ? `${pathToFileURL(path)}?mode=ro` : path)
    if (access === 'read-only') this.exec('PRAGMA query_only = ON')
  }

  get inTransaction(): boolean {
    // libsql aborts the process when a closed connection is asked.
    return this.#db.open && this.#db.inTransaction
  }

  exec(sql: string): void {
    this.#db.exec(sql)
  }

  /** Returns the number of changed rows. */
  run(sql: string, ...values: SqlValue[]): number {
    return this.#prepare(sql).run(values.map(withoutNul)).changes
  }

  all<Row>(sql: string, ...values: SqlValue[]): Row[] {
    return this.#prepare(sql).all(values.map(withoutNul)) as Row[]
  }

  get<Row>(sql: string, ...values: SqlValue[]): Row | undefined {
    return this.all<Row>(sql, ...values)[0]
  }

  /**
   * Parses a query's one value. One JSON text crosses from SQLite several times faster than many row objects. It
   * crosses as bytes, because libsql aborts the process on text that is not UTF-8: read foreign files only this way.
   */
  json<Value>(sql: string, ...values: SqlValue[]): Value {
    const statement = this.#prepare(`SELECT CAST((${sql}) AS BLOB) AS bytes`)
    const { bytes } = statement.get(values.map(withoutNul)) as { bytes: Buffer | null }
    try {
      return JSON.parse(bytes?.toString() ?? 'null')
    } catch {
      // SQLite has no checksums, so it does not notice damage inside a long value.
      throw Object.assign(new Error('a row holds malformed JSON'), { code: 'SQLITE_CORRUPT' })
    }
  }

  /** A nested call joins the transaction that is open. */
  transaction<T>(work: () => T): T {
    if (this.inTransaction) return work()
    this.exec('BEGIN IMMEDIATE')
    try {
      const result = work()
      this.exec('COMMIT')
      return result
    } catch (error) {
      if (this.inTransaction) this.exec('ROLLBACK')
      throw error
    }
  }

  close(): void {
    this.#statements.clear()
    this.#db.close()
  }

  #prepare(sql: string): Libsql.Statement {
    let statement = this.#statements.get(sql)
    if (!statement) {
      statement = this.#db.prepare(sql)
      this.#statements.set(sql, statement)
    }
    return statement
  }
}

function withoutNul(value: SqlValue): SqlValue {
  return typeof value === 'string' ? value.replaceAll('\0', '\uFFFD') : value
}
