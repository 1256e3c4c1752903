import type { PermissionMode, RuleLists } from '../protocol/modes.js'

export type PolicyContext = {
  mode: PermissionMode
  rules: RuleLists
  cwd: string
  project: string
  userHome: string
  /** The isolated home: what `~` means in the agent's commands. */
  agentHome: string
  oneworksHome: string
  pluginFiles: string[]
  /** Whether nothing could refuse a call, so that a sub-agent may run its tools unasked. */
  subagents: boolean
}

/** All that the policy learns from outside its arguments. */
export type Disk = {
  /** Where an absolute path leads, whether or not it exists. Undefined when that cannot be told. */
  realPath(path: string): string | undefined
  /** The guarded files that a search would quote. `complete` is false when the folder was too large to check. */
  searchHits(search: Search): { files: string[]; complete: boolean }
}

export type Search = { folder: string; queries: string[]; skip: RegExp; guarded(file: string): boolean }

/** A word of a command. `value` is undefined when only the running shell knows it. */
export type Word = { text: string; value: string | undefined }

/** An absolute path as it was written, and where it leads. */
export type Place = { written: string; real: string }

/**
 * One thing that a call does. An undefined place, host or name could be any.
 * An `implied` act, such as the command inside `sudo`, needs no permission of its own, but a rule can stop it.
 */
export type Act = { label: string; implied?: boolean } & (
  | { on: 'execute'; words: Word[] }
  /** Shell syntax that can change what an allowed command does, such as an assignment. */
  | { on: 'syntax' }
  | { on: 'unreadable' }
  | { on: 'read' | 'edit'; place: Place | undefined }
  | { on: 'fetch'; host: string | undefined }
  | { on: 'skill'; name: string | undefined }
  | { on: 'search' | 'think' | 'other' }
)

export const UNKNOWN_WORD: Word = { text: '', value: undefined }
