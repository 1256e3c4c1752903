import { homedir } from 'node:os'
import { join, resolve } from 'node:path'
import type { Env } from '../protocol/api.js'

export function userHome(env: Env): string {
  return env.HOME || env.USERPROFILE || homedir()
}

/** `$ONEWORKS_HOME`. It holds the global config, skills and rules, and may be shared with One Works. */
export function oneworksHome(env: Env): string {
  return resolve(env.ONEWORKS_HOME || join(userHome(env), '.oneworks'))
}

export type Layout = ReturnType<typeof layoutOf>

/** Where everything of ours lives: one private subfolder of the home. */
export function layoutOf(home: string) {
  const root = join(home, 'oneworks-cline')
  return {
    home,
    root,
    database: join(root, 'sessions.db'),
    lock: join(root, 'owner.lock'),
    log: join(root, 'server.log'),
    /** Managed Cline versions, a folder each. */
    binaries: join(root, 'cli'),
    /** What the gate and `adapter verify` found, by binary. */
    verdicts: join(root, 'verdicts'),
    /** V8's bytecode of our own programs. */
    compiled: join(root, 'compiled'),
    trust: join(root, 'trust'),
    /** Cline's stored login, and the id of the chosen method. */
    login: join(root, 'login'),
    /** Cline's own session data, a folder a project. */
    projects: join(root, 'projects'),
    /** The isolated homes, a folder a session. */
    homes: join(root, 'homes'),
    /** The settings of each live Cline process; nothing here outlives the process. */
    launches: join(root, 'launches'),
    /** What the host keeps beside a session's log, a folder a session: checkpoints, job output, the relay's notes. */
    sessions: join(root, 'sessions'),
    /** The checkouts of `--worktree` sessions. */
    worktrees: join(root, 'worktrees'),
    /** OAuth tokens of MCP servers. */
    mcpAuth: join(root, 'mcp-auth'),
    /** The prompts that each MCP server last offered, for completion. */
    mcpPrompts: join(root, 'mcp-prompts'),
    scratch: join(root, 'tmp'),
  }
}
