import { mkdtempSync, statSync } from 'node:fs'
import { rm } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { setImmediate as nextTask } from 'node:timers/promises'
import { makePrivateFolder } from '../../platform/files.js'
import { Database } from '../../platform/sqlite.js'
import { OneworksError, systemCode } from '../../protocol/errors.js'
import type { Source } from './location.js'
import type { NativeRow, RowDetails, RowHead } from './native-row.js'
import { snapshotDatabase } from './snapshot.js'
import { asSourceError, inspect, RESTORE_HINT } from './source-file.js'

/** The rest of a row lies in or behind kilobytes of metadata, so it is read only for the rows that are chosen. */
export type TableHead = RowHead & { rowid: number }

type RawHead = Record<'id' | 'cwd' | 'startedAt' | 'rootId' | 'agent' | 'parentAgent', string> & { rowid: number }
const REQUIRED_COLUMNS = ['session_id', 'messages_path']
const PAGE = 250
const DEEPEST_NESTING = 64

/** The `sessions` table, in a private copy of the database. */
export class SessionsTable {
  private constructor(
    readonly source: Source,
    readonly copy: string,
  ) {}

  /** Undefined when there is no database. */
  static async snapshot(source: Source, scratch: string): Promise<SessionsTable | undefined> {
    const original = databaseOf(source)
    if (!inspect(source.databaseFolder, 'folder') || !inspect(original, 'file')) return undefined
    inspect(source.sessionsFolder, 'folder')
    const table = new SessionsTable(
      source,
      join(mkdtempSync(join(makePrivateFolder(scratch), 'history-')), 'sessions.db'),
    )
    await snapshotDatabase(original, table.copy).catch(async (error: unknown) => {
      await table.discard()
      throw error
    })
    return table
  }

  get size(): number {
    return statSync(this.copy).size + statSync(`${this.copy}-wal`).size
  }

  withDetails(heads: TableHead[]): Promise<NativeRow[]> {
    return query(this.source, this.copy, async (db, column) => {
      const metadata = column('metadata_json')
      const fields = {
        title: `iif(json_valid(${metadata}), ${metadata} ->> 'title', '')`,
        prompt: column('prompt'),
        messagesPath: 'messages_path',
      }
      const sql = `SELECT ${asJson(fields)} FROM sessions WHERE rowid IN (SELECT value FROM json_each(?))`
      const rows: NativeRow[] = []
      for (let start = 0; start < heads.length; start += PAGE) {
        await nextTask()
        const page = heads.slice(start, start + PAGE)
        const found = db.json<(RowDetails & { rowid: number })[]>(sql, JSON.stringify(page.map((head) => head.rowid)))
        const details = new Map(found.map((row) => [row.rowid, row]))
        for (const head of page) {
          const { title = '', prompt = '', messagesPath = '' } = details.get(head.rowid) ?? {}
          const startedAt = new Date(Date.parse(head.startedAt) || 0).toISOString()
          rows.push({ ...head, startedAt, title, prompt, messagesPath })
        }
      }
      return rows
    })
  }

  discard(): Promise<void> {
    return rm(dirname(this.copy), { recursive: true, force: true })
  }
}

/** Checks every page of the copy, too. */
export function readHeads(source: Source, copy: string): Promise<TableHead[]> {
  return query(source, copy, (db, column) => {
    const verdict = db.json<string>('SELECT json_quote(quick_check) FROM pragma_quick_check(1)')
    if (verdict !== 'ok') throw corrupt(databaseOf(source), verdict)
    const fields = {
      id: 'session_id',
      cwd: `ifnull(${column('cwd')}, ${column('workspace_root')})`,
      startedAt: `ifnull(${column('started_at')}, ${column('updated_at')})`,
      rootId: column('parent_session_id'),
      agent: column('agent_id'),
      parentAgent: column('parent_agent_id'),
    }
    return withParents(db.json<RawHead[]>(`SELECT ${asJson(fields)} FROM sessions`), source)
  })
}

function databaseOf({ databaseFolder }: Source): string {
  return join(databaseFolder, 'sessions.db')
}

/** `column` gives NULL in place of one that the table lacks. */
async function query<T>(
  source: Source,
  copy: string,
  work: (db: Database, column: (name: string) => string) => T | Promise<T>,
): Promise<T> {
  let db: Database | undefined
  try {
    db = new Database(copy, 'read-only')
    const present = columnsOf(db, databaseOf(source))
    return await work(db, (name) => (present.includes(name) ? name : 'NULL'))
  } catch (error) {
    if (!/^SQLITE_(CORRUPT|NOTADB|ERROR)/.test(systemCode(error) ?? '')) throw asSourceError(error)
    throw corrupt(databaseOf(source), (error as Error).message)
  } finally {
    db?.close()
  }
}

/** SQLite lets any column hold a value of any type. */
function asJson(fields: Record<string, string>): string {
  const texts = Object.entries(fields).map(([name, value]) => `'${name}', ifnull(CAST(${value} AS TEXT), '')`)
  return `json_group_array(json_object('rowid', rowid, ${texts.join(', ')}))`
}

function columnsOf(db: Database, source: string): string[] {
  const present = db.json<string[]>(`SELECT json_group_array(name) FROM pragma_table_info('sessions')
    WHERE EXISTS (SELECT 1 FROM pragma_table_list('sessions') WHERE type = 'table' AND NOT wr)`)
  const missing = REQUIRED_COLUMNS.filter((column) => !present.includes(column))
  if (!missing.length) return present
  const cause = present.length ? `its sessions table lacks ${missing.join(', ')}` : 'it has no sessions table'
  const hint = 'History from Cline CLI 3 can be read. If this is from a later one, upgrade oneworks-cline.'
  throw new OneworksError('history_schema', `${source} has an unknown schema: ${cause}.`, hint)
}

function corrupt(source: string, cause: string): OneworksError {
  return new OneworksError('history_corrupt', `${source} is damaged: ${cause.replace(/\s+/g, ' ')}.`, RESTORE_HINT)
}

/** `parent_session_id` is always the root of the family; a nested sub-agent names its own parent by agent id. */
function withParents(rows: RawHead[], source: Source): TableHead[] {
  const children = rows.filter((row) => row.rootId)
  const byAgent = new Map(children.map(({ id, rootId, agent }) => [`${rootId}/${agent}`, id]))
  const parents = new Map(
    children.map(({ id, rootId, parentAgent }) => [
      id,
      (parentAgent && byAgent.get(`${rootId}/${parentAgent}`)) || rootId,
    ]),
  )
  const parentOf = (id: string): string | null => {
    let ancestor = parents.get(id)
    for (let depth = 0; ancestor && depth < DEEPEST_NESTING; depth++) ancestor = parents.get(ancestor)
    // A chain that does not end is a loop.
    return ancestor ? null : (parents.get(id) ?? null)
  }
  const folders = new Map(children.length ? rows.map(({ id, cwd }) => [id, cwd]) : [])
  return rows.map(({ rowid, id, cwd, startedAt }) => {
    const parentId = parentOf(id)
    return { rowid, source, id, cwd, startedAt, parentId, parentCwd: folders.get(parentId ?? '') ?? null }
  })
}
