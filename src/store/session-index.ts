import { randomUUID } from 'node:crypto'
import type { Database } from '../platform/sqlite.js'
import { OneworksError } from '../protocol/errors.js'
import type { RuleLists } from '../protocol/modes.js'
import type { ContextUse, SessionOptions, Usage } from '../protocol/values.js'
import type { WordIndex } from './word-index.js'

/** What is known of a session and never searched by. */
export type SessionFacts = {
  context?: ContextUse
  /** The window that a provider named as it refused a request. */
  statedWindow?: { model: string | undefined; tokens: number }
  /** `origin` is the checkout that it came from. */
  worktree?: { path: string; origin: string; branch: string }
  /** The command that prepares the worktree, until the first turn runs it. */
  pendingSetup?: string
  forkOf?: string
  scripted?: boolean
  /** Whether the model last heard that it is planning. */
  planning?: boolean
  /** What the model is to be told with the next prompt. */
  notes?: string[]
  /** How many turns rewinds have taken out. Their numbers are not given again. */
  rewoundTurns?: number
  /** Set for a sub-agent of ours: what it is called, and how many parents it has. */
  agent?: { name: string; depth: number }
}

export type SessionRecord = {
  id: string
  name: string | null
  title: string
  cwd: string
  project: string
  nativeSessionId: string | null
  parentId: string | null
  /** An `imported` session becomes `continued` once it has its own copy of Cline's data. */
  origin: 'live' | 'imported' | 'continued' | 'demo'
  freshOnly: string | null
  options: SessionOptions
  /** Answers given "for this session". */
  rules: RuleLists
  facts: SessionFacts
  usage: Usage | null
  updatedAt: string
}

const AS_JSON = `json_object('id', id, 'name', name, 'title', title, 'cwd', cwd, 'project', project,
  'nativeSessionId', native_id, 'parentId', parent_id, 'origin', origin, 'freshOnly', fresh_only,
  'options', json(options), 'rules', json(rules), 'facts', json(facts), 'usage', json(usage), 'updatedAt', updated_at)`
/** The project of a fork that is still being copied. No list shows it, and a crash leaves it to be deleted. */
export const UNFINISHED = '(unfinished)'

const LIST_AT_ONCE = 250
const SCRIPTED = "facts ->> 'scripted' IS TRUE"
const COLUMNS =
  'name, title, cwd, project, native_id, parent_id, origin, fresh_only, options, rules, facts, usage, updated_at'

/** Sixteen random hex digits. Node makes UUIDs in bulk, which counts in an import. */
export function newSessionId(): string {
  return randomUUID().replace(/^(.{8})-.*(.{8})$/, '$1$2')
}

export class SessionIndex {
  constructor(
    private readonly db: Database,
    private readonly words: WordIndex,
    private readonly onChange: (sessionId: string) => void,
  ) {}

  create(fields: Pick<SessionRecord, 'cwd' | 'project'> & Partial<SessionRecord>): SessionRecord {
    const record: SessionRecord = {
      id: fields.id ?? newSessionId(),
      name: null,
      title: '',
      nativeSessionId: null,
      parentId: null,
      origin: 'live',
      freshOnly: null,
      options: {},
      rules: { allow: [], ask: [], deny: [] },
      facts: {},
      usage: null,
      updatedAt: new Date().toISOString(),
      ...fields,
    }
    this.#write(`INSERT INTO sessions (${COLUMNS}, id) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`, record)
    return record
  }

  update(id: string, change: Partial<SessionRecord>): SessionRecord {
    const record = { ...this.get(id), ...change }
    this.#write(`UPDATE sessions SET (${COLUMNS}) = (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) WHERE id = ?`, record)
    return record
  }

  addFacts(id: string, facts: SessionFacts): SessionRecord {
    return this.update(id, { facts: { ...this.get(id).facts, ...facts } })
  }

  /** What every turn changes, at a fraction of the cost of `update`. */
  recordActivity({ id, title, usage, updatedAt }: SessionRecord): void {
    const sql = 'UPDATE sessions SET title = ?, usage = ?, updated_at = ? WHERE id = ?'
    this.db.run(sql, title, usage && JSON.stringify(usage), updatedAt, id)
    this.onChange(id)
  }

  /** Traces of its text stay on disk until `Store.erase`. */
  remove(id: string): void {
    for (const child of this.children(id)) this.onChange(child.id)
    this.db.transaction(() => {
      this.words.forget(id)
      this.db.run('DELETE FROM sessions WHERE id = ?', id)
    })
    this.onChange(id)
  }

  find(id: string): SessionRecord | undefined {
    return this.#select('WHERE id = ?', id)[0]
  }

  get(id: string): SessionRecord {
    return this.find(id) ?? notFound(id)
  }

  /** Newest first. Reads in batches as it is consumed. */
  *list(project: string | undefined, limit = -1, scripted?: boolean): Generator<SessionRecord> {
    const kind = scripted === undefined ? 'TRUE' : scripted ? SCRIPTED : `NOT (${SCRIPTED}) AND parent_id IS NULL`
    const ids = this.db.json<string[]>(
      `SELECT json_group_array(id) FROM (SELECT id FROM sessions
        WHERE project ${project === undefined ? '!=' : '='} ? AND ${kind} ORDER BY updated_at DESC LIMIT ?)`,
      project ?? UNFINISHED,
      limit,
    )
    for (let start = 0; start < ids.length; start += LIST_AT_ONCE) {
      const some = ids.slice(start, start + LIST_AT_ONCE)
      const found = this.#select('WHERE id IN (SELECT value FROM json_each(?))', JSON.stringify(some))
      const byId = new Map(found.map((record) => [record.id, record]))
      yield* some.flatMap((id) => byId.get(id) ?? [])
    }
  }

  /** How many sessions work in a worktree. */
  countIn(project: string, worktreePath: string): number {
    const sql = `SELECT count(*) FROM sessions WHERE project = ? AND facts ->> '$.worktree.path' = ?`
    return this.db.json(sql, project, worktreePath)
  }

  /** One that has had a prompt comes first and, with `conversationFirst`, one that not only scripts have used. */
  latest(project: string, conversationFirst = false): SessionRecord | undefined {
    const used = 'EXISTS (SELECT 1 FROM turns WHERE session_id = sessions.id)'
    for (const condition of [...(conversationFirst ? [`${used} AND NOT (${SCRIPTED})`] : []), used, 'TRUE']) {
      const [found] = this.#select(
        `WHERE project = ? AND parent_id IS NULL AND ${condition} ORDER BY updated_at DESC LIMIT 1`,
        project,
      )
      if (found) return found
    }
    return undefined
  }

  projects(): string[] {
    return this.db.json('SELECT json_group_array(project) FROM (SELECT DISTINCT project FROM sessions)')
  }

  children(id: string): SessionRecord[] {
    return this.#select('WHERE parent_id = ?', id)
  }

  /** An id wins over a name, a name in `project` over one elsewhere, and a name over a prefix. */
  resolve(reference: string, project?: string): SessionRecord {
    const exact = this.find(reference)
    if (exact) return exact
    const named = this.#select('WHERE name = ?', reference)
    const here = named.find((record) => record.project === project)
    if (here) return here
    const matches = named.length ? named : this.#select('WHERE id > ? AND id < ? LIMIT 5', reference, `${reference}~`)
    if (matches.length > 1) {
      const choices = matches.map((record) => `${record.id} (${record.project})`).join(', ')
      throw new OneworksError('session_ambiguous', `"${reference}" could mean ${choices}.`, 'Give the whole id.')
    }
    return matches[0] ?? notFound(reference)
  }

  #select(clause: string, ...values: (string | number)[]): SessionRecord[] {
    return this.db.json(`SELECT json_group_array(${AS_JSON}) FROM (SELECT * FROM sessions ${clause})`, ...values)
  }

  #write(sql: string, record: SessionRecord): void {
    const { id, name, project } = record
    const sameName = 'SELECT 1 FROM sessions WHERE name = ? AND project = ? AND id != ?'
    if (name !== null && this.db.get(sameName, name, project, id)) {
      const hint = `Choose another name, or continue that session with --resume ${JSON.stringify(name)}.`
      throw new OneworksError('name_taken', `This project already has a session named "${name}".`, hint)
    }
    const { title, cwd, nativeSessionId, parentId, origin, freshOnly, options, rules, facts, usage, updatedAt } = record
    const json = [JSON.stringify(options), JSON.stringify(rules), JSON.stringify(facts), usage && JSON.stringify(usage)]
    this.db.run(sql, name, title, cwd, project, nativeSessionId, parentId, origin, freshOnly, ...json, updatedAt, id)
    this.onChange(id)
  }
}

function notFound(reference: string): never {
  throw new OneworksError(
    'session_not_found',
    `There is no session "${reference}".`,
    'See your sessions with `oneworks list --all-projects`.',
  )
}
