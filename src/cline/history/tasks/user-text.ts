import type { Block } from '../messages.js'
import { TOOL_NAMES } from './tools.js'

/** What the extension adds to every request, and no person wrote or reads. */
const BOILERPLATE =
  /^\s*(<environment_details>|<hook_context |# (task_progress|TODO LIST|Todo List)|The user has provided feedback on the results\.[^<]*$)/
/** How the extension introduces a person's words. The same tags in a file or in a command's output are only text. */
const LEAD_IN =
  /^\s*(<(task|feedback|answer|user_message|explicit_instructions)\b|The user (provided|has provided|denied this operation and|did not submit)|You seem to be having trouble|Auto-approval limit reached|\[(TASK RESUMPTION|The user has switched)|New (instructions for task|message to respond)|Command is still running in the user's terminal)/
const OPENING = /<(task|feedback|answer|user_message)>/
const RESULT_HEADING = new RegExp(String.raw`^\[(${TOOL_NAMES.join('|')})(?:\]| [^]*?\]) Result:\n?`)
const MENTIONED =
  /^<((?:file|folder|url)_content|git_commit|git_working_state|terminal_output|workspace_diagnostics)(?: \w+="(.*)")?>\n([\s\S]*?)(?:\n<\/\1>|$(?![\s\S]))/gm

export function isBoilerplate(text: string): boolean {
  return !text.trim() || BOILERPLATE.test(text)
}

/** Splits `[read_file for 'a.ts'] Result:` from what follows it. */
export function splitHeading(text: string): { tool?: string; body: string } {
  const [heading = '', tool] = RESULT_HEADING.exec(text) ?? []
  return { tool, body: text.slice(heading.length) }
}

/** What a person typed, with the files that they mentioned, and the text that came before it. */
export function personsWords(text: string): { before: string; blocks: Block[] } | undefined {
  const opening = LEAD_IN.test(text) ? OPENING.exec(text) : null
  if (!opening) return undefined
  const [start, closingTag] = [opening.index + opening[0].length, `</${opening[1]}>`]
  // A file that was mentioned follows the words, and may hold the closing tag as well.
  const beforeFile = text.indexOf(`${closingTag}\n\n<`, start)
  const end = beforeFile === -1 ? text.lastIndexOf(closingTag) : beforeFile
  if (end < start) return undefined
  const words: Block = { type: 'text', text: text.slice(start, end).trim() }
  return { before: text.slice(0, opening.index), blocks: [words, ...filesIn(text.slice(end))] }
}

export function filesIn(text: string): Block[] {
  return [...text.matchAll(MENTIONED)].map(([, tag = '', path, content = '']) => ({
    type: 'file',
    path: path ?? tag,
    content,
  }))
}
