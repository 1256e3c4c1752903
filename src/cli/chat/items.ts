import { sep } from 'node:path'
import { visibleWidth } from '@earendil-works/pi-tui'
import type { Item, ToolItem } from '../../protocol/transcript.js'
import { count, TOOL_VERBS } from '../../protocol/wording.js'
import { patchLines, renderChanges, renderDiffs } from './changes.js'
import { EXPAND_HINT, outputIsCut, renderOutput, renderOutputEnd } from './command-output.js'
import { accent, bad, block, bold, clip, dim, good, type Paint, warning } from './text.js'

/** Paths inside `cwd` are shown relative to it. */
export type Page = { columns: number; cwd: string }

export const OUTPUT_LINES = 6
const DIFF_LINES = 40
const PROMPT_LINES = 40
/** More than the lines that show of a running command can hold. */
const LIVE_CHARACTERS = 8000
const VERBS: typeof TOOL_VERBS = { ...TOOL_VERBS, execute: 'Run' }
const NAMED_VERBS: Record<string, string> = { spawn_agent: 'Delegate', ask_question: 'Ask' }
const MARKS: Record<ToolItem['status'], [Paint, string]> = {
  pending: [dim, '○'],
  running: [accent, '●'],
  completed: [good, '✓'],
  failed: [bad, '✗'],
  rejected: [warning, '⊘'],
  interrupted: [warning, '■'],
}
const LEVELS = { info: [dim, '· '], warning: [warning, '! '], error: [bad, '✗ '] } as const

export function renderPrompt({ text, attachments = [] }: Item & { kind: 'user' }, columns: number): string[] {
  const files = attachments.flatMap(({ name }) => block(`+ ${name}`, columns, dim))
  const lines = block(text.slice(0, PROMPT_LINES * columns), columns, bold, accent('› '))
  const cut = promptIsCut(text, columns)
    ? block(`… ${count(text.length, 'character')} · ${EXPAND_HINT}`, columns, dim)
    : []
  return ['', ...lines.slice(0, PROMPT_LINES), ...cut, ...files]
}

export function renderNotice(
  notice: Pick<Item & { kind: 'notice' }, 'level' | 'text' | 'changes'>,
  columns: number,
): string[] {
  if (notice.changes) return renderChanges(notice.changes, columns)
  const [style, marker] = LEVELS[notice.level]
  return ['', ...block(notice.text, columns, style, style(marker))]
}

/** One line, whose text is the end of the thought while it grows and its start afterwards. */
export function renderReasoning({ text }: Item, columns: number, growing: boolean): string[] {
  const trimmed = text.trimEnd()
  const shown = growing ? trimmed.slice(trimmed.lastIndexOf('\n') + 1).slice(12 - columns) : trimmed.trimStart()
  return ['', dim(`  Thinking: ${clip(shown, columns - 12)}`)]
}

/** A call that has not ended: its line, and the latest `lines` of what it prints. */
export function renderOpenTool(tool: ToolItem, page: Page, lines: number): string[] {
  // A cut in the middle of a line could leave half of a colour code.
  const start = tool.text.length > LIVE_CHARACTERS ? tool.text.indexOf('\n', tool.text.length - LIVE_CHARACTERS) + 1 : 0
  const output = renderOutputEnd(tool.text.slice(start), page.columns, lines)
  return [...renderHeading(tool, page), ...output.slice(-lines)]
}

/** A finished call: its line, then what it changed, the end of its output, or why it did not work. */
export function renderTool(tool: ToolItem, page: Page, outputLines = OUTPUT_LINES): string[] {
  const heading = renderHeading(tool, page)
  if (tool.status === 'completed' && tool.diffs?.length) {
    return [...heading, ...renderDiffs(relativeDiffs(tool, page), page.columns, DIFF_LINES)]
  }
  return [...heading, ...renderOutputEnd(shownOutput(tool), page.columns, outputLines)]
}

/** Whether the transcript shows less of an item than `renderWhole` would. */
export function isShortened(item: Item, { columns }: Page): boolean {
  if (item.kind === 'user') return promptIsCut(item.text, columns)
  if (item.kind === 'reasoning') return item.text.length > columns - 12
  if (item.kind !== 'tool') return false
  const lines = item.diffs?.map(({ patch }) => patchLines(patch)) ?? []
  return (
    lines.some((patch) => patch.length > DIFF_LINES || patch.some((line) => line.length > columns - 2)) ||
    (item.toolKind === 'execute' && item.subjects.join('; ').length > columns - 6) ||
    outputIsCut(shownOutput(item), columns, OUTPUT_LINES)
  )
}

export function renderWhole(item: Item, page: Page): string[] {
  const { columns } = page
  if (item.kind === 'user') return ['', ...block(item.text, columns, bold, accent('› '))]
  if (item.kind !== 'tool') return ['', ...block(`Thinking: ${item.text.trim()}`, columns, dim)]
  return [
    '',
    ...renderHeading(item, page, true),
    ...renderDiffs(relativeDiffs(item, page), columns),
    ...renderOutput(shownOutput(item), columns),
  ]
}

export function relativePath(path: string, { cwd }: Page): string {
  return path.startsWith(cwd + sep) ? path.slice(cwd.length + 1) : path
}

function renderHeading(tool: ToolItem, page: Page, whole = false): string[] {
  const { columns } = page
  const [style, mark] = MARKS[tool.status]
  const verb = clip(VERBS[tool.toolKind] ?? NAMED_VERBS[tool.name] ?? tool.name, Math.floor(columns / 2))
  const start = `${style(mark)} ${bold(verb)} `
  const subject =
    tool.toolKind === 'execute'
      ? tool.subjects.join('; ')
      : tool.subjects.map((path) => relativePath(path, page)).join(', ')
  const agents = (tool.agents ?? []).flatMap(({ name, childId }) =>
    block(`${clip(name, 40)} · oneworks show ${childId}`, columns, dim, dim('  ↳ ')),
  )
  const lines = whole
    ? block(subject, columns, undefined, start)
    : [start + clip(subject, columns - visibleWidth(start))]
  return [...lines, ...agents]
}

/** What a read or a search found is the model's business, and a diff says what an edit did. */
function shownOutput({ status, toolKind, text, reason, diffs }: ToolItem): string {
  if (status === 'rejected') return reason ?? text
  return status === 'completed' && (diffs?.length || /^(read|search|fetch|edit)$/.test(toolKind)) ? '' : text
}

function relativeDiffs({ diffs = [] }: ToolItem, page: Page): NonNullable<ToolItem['diffs']> {
  return diffs.map(({ path, patch }) => ({ path: relativePath(path, page), patch }))
}

function promptIsCut(text: string, columns: number): boolean {
  return text.length > PROMPT_LINES * columns || block(text, columns).length > PROMPT_LINES
}
