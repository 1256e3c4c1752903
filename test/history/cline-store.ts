import { createHash } from 'node:crypto'
import { lstatSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { Database } from '../../src/platform/sqlite.js'

const SCHEMA = `CREATE TABLE IF NOT EXISTS sessions (
  session_id TEXT PRIMARY KEY, source TEXT DEFAULT 'cli', pid INTEGER DEFAULT 0, started_at TEXT, ended_at TEXT,
  exit_code INTEGER DEFAULT 0, status TEXT DEFAULT 'completed', status_lock INTEGER DEFAULT 0,
  interactive INTEGER DEFAULT 0, provider TEXT DEFAULT 'openai-compatible', model TEXT DEFAULT 'test-model', cwd TEXT,
  workspace_root TEXT, team_name TEXT, enable_tools INTEGER DEFAULT 1, enable_spawn INTEGER DEFAULT 0,
  enable_teams INTEGER DEFAULT 0, parent_session_id TEXT, parent_agent_id TEXT, agent_id TEXT, conversation_id TEXT,
  is_subagent INTEGER DEFAULT 0, prompt TEXT, metadata_json TEXT, transcript_path TEXT DEFAULT '',
  hook_path TEXT DEFAULT '', messages_path TEXT, updated_at TEXT)`

let clock = Date.UTC(2026, 6, 1)
const METRICS = { inputTokens: 100, outputTokens: 10, cacheReadTokens: 0, cacheWriteTokens: 0 }
const message = (role: string, content: unknown[]) => {
  clock += 1000
  return { id: `msg_${clock}`, role, content, ts: clock }
}

export const text = (text: string) => ({ type: 'text', text })
export const call = (id: string, name = 'run_commands', input: unknown = { commands: ['ls'] }) => ({
  type: 'tool_use',
  id,
  name,
  input,
})
export const user = (...content: unknown[]) => message('user', content)
export const prompt = (words: string) => user(text(`<user_input mode="act">${words}</user_input>`))
export const assistant = (...content: unknown[]) => ({ ...message('assistant', content), metrics: METRICS })
export const result = (id: string, content: unknown = 'ok', fields: object = {}) =>
  user({ type: 'tool_result', tool_use_id: id, content, ...fields })
export const exchange = (words: string) => [prompt(words), assistant(text(`Answer to ${words}`))]

type NewSession = { messages?: unknown[]; row?: Record<string, string | number | null>; artifact?: object }

/** Writes a data folder in Cline's format, for the cases and sizes that real Cline cannot be made to write. */
export function createClineStore(root: string, cwd: string) {
  const database = join(root, 'db', 'sessions.db')
  mkdirSync(dirname(database), { recursive: true })
  const db = new Database(database)
  db.exec(`PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF; ${SCHEMA}`)
  const artifactOf = (id: string) => join(root, 'sessions', id, `${id}.messages.json`)

  const write = (id: string, messages: unknown[], fields: object = {}) => {
    const artifact = { version: 1, sessionId: id, origin: { source: 'cli', sessionId: id }, messages, ...fields }
    mkdirSync(dirname(artifactOf(id)), { recursive: true })
    writeFileSync(artifactOf(id), JSON.stringify(artifact, null, 2))
  }
  const add = (id: string, { messages = exchange(id), row, artifact }: NewSession = {}) => {
    write(id, messages, artifact)
    clock += 1000
    const at = new Date(clock).toISOString()
    const times = { started_at: at, ended_at: at, updated_at: at }
    const columns = { session_id: id, cwd, workspace_root: cwd, messages_path: artifactOf(id), ...times, ...row }
    const marks = Object.keys(columns).map(() => '?')
    db.run(`INSERT OR REPLACE INTO sessions (${Object.keys(columns)}) VALUES (${marks})`, ...Object.values(columns))
  }
  return { root, database, db, artifactOf, write, add }
}

/** The bytes and modification time of everything under a folder. */
export function fingerprint(root: string) {
  return readdirSync(root, { recursive: true, encoding: 'utf8' })
    .sort()
    .map((name) => {
      const stats = lstatSync(join(root, name))
      const bytes = stats.isFile() ? readFileSync(join(root, name)) : ''
      return `${name} ${stats.mtimeMs} ${createHash('sha256').update(bytes).digest('hex')}`
    })
}
