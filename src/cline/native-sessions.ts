import { randomBytes } from 'node:crypto'
import { copyFileSync, existsSync, readdirSync, readFileSync, renameSync, statSync } from 'node:fs'
import { readFile, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { attempt } from '../platform/attempt.js'
import { digest } from '../platform/digest.js'
import { ifExists, makePrivateFolder, readJson, remove, writeAtomically } from '../platform/files.js'
import { encodeJson, parseJson } from '../platform/json.js'
import type { Layout } from '../platform/paths.js'
import { systemCode } from '../protocol/errors.js'
import type { Usage } from '../protocol/values.js'
import { type Message, usageOf } from './history/messages.js'

/** A message as Cline stores it. Fields that we do not know are carried along. */
export type NativeMessage = Pick<Message, 'id' | 'role' | 'ts' | 'metrics' | 'metadata'> & { content: unknown[] }

type Artifact = { messages?: NativeMessage[] } | null
/** Is called once the messages are on disk. It calls `put`, at once, to make them the session's, or leaves things as they are. */
export type Commit = (put: () => void) => void

/** Up to this, reading a file takes less than handing it to another thread. */
const SMALL_BYTES = 1024 * 1024

/** Cline's own memory of one project's sessions, which it reads at `session/load`. */
export class NativeSessions {
  constructor(readonly folder: string) {}

  static of(layout: Layout, project: string): NativeSessions {
    return new NativeSessions(join(layout.projects, digest(project, 16), 'sessions'))
  }

  static newId(): string {
    return `${Date.now()}_${randomBytes(4).toString('hex')}_cli`
  }

  /** Empty when the session is missing or unreadable; Cline could not load it either. */
  messages(id: string): Promise<NativeMessage[]> {
    return messagesIn(this.#path(id, '.messages.json'))
  }

  /** Exact usage since a moment, that of sub-agents included. */
  async usageSince(id: string, since: number): Promise<Usage | null> {
    return usageAfter(since, await Promise.all(this.#writtenSince(id, since).map(messagesIn)))
  }

  /** The same for a turn whose server died. It holds the thread, which nothing waits for while a server starts. */
  usageLeftSince(id: string, since: number): Usage | null {
    const read = (path: string): NativeMessage[] => attempt(() => readJson<Artifact>(path))?.messages ?? []
    return usageAfter(since, this.#writtenSince(id, since).map(read))
  }

  /** Makes `messages` the session's whole memory. No process may have the session loaded. */
  async seed(id: string, cwd: string, messages: unknown[], commit: Commit = (put) => put()): Promise<void> {
    const artifact = { version: 1, updated_at: new Date().toISOString(), agent: 'lead', sessionId: id, messages }
    const path = this.#path(id, '.messages.json')
    const draft = `${path}.${randomBytes(4).toString('hex')}.tmp`
    const pieces = await encodeJson(artifact)
    makePrivateFolder(join(this.folder, id))
    try {
      await writeFile(draft, pieces, { mode: 0o600 })
      commit(() => {
        renameSync(draft, path)
        this.#describe(id, cwd)
      })
    } finally {
      remove(draft)
    }
  }

  /** No process may have the session loaded. */
  copyTo(other: NativeSessions, id: string, cwd: string): void {
    if (!NativeSessions.isUsableId(id) || !existsSync(this.#path(id, '.messages.json'))) return
    other.#describe(id, cwd)
    copyFileSync(this.#path(id, '.messages.json'), other.#path(id, '.messages.json'))
  }

  remove(id: string): void {
    for (const folder of this.#folders(id)) remove(folder)
  }

  /** Whether an id can name a folder of its own here. An agent or an imported store could give any. */
  static isUsableId(id: string): boolean {
    return /^\w[\w.-]{0,199}$/.test(id)
  }

  #describe(id: string, cwd: string): void {
    const now = new Date().toISOString()
    const manifest = {
      ...{ version: 1, session_id: id, source: 'cli', pid: 0, started_at: now, status: 'idle', interactive: true },
      ...{ provider: 'unknown', model: 'unknown', cwd, workspace_root: cwd },
      ...{ enable_tools: true, enable_spawn: true, enable_teams: false },
      // Cline writes new turns to this path, so it must name our copy.
      messages_path: this.#path(id, '.messages.json'),
    }
    writeAtomically(this.#path(id, '.json'), JSON.stringify(manifest))
  }

  #writtenSince(id: string, since: number): string[] {
    const artifacts = this.#folders(id).flatMap((folder) =>
      (ifExists(() => readdirSync(folder)) ?? [])
        .filter((name) => name.endsWith('.messages.json'))
        .map((name) => join(folder, name)),
    )
    // File times are coarser than the clock.
    return artifacts.filter((path) => (ifExists(() => statSync(path).mtimeMs) ?? 0) > since - 2000)
  }

  #path(id: string, suffix: string): string {
    return join(this.folder, id, id + suffix)
  }

  /** When Cline's random id happens to hold `__`, it puts the sub-agents in a folder named for what comes before. */
  #folders(id: string): string[] {
    if (!NativeSessions.isUsableId(id)) return []
    const stem = /^(\d+_.*?)__[\w-]{0,8}$/.exec(id)?.[1]
    return [id, ...(stem ? [stem] : [])].map((name) => join(this.folder, name))
  }
}

async function messagesIn(path: string): Promise<NativeMessage[]> {
  try {
    const bytes = statSync(path).size > SMALL_BYTES ? await readFile(path) : readFileSync(path)
    return ((await parseJson(bytes)) as Artifact)?.messages ?? []
  } catch (error) {
    // A Cline that was killed while it wrote leaves half a file.
    if (error instanceof SyntaxError || /^(ENOENT|ENOTDIR)$/.test(systemCode(error) ?? '')) return []
    throw error
  }
}

function usageAfter(time: number, artifacts: NativeMessage[][]): Usage | null {
  return usageOf(artifacts.flat().filter((message) => (message.ts ?? 0) > time))
}
