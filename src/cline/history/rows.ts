import { mkdtempSync } from 'node:fs'
import { rm } from 'node:fs/promises'
import { join } from 'node:path'
import { setImmediate as nextTask } from 'node:timers/promises'
import { makePrivateFolder } from '../../platform/files.js'
import { Database } from '../../platform/sqlite.js'
import { OneworksError, systemCode } from '../../protocol/errors.js'
import type { StoreFolders } from './location.js'
import { snapshotDatabase } from './snapshot.js'
import { asSourceError, inspect, RESTORE_HINT } from './source-file.js'

/** What is read of every row. Text that a row lacks is empty. */
export type RowHead = {
  rowid: number
  id: string
  cwd: string
  startedAt: string
  /** The session that spawned this one. */
  parentId: string | null
}
/** The rest lies in or behind kilobytes of metadata, so it is read only for the rows that are chosen. */
type RowDetails = { title: string; prompt: string; messagesPath: string }
export type NativeRow = RowHead & RowDetails
/** Is given every row, newest first. */
export type ChooseRows = (rows: RowHead[]) => RowHead[]

const HEAD = {
  id: 'session_id',
  cwd: 'cwd',
  startedAt: 'started_at',
  rootId: 'parent_session_id',
  agent: 'agent_id',
  parentAgent: 'parent_agent_id',
}
type RawHead = Record<keyof typeof HEAD, string> & { rowid: number }
const DETAILS = {
  title: `iif(json_valid(metadata_json), metadata_json ->> 'title', '')`,
  prompt: 'prompt',
  messagesPath: 'messages_path',
}
const COLUMNS = [...Object.values(HEAD), 'metadata_json', 'prompt', 'messages_path']
const PAGE = 1000
const DEEPEST_NESTING = 64

/** Reads a private copy of the database, made under `scratch`. Undefined when there is no database. */
export async function readRows(
  { databaseFolder }: StoreFolders,
  scratch: string,
  choose: ChooseRows = (rows) => rows,
): Promise<NativeRow[] | undefined> {
  const source = join(databaseFolder, 'sessions.db')
  const folder = mkdtempSync(join(makePrivateFolder(scratch), 'history-'))
  let db: Database | undefined
  try {
    if (!inspect(databaseFolder, 'folder') || !inspect(source, 'file')) return undefined
    const copy = join(folder, 'sessions.db')
    await snapshotDatabase(source, copy)
    db = new Database(copy, 'read-only')
    const verdict = db.json<string>('SELECT json_quote(quick_check) FROM pragma_quick_check(1)')
    if (verdict !== 'ok') throw corrupt(source, verdict)
    checkSchema(db, source)
    const heads = db.json<RawHead[]>(`SELECT ${asJson(HEAD)} FROM sessions`)
    return await withDetails(db, choose(withParents(heads).sort(newestFirst)))
  } catch (error) {
    if (!/^SQLITE_(CORRUPT|NOTADB|ERROR)/.test(systemCode(error) ?? '')) throw asSourceError(error)
    throw corrupt(source, (error as Error).message)
  } finally {
    db?.close()
    await rm(folder, { recursive: true, force: true })
  }
}

/** SQLite lets any column hold a value of any type. */
function asJson(fields: Record<string, string>): string {
  const texts = Object.entries(fields).map(([name, value]) => `'${name}', ifnull(CAST(${value} AS TEXT), '')`)
  return `json_group_array(json_object('rowid', rowid, ${texts.join(', ')}))`
}

async function withDetails(db: Database, heads: RowHead[]): Promise<NativeRow[]> {
  const sql = `SELECT ${asJson(DETAILS)} FROM sessions WHERE rowid IN (SELECT value FROM json_each(?))`
  const details = new Map<number, RowDetails>()
  for (let start = 0; start < heads.length; start += PAGE) {
    await nextTask()
    const rowids = JSON.stringify(heads.slice(start, start + PAGE).map((head) => head.rowid))
    for (const row of db.json<(RowDetails & { rowid: number })[]>(sql, rowids)) details.set(row.rowid, row)
  }
  return heads.map((head) => {
    const { title = '', prompt = '', messagesPath = '' } = details.get(head.rowid) ?? {}
    return { ...head, startedAt: new Date(Date.parse(head.startedAt) || 0).toISOString(), title, prompt, messagesPath }
  })
}

function checkSchema(db: Database, source: string): void {
  const present = db.json<string[]>(`SELECT json_group_array(name) FROM pragma_table_info('sessions')
    WHERE EXISTS (SELECT 1 FROM pragma_table_list('sessions') WHERE type = 'table' AND NOT wr)`)
  const missing = COLUMNS.filter((column) => !present.includes(column))
  if (!missing.length) return
  const cause = present.length ? `its sessions table lacks ${missing.join(', ')}` : 'it has no sessions table'
  const hint = 'History from Cline CLI 3 can be read. If this is from a later one, upgrade oneworks-cline.'
  throw new OneworksError('history_schema', `${source} has an unknown schema: ${cause}.`, hint)
}

function corrupt(source: string, cause: string): OneworksError {
  return new OneworksError('history_corrupt', `${source} is damaged: ${cause.replace(/\s+/g, ' ')}.`, RESTORE_HINT)
}

/** `parent_session_id` is always the root of the family; a nested sub-agent names its own parent by agent id. */
function withParents(rows: RawHead[]): RowHead[] {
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
  return rows.map(({ rowid, id, cwd, startedAt }) => ({ rowid, id, cwd, startedAt, parentId: parentOf(id) }))
}

/** By start: Cline bumps `updated_at` on sessions that closed long ago. */
function newestFirst(a: RowHead, b: RowHead): number {
  return a.startedAt < b.startedAt ? 1 : a.startedAt > b.startedAt ? -1 : 0
}
