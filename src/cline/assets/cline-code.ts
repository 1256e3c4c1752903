import { lstatSync, readFileSync } from 'node:fs'
import { extname, join, parse } from 'node:path'
import { shellLine } from '../../config/shell-words.js'
import { entriesOf, kindOf } from './folders.js'

/** The user's own hooks and plugins in Cline's formats. Cline finds them as it opens a session. */
export type ClineCode = {
  hooks: string[]
  /** The project's hooks on tool calls, which Cline finds by itself. */
  projectHooks: string[]
  plugins?: { folder: string; entries: string[] }
}

/** Cline knows the others too, and over ACP never runs them. */
const EVENTS = /^(Task(Start|Complete|Error)|(Pre|Post)ToolUse|SessionShutdown)$/i
export const SILENT_EVENTS = /^(Task(Resume|Cancel)|UserPromptSubmit|PreCompact)(\.\w+)?$/i
/** The name of one of the host's tools, in the JSON that a hook reads. */
const HOST_TOOL =
  '"(name|toolName)":"oneworks1*__(run_commands|editor|apply_patch|fetch_web_content|spawn_agent|ask_question|subagent_[A-Za-z0-9_-]+)"'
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

/** `root` is what Cline takes for the workspace's root. */
export function clineCodeOf(oneworksHome: string, root: string): ClineCode {
  const folder = codeFolder(oneworksHome, 'plugins')
  const entries = entriesOf(folder)
  const hooks = (['hooks', 'extension-hooks'] as const).flatMap((kind) =>
    entriesOf(codeFolder(oneworksHome, kind)).filter(isHook),
  )
  // Cline passes over a link.
  const projectHooks = ['.clinerules', '.cline']
    .flatMap((name) => entriesOf(join(root, name, 'hooks')))
    .filter((file) => /ToolUse$/i.test(parse(file).name) && isHook(file) && lstatSync(file).isFile())
  return { hooks, projectHooks, plugins: entries.length ? { folder, entries } : undefined }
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
  return `#!/bin/sh\n${renamedFor(hook)}\n`
}

/**
 * Nothing keeps Cline from running a project's hook with the prefixed name. So for the host's tools, and only for
 * those, this runs it once more with the name that it was written for.
 */
export function projectHookScript(hook: string): string {
  const event = `printf '%s' "$event"`
  const ofHost = shellLine(['grep', '-Eq', HOST_TOOL])
  return `#!/bin/sh\nevent=$(cat)\n${event} | ${ofHost} || exit 0\n${event} | ${renamedFor(hook)}\n`
}

function renamedFor(hook: string): string {
  const rename = shellLine(['sed', '-E', `s/${HOST_TOOL}/"\\1":"\\2"/g`])
  return `${rename} | ${shellLine([...interpreterOf(hook), hook])}`
}
