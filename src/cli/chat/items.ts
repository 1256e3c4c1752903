import { sep } from 'node:path'
import type { FileDiff } from '../../protocol/events.js'
import type { Item, ToolItem } from '../../protocol/transcript.js'
import { accent, bad, block, bold, clip, count, dim, good, type Paint, plain, warning } from './text.js'

const OUTPUT_LINES = 4
const DIFF_LINES = 40
const PROMPT_LINES = 40
const VERBS: Partial<Record<ToolItem['toolKind'], string>> = {
  read: 'Read',
  search: 'Search',
  fetch: 'Fetch',
  edit: 'Edit',
  execute: 'Run',
}
const MARKS: Record<ToolItem['status'], [Paint, string]> = {
  pending: [dim, '○'],
  running: [accent, '●'],
  completed: [good, '✓'],
  failed: [bad, '✗'],
  rejected: [warning, '⊘'],
  interrupted: [warning, '■'],
}
const LEVELS = { info: [dim, '· '], warning: [warning, '! '], error: [bad, '✗ '] } as const
const DIFF_COLOURS: Record<string, Paint> = { '+': good, '-': bad, '@': dim, '\\': dim }

export function renderPrompt(text: string, attachments: { name: string }[], columns: number): string[] {
  const files = attachments.flatMap(({ name }) => block(`+ ${name}`, columns, dim))
  const lines = block(text.slice(0, PROMPT_LINES * columns), columns, bold, accent('› '))
  const cut =
    lines.length > PROMPT_LINES || text.length > PROMPT_LINES * columns
      ? [dim(`  … ${count(text.length, 'character')} in all`)]
      : []
  return ['', ...lines.slice(0, PROMPT_LINES), ...cut, ...files]
}

export function renderNotice(level: keyof typeof LEVELS, text: string, columns: number): string[] {
  const [style, marker] = LEVELS[level]
  return ['', ...block(text, columns, style, style(marker))]
}

/** One line, whose text is the end of the thought while it grows and its start afterwards. */
export function renderReasoning({ text }: Item, columns: number, growing: boolean): string[] {
  const trimmed = text.trimEnd()
  const shown = growing ? trimmed.slice(trimmed.lastIndexOf('\n') + 1).slice(12 - columns) : trimmed.trimStart()
  return ['', dim(`  Thinking: ${clip(shown, columns - 12)}`)]
}

export function renderToolLine(tool: ToolItem, columns: number): string {
  const [style, mark] = MARKS[tool.status]
  const verb = clip(VERBS[tool.toolKind] ?? tool.name, Math.floor(columns / 2))
  const subject = tool.toolKind === 'execute' ? tool.subjects.join('; ') : tool.subjects.map(shortened).join(', ')
  return `${style(mark)} ${bold(verb)} ${clip(subject, columns - verb.length - 3)}`
}

/** A finished call: its line, then what it changed, the end of a command's output, or why it did not work. */
export function renderTool(tool: ToolItem, columns: number): string[] {
  const line = renderToolLine(tool, columns)
  if (tool.status === 'rejected') return [line, ...renderOutput(tool.reason ?? tool.text, columns)]
  if (tool.status === 'completed' && tool.diffs?.length) return [line, ...renderDiffs(tool.diffs, columns, DIFF_LINES)]
  return tool.status !== 'completed' || tool.toolKind === 'execute'
    ? [line, ...renderOutput(tool.text, columns)]
    : [line]
}

export function renderDiffs(diffs: FileDiff[], columns: number, limit = Number.POSITIVE_INFINITY): string[] {
  return diffs.flatMap(({ path, patch }) => {
    const lines = patch.replace(/\r?\n$/, '').split(/\r?\n/)
    const shown = lines.slice(0, limit).flatMap((line) => {
      const style = DIFF_COLOURS[line.charAt(0)] ?? plain
      return limit < Number.POSITIVE_INFINITY ? `  ${style(clip(line, columns - 2))}` : block(line, columns, style)
    })
    return [
      ...(diffs.length > 1 ? block(path, columns, bold) : []),
      ...shown,
      ...(lines.length > limit ? [dim(`  … ${count(lines.length - limit, 'more line')}`)] : []),
    ]
  })
}

function shortened(path: string): string {
  const here = process.cwd() + sep
  return path.startsWith(here) ? path.slice(here.length) : path
}

function renderOutput(output: string, columns: number): string[] {
  const lines = output.split(/\r?\n/).filter((line) => line.trim())
  const skipped = lines.length > OUTPUT_LINES + 1 ? lines.length - OUTPUT_LINES : 0
  const shown = [...(skipped ? [`… ${count(skipped, 'earlier line')}`] : []), ...lines.slice(skipped)]
  return shown.map((line) => dim(`  │ ${clip(line, columns - 4)}`))
}
