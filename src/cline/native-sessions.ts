import { randomBytes } from 'node:crypto'
import { readdirSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { digest } from '../platform/digest.js'
import { ifExists, readJson, remove, writeAtomically } from '../platform/files.js'
import type { Layout } from '../platform/paths.js'
import type { Usage } from '../protocol/values.js'
import { type Message, usageOf } from './history/messages.js'

/** A message as Cline stores it. Fields that we do not know are carried along. */
export type NativeMessage = Pick<Message, 'id' | 'role' | 'ts' | 'metrics' | 'metadata'> & { content: unknown[] }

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
  messages(id: string): NativeMessage[] {
    return messagesIn(this.#path(id, '.messages.json'))
  }

  /** Exact usage since a moment, that of sub-agents included. */
  usageSince(id: string, since: number): Usage | null {
    const artifacts = this.#folders(id).flatMap((folder) =>
      (ifExists(() => readdirSync(folder)) ?? [])
        .filter((name) => name.endsWith('.messages.json'))
        .map((name) => join(folder, name)),
    )
    // File times are coarser than the clock.
    const recent = artifacts.filter((path) => (ifExists(() => statSync(path).mtimeMs) ?? 0) > since - 2000)
    return usageOf(recent.flatMap(messagesIn).filter((message) => (message.ts ?? 0) > since))
  }

  /** Makes `messages` the session's whole memory. No process may have the session loaded. */
  seed(id: string, cwd: string, messages: unknown[]): void {
    const now = new Date().toISOString()
    const artifact = { version: 1, updated_at: now, agent: 'lead', sessionId: id, messages }
    const manifest = {
      ...{ version: 1, session_id: id, source: 'cli', pid: 0, started_at: now, status: 'idle', interactive: true },
      ...{ provider: 'unknown', model: 'unknown', cwd, workspace_root: cwd },
      ...{ enable_tools: true, enable_spawn: true, enable_teams: false },
      // Cline writes new turns to this path, so it must name our copy.
      messages_path: this.#path(id, '.messages.json'),
    }
    writeAtomically(manifest.messages_path, JSON.stringify(artifact))
    writeAtomically(this.#path(id, '.json'), JSON.stringify(manifest))
  }

  remove(id: string): void {
    for (const folder of this.#folders(id)) remove(folder)
  }

  /** Whether an id can name a folder of its own here. An agent or an imported store could give any. */
  static isUsableId(id: string): boolean {
    return /^\w[\w.-]{0,199}$/.test(id)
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

function messagesIn(path: string): NativeMessage[] {
  try {
    return readJson<{ messages?: NativeMessage[] }>(path)?.messages ?? []
  } catch (error) {
    // A Cline that was killed while it wrote leaves half a file.
    if (error instanceof SyntaxError) return []
    throw error
  }
}
