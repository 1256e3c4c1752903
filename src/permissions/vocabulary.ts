import type { Env } from '../protocol/api.js'
import type { PermissionMode, RuleLists } from '../protocol/modes.js'
import type { Rights } from './rights.js'

export type PolicyContext = {
  mode: PermissionMode
  rules: RuleLists
  cwd: string
  /** The project's root in this checkout. */
  project: string
  addDirs: string[]
  /** What `~` means, in rules and in commands. */
  userHome: string
  /** The isolated `$HOME` of the session's commands. */
  agentHome: string
  oneworksHome: string
  pluginFiles: string[]
  /** Folders of the user's own skills, free to read. `$ONEWORKS_HOME/skills` always is. */
  skillFolders?: string[]
  /** Whether the sandbox is enabled, and proven on this machine. */
  sandbox: boolean
  /** The environment that Cline runs in, which decides how it searches. By default, this process's. */
  env?: Env
  /** Whether the session created this file or folder. The path is absolute and real. */
  madeBySession(path: string): boolean
}

export type Decision = {
  action: 'allow' | 'ask' | 'deny'
  reason: string
  /** The narrowest rules that settle this call from now on. Empty when no rule could. */
  remember: string[]
  /** Wider rules that would settle it too, to offer in place of `remember`. */
  suggested: string[]
  /** Of `acceptEdits` and `auto`, the modes in which it would not ask. */
  modes: PermissionMode[]
  /** It asks because of what it would read, so an edit may not be tried out before the question. */
  guardedRead: boolean
  /** What an allowed command runs with. Null: no sandbox. */
  rights: Rights | null
  /** What a command runs with once a person has said yes. */
  approvedRights: Rights | null
}

/** A word of a command. `value` is undefined when only the running shell knows it; `glob` is then its pattern, if any. */
export type Word = { text: string; value: string | undefined; glob?: string }

/** An absolute path as it was written, and where it leads. */
export type Place = { written: string; real: string }

export type Command = {
  on: 'execute'
  words: Word[]
  /** Every folder that it may run in; undefined stands for any. */
  folders: (string | undefined)[]
  /** Whether the line gives it its input: a pipe, a file or a document. */
  fed: boolean
}

export type FileUse = {
  on: 'read' | 'edit'
  place: Place | undefined
  /** An argument of a command, which may or may not be a file. */
  guessed?: boolean
  /** The command does not open it: it looks at its name, size or dates, or takes it for a pattern. */
  glance?: boolean
  /** A redirection that empties it first. */
  truncates?: boolean
  /** It lies in `$TMPDIR`. */
  temporary?: boolean
}

/**
 * One thing that a call does. An undefined place, host or name could be any.
 * An `implied` act, such as the command inside `sudo`, needs no permission of its own, but a rule can stop it.
 */
export type Act = { label: string; implied?: boolean; line?: Line } & (
  | Command
  | FileUse
  /** Shell syntax that can change what an allowed command does, such as an assignment. */
  | { on: 'syntax' }
  | { on: 'unreadable' }
  | { on: 'fetch'; host: string | undefined }
  | { on: 'skill' | 'think'; name: string | undefined }
  | { on: 'search' | 'other' | 'question' | 'jobs' }
)

/** The shell line that an act is part of: as given, and as it would be typed in the project's root. */
export type Line = { text: string; fromRoot: string }

export const UNKNOWN_WORD: Word = { text: '', value: undefined }

/** How a reason names an act. */
export function quoted({ label }: { label: string }): string {
  return `\`${label.length > 120 ? `${label.slice(0, 119)}…` : label}\``
}
