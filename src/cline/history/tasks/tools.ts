import type { FileDiff, ToolCall } from '../../../protocol/events.js'
import { previewEdit } from '../../../tools/edits/index.js'
import type { CallBlock } from '../tool-pairs.js'

/** The extension's tools: the kind of each, and the parameter that names what it acts on. */
const TOOLS = new Map<string, [kind: ToolCall['kind'], subject?: string]>([
  ['execute_command', ['execute', 'command']],
  ['read_file', ['read', 'path']],
  ['list_files', ['read', 'path']],
  ['list_code_definition_names', ['read', 'path']],
  ['search_files', ['search', 'regex']],
  ['write_to_file', ['edit', 'path']],
  ['replace_in_file', ['edit', 'path']],
  ['new_rule', ['edit', 'path']],
  ['web_fetch', ['fetch', 'url']],
  ['browser_action', ['other', 'action']],
  ['use_mcp_tool', ['other', 'tool_name']],
  ['access_mcp_resource', ['other', 'uri']],
  ['use_skill', ['other', 'skill_name']],
  ['use_subagents', ['think', 'prompt_1']],
])
/** The tools through which the model talks to the person, and the parameter that holds its words. */
export const SPEAKING_TOOLS: ReadonlyMap<string, string> = new Map([
  ['attempt_completion', 'result'],
  ['plan_mode_respond', 'response'],
  ['plan_mode_response', 'response'],
  ['act_mode_respond', 'response'],
  ['ask_followup_question', 'question'],
  ['condense', 'context'],
  ['summarize_task', 'context'],
  ['new_task', 'context'],
])
/** These need no description of their own, or share one with the CLI's tool of the same name. */
const OTHER_TOOLS = [
  'apply_patch',
  'web_search',
  'load_mcp_documentation',
  'report_bug',
  'generate_explanation',
  'focus_chain',
]
export const TOOL_NAMES: readonly string[] = [...TOOLS.keys(), ...SPEAKING_TOOLS.keys(), ...OTHER_TOOLS]

const MARKER = /^(?:[-<]{3,} SEARCH>?|={3,}|[+>]{3,} REPLACE>?)\r?$\n?/m

/** Undefined for a tool that is not the extension's. A task that was resumed in the CLI's format still holds these. */
export function describeTaskCall({ id, name, input }: CallBlock): ToolCall | undefined {
  const [kind, subjectName = ''] = TOOLS.get(name) ?? []
  if (!kind) return undefined
  const subject = parameter(input, subjectName) || parameter(input, 'absolutePath')
  const call = { callId: id, name, kind, subjects: subject ? [subject] : [], input: input ?? null }
  return kind === 'edit' && subject ? { ...call, diffs: diffsOf(subject, input) } : call
}

export function parameter(input: unknown, name: string): string {
  const value = (input as Record<string, unknown> | null | undefined)?.[name]
  return typeof value === 'string' ? value : ''
}

function diffsOf(path: string, input: unknown): FileDiff[] {
  const pieces = parameter(input, 'diff').split(MARKER)
  if (pieces.length < 3) return previewEdit('editor', { path, new_text: parameter(input, 'content') })
  const hunks: FileDiff[] = []
  for (let at = 1; at + 1 < pieces.length; at += 3)
    hunks.push(...previewEdit('editor', { path, old_text: pieces[at] || undefined, new_text: pieces[at + 1] }))
  return [{ path, patch: hunks.map(({ patch }) => patch.replace(/\n$/, '')).join('\n') }]
}
