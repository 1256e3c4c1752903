import type { Effort, PermissionMode, RuleLists } from '../protocol/modes.js'
import type { ProviderName } from './providers.js'

export const SIGN_IN_METHODS = ['cline', 'cline-pass', 'openai-codex'] as const
export type AuthMethodId = (typeof SIGN_IN_METHODS)[number] | 'none'

export type CliSettings = {
  source: 'managed' | 'system' | 'path'
  /** Omitted: the pinned version. */
  version?: string
  /** Absolute. */
  path?: string
  autoInstall: boolean
  prepareOnInstall: boolean
  npmPath?: string
}

/** Values may hold `${VAR}`, unexpanded. `folder` is where the server runs. */
export type McpServer = (
  | { type: 'stdio'; command: string; args: string[]; env: Record<string, string>; folder: string }
  | RemoteMcpServer
) & {
  /** How long a call may go without an answer or a report of progress. */
  timeoutSeconds?: number
}

export type RemoteMcpServer = {
  type: 'http' | 'sse'
  url: string
  headers: Record<string, string>
  /** For an OAuth server that does not register clients by itself, or to ask for particular rights. */
  signIn?: { clientId?: string; clientSecret?: string; scope?: string; port?: number }
}

/** `id` is a path or a package name, resolved from `folder`, the folder of the file that declared it. */
export type Plugin = { id: string; folder: string; options?: unknown }

/** The config layers of one project, merged and validated, with defaults filled in. It holds no secret. */
export type Settings = {
  /** The root of the files, in this checkout. */
  project: string
  cli: CliSettings
  provider?: ProviderName
  /** Names of variables. Omitted in the files: none. */
  credentialEnv: string[]
  baseUrl?: string
  model?: string
  authMethod?: AuthMethodId
  authTimeoutMs?: number
  effort?: Effort
  /** In tokens. Omitted: the model's own. */
  contextWindow?: number
  sandbox: { enabled: boolean }
  /** `setup` is a shell line that prepares a new worktree. */
  worktree: { setup?: string }
  telemetry: 'off' | 'inherit'
  passEnv: string[]
  permissions: RuleLists & { defaultMode: PermissionMode }
  mcpServers: Record<string, McpServer>
  plugins: Plugin[]
  nativeHistoryImport: { maxFileSizeBytes: number }
  sessions: {
    /** Model requests in one turn. */
    maxRequests: number
    /** Live Cline processes; further turns wait. */
    maxLive: number
    /** An idle Cline process, or a spare, closes after this long. */
    idleSeconds: number
    /** A turn in which Cline says nothing for this long is ended. */
    silenceSeconds: number
    /** How long a command is waited for before it becomes a job, unless the model says otherwise. */
    commandWaitSeconds: number
    /** Keep a Cline process ready for the next session. */
    spare: boolean
  }
}
