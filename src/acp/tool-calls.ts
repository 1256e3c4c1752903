import { relative, resolve } from 'node:path'
import type * as acp from '@agentclientprotocol/sdk'
import type { FileDiff, ToolCall } from '../protocol/events.js'
import type { ToolItem } from '../protocol/transcript.js'
import { withoutColours } from '../protocol/view/coloured-text.js'
import { TOOL_VERBS } from '../protocol/wording.js'

/** An update replaces a call's content, so a running command resends this much of its output each time. */
const LIVE_OUTPUT = 8000
const LONGEST_TITLE = 300
const STATUSES: Record<ToolItem['status'], acp.ToolCallStatus> = {
  pending: 'pending',
  running: 'in_progress',
  completed: 'completed',
  failed: 'failed',
  rejected: 'failed',
  interrupted: 'failed',
}

/** A provider may reuse its ids every turn, and ACP wants them unique in a session. */
export function toolCallIdOf({ seq }: ToolItem): string {
  return `call-${seq}`
}

export function describeCall(call: ToolCall, toolCallId: string, cwd: string): acp.ToolCall {
  const { name, kind, subjects, input, diffs = [] } = call
  const paths = kind === 'read' || kind === 'edit' ? subjects.map((path) => resolve(cwd, path)) : []
  const short = (path: string): string => (relative(cwd, path).startsWith('..') ? path : relative(cwd, path))
  const words = (paths.length ? paths.map(short) : subjects).join(kind === 'execute' ? '; ' : ', ')
  const whole = (kind === 'execute' && words) || `${TOOL_VERBS[kind] ?? name} ${words}`.trim()
  const title = whole.length > LONGEST_TITLE ? `${whole.slice(0, LONGEST_TITLE).toWellFormed()}…` : whole
  // A person must see all that they approve, and an editor may show one line of a title.
  const hidden = title !== whole || whole.includes('\n') || subjects.length > 1
  return {
    toolCallId,
    name,
    kind,
    title,
    rawInput: input,
    locations: paths.map((path) => ({ path })),
    content: [
      ...(hidden && !paths.length ? [textContent(fenced(subjects.join('\n')))] : []),
      ...diffs.flatMap((diff) => diffContent(diff, cwd)),
    ],
  }
}

export function describeItem(item: ToolItem, cwd: string): acp.ToolCall {
  const call = describeCall({ ...item, kind: item.toolKind }, toolCallIdOf(item), cwd)
  const { status, text, reason, images = [], agents = [] } = item
  const output = withoutColours(status === 'running' ? text.slice(-LIVE_OUTPUT).toWellFormed() : text).trimEnd()
  const diffSaysAll = status === 'completed' && item.diffs?.length
  const content: acp.ToolCallContent[] = [
    ...(call.content ?? []),
    ...agents.map(({ name, childId }) => textContent(`Sub-agent ${name} is the session ${childId}.`)),
    ...(status === 'rejected' && reason
      ? [textContent(reason)]
      : output && !diffSaysAll
        ? [textContent(fenced(output))]
        : []),
    ...images.map(
      ({ mediaType, data }) => ({ type: 'content', content: { type: 'image', mimeType: mediaType, data } }) as const,
    ),
  ]
  return { ...call, status: STATUSES[status], content }
}

export function textContent(text: string): acp.ToolCallContent {
  return { type: 'content', content: { type: 'text', text } }
}

/** Editors read text as Markdown. No line of the text can close this fence. */
export function fenced(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2)
  const fence = '`'.repeat(longest + 1)
  return `${fence}\n${text}\n${fence}`
}

/** ACP takes the old and the new text. The log holds hunks, so each is shown as a diff of its own. */
export function diffContent({ path, patch }: FileDiff, cwd: string): acp.ToolCallContent[] {
  return patch.split(/\n(?=@@)/).map((hunk) => {
    const [header = '', ...lines] = hunk.split('\n')
    const side = (mark: string): string =>
      lines
        .map((line, index) => {
          const ending = lines[index + 1]?.startsWith('\\') ? '' : '\n'
          return line[0] === mark || line[0] === ' ' ? line.slice(1) + ending : ''
        })
        .join('')
    const oldText = /^@@ -0,0 /.test(header) ? null : side('-')
    return { type: 'diff', path: resolve(cwd, path), oldText, newText: side('+') }
  })
}
