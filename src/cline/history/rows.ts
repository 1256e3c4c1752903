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

/** One session, as Cline's database lists it. Text that the row lacks is empty. */
export type NativeRow = {
  id: string
  cwd: string
  startedAt: string
  title: string
  prompt: string
  messagesPath: string
  /** The session that spawned this one. */
  parentId: string | null
}

const COLUMNS = [
  'session_id',
  'cwd',
  'started_at',
  'prompt',
  'messages_path',
  'parent_session_id',
  'parent_agent_id',
  'agent_id',
  'metadata_json',
] as const
type RawRow = Record<Exclude<(typeof COLUMNS)[number], 'metadata_json'> | 'title', string>

const TITLE = `iif(json_valid(metadata_json), metadata_json ->> 'title', '')`
const FIELDS = COLUMNS.map((column) => (column === 'metadata_json' ? ['title', TITLE] : [column, column]))
  .map(([field, value]) => `'${field}', ifnull(CAST(${value} AS TEXT), '')`)
  .join(', ')
const PAGE = 500
const DEEPEST_NESTING = 64

/** Reads a private copy of the database, made under `scratch`. Newest first; undefined when there is no database. */
export async function readRows({ databaseFolder }: StoreFolders, scratch: string): Promise<NativeRow[] | undefined> {
  const source = join(databaseFolder, 'sessions.db')
  const folder = mkdtempSync(join(makePrivateFolder(scratch), 'history-'))
  try {
    if (!inspect(databaseFolder, 'folder') || !inspect(source, 'file')) return undefined
    const copy = join(folder, 'sessions.db')
    await snapshotDatabase(source, copy)
    return withParents(await query(copy, source)).sort(newestFirst)
  } catch (error) {
    if (!/^SQLITE_(CORRUPT|NOTADB|ERROR)/.test(systemCode(error) ?? '')) throw asSourceError(error)
    throw corrupt(source, (error as Error).message)
  } finally {
    await rm(folder, { recursive: true, force: true })
  }
}

async function query(copy: string, source: string): Promise<RawRow[]> {
  const db = new Database(copy, 'read-only')
  try {
    const verdict = db.json<string>('SELECT json_quote(quick_check) FROM pragma_quick_check(1)')
    if (verdict !== 'ok') throw corrupt(source, verdict)
    checkSchema(db, source)
    const rows: RawRow[] = []
    const sql = `SELECT json_array(max(rowid), json_group_array(json_object(${FIELDS})))
      FROM (SELECT rowid, * FROM sessions WHERE rowid > ? ORDER BY rowid LIMIT ${PAGE})`
    for (let after: number | null = 0; after !== null; await nextTask()) {
      const [last, page]: [number | null, RawRow[]] = db.json(sql, after)
      rows.push(...page)
      after = page.length === PAGE ? last : null
    }
    return rows
  } finally {
    db.close()
  }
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
function withParents(rows: RawRow[]): NativeRow[] {
  const children = rows.filter((row) => row.parent_session_id)
  const byAgent = new Map(children.map((row) => [`${row.parent_session_id}/${row.agent_id}`, row.session_id]))
  const parents = new Map(
    children.map(({ session_id, parent_session_id: root, parent_agent_id: agent }) => [
      session_id,
      (agent && byAgent.get(`${root}/${agent}`)) || root,
    ]),
  )
  const parentOf = (id: string): string | null => {
    let ancestor = parents.get(id)
    for (let depth = 0; ancestor && depth < DEEPEST_NESTING; depth++) ancestor = parents.get(ancestor)
    // A chain that does not end is a loop.
    return ancestor ? null : (parents.get(id) ?? null)
  }
  return rows.map((row) => ({
    id: row.session_id,
    cwd: row.cwd,
    startedAt: new Date(Date.parse(row.started_at) || 0).toISOString(),
    title: row.title,
    prompt: row.prompt,
    messagesPath: row.messages_path,
    parentId: parentOf(row.session_id),
  }))
}

/** By start: Cline bumps `updated_at` on sessions that closed long ago. */
function newestFirst(a: NativeRow, b: NativeRow): number {
  return a.startedAt < b.startedAt ? 1 : a.startedAt > b.startedAt ? -1 : 0
}
