import { readFileSync } from 'node:fs'
import { extname, join, parse } from 'node:path'
import { shellLine } from '../../config/shell-words.js'
import { entriesOf, kindOf } from './folders.js'

/** The user's own hooks and plugins in Cline's formats. Cline finds them as it opens a session. */
export type ClineCode = { hooks: string[]; plugins?: { folder: string; entries: string[] } }

/** Cline knows the others too, and over ACP never runs them. */
const EVENTS = /^(Task(Start|Complete|Error)|(Pre|Post)ToolUse|SessionShutdown)$/i
export const SILENT_EVENTS = /^(Task(Resume|Cancel)|UserPromptSubmit|PreCompact)(\.\w+)?$/i
/** For a hook with no `#!` line, as Cline chooses them. */
const INTERPRETERS: [RegExp, string[]][] = [
  [/^(\.(ba|z)?sh)?$/i, ['bash']],
  [/^\.[cm]?js$/i, ['node']],
  [/^\.[cm]?ts$/i, ['bun', 'run']],
  [/^\.py$/i, ['python3']],
  [/^\.ps1$/i, ['pwsh', '-File']],
]

export function codeFolder(oneworksHome: string, kind: 'hooks' | 'extension-hooks' | 'plugins'): string {
  return join(oneworksHome, 'cline', kind)
}

export function clineCodeOf(oneworksHome: string): ClineCode {
  const folder = codeFolder(oneworksHome, 'plugins')
  const entries = entriesOf(folder)
  const hooks = (['hooks', 'extension-hooks'] as const).flatMap((kind) =>
    entriesOf(codeFolder(oneworksHome, kind)).filter(isHook),
  )
  return { hooks, plugins: entries.length ? { folder, entries } : undefined }
}

export function isHook(file: string): boolean {
  const { name, ext } = parse(file)
  return EVENTS.test(name) && INTERPRETERS.some(([pattern]) => pattern.test(ext)) && kindOf(file) === 'file'
}

export function interpreterOf(hook: string): string[] {
  const named = /^#![ \t]*(?:\S*\/env[ \t]+(?:-S[ \t]+)?)?(\S.*)/.exec(readFileSync(hook, 'utf8'))?.[1]
  return named?.trim().split(/\s+/) ?? INTERPRETERS.find(([pattern]) => pattern.test(extname(hook)))?.[1] ?? []
}

/** Cline finds a hook by its event's name. Further ones for that event differ in their extension. */
export function hookNames(hooks: string[]): string[] {
  const events = hooks.map((hook) => parse(hook).name.toLowerCase())
  const extensions = ['', '.sh', '.bash', '.zsh', '.js', '.mjs', '.cjs', '.ts', '.mts', '.cts', '.py', '.ps1']
  return events.map(
    (event, index) => event + extensions[events.slice(0, index).filter((each) => each === event).length],
  )
}

/**
 * What Cline runs in place of a hook. The tools that the host performs reach Cline under a prefix, which this takes off
 * again: a hook that guards `run_commands` would otherwise let every command pass.
 */
export function hookScript(hook: string): string {
  const tools = 'run_commands|editor|apply_patch|spawn_agent|ask_question'
  const rename = `s/"(name|toolName)":"[A-Za-z0-9_-]+__(${tools})"/"\\1":"\\2"/g`
  return `#!/bin/sh\n${shellLine(['sed', '-E', rename])} | ${shellLine([...interpreterOf(hook), hook])}\n`
}
