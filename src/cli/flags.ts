import type { EffortChoice, PermissionMode } from '../protocol/modes.js'

/** The flags of `oneworks [prompt]`. */
export type RunFlags = {
  print?: true
  outputFormat: OutputFormat
  inputFormat: 'text' | 'stream-json'
  resume?: string | true
  fork?: string | true
  here?: true
  name?: string
  background?: true
  permissionMode?: PermissionMode
  yolo?: true
  model?: string
  effort?: EffortChoice
  systemPrompt?: string
  attach?: string[]
  adapter?: string
  includeSkill?: string[]
  excludeSkill?: string[]
  includeMcpServer?: string[]
  excludeMcpServer?: string[]
  maxRequests?: number
  timeout?: number
  worktree?: true
  cwd?: string
  addDir?: string[]
  allow?: string[]
  deny?: string[]
}

export type OutputFormat = 'text' | 'json' | 'stream-json'
export type ModeFlags = Pick<RunFlags, 'permissionMode' | 'yolo'>
export type JsonFlag = { json?: true }
export type ScopeFlags = JsonFlag & { allProjects?: true; limit?: number }
export type HistoryFlags = ScopeFlags & { source?: string; all?: true }
export type ConfigFlags = JsonFlag & { source?: 'global' | 'project' | 'user' }
export type ShowFlags = { format: 'text' | 'markdown' | 'html' | 'json' }
