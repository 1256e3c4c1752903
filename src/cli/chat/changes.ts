import type { ChangedFile } from '../../protocol/changes.js'
import type { FileDiff } from '../../protocol/events.js'
import { count } from '../../protocol/wording.js'
import { EXPAND_HINT } from './command-output.js'
import { bad, block, bold, clip, dim, good, type Paint, plain } from './text.js'

const SHOWN_FILES = 10
const DIFF_COLOURS: Record<string, Paint> = { '+': good, '-': bad, '@': dim, '\\': dim }

export function patchLines(patch: string): string[] {
  return patch.replace(/\r?\n$/, '').split(/\r?\n/)
}

/** With a `limit`, each file shows that many lines, cut to the width. Without one, nothing is left out. */
export function renderDiffs(diffs: FileDiff[], columns: number, limit?: number): string[] {
  return diffs.flatMap(({ path, patch }) => {
    const lines = patchLines(patch)
    const shown = lines.slice(0, limit).flatMap((line) => {
      const style = DIFF_COLOURS[line.charAt(0)] ?? plain
      return limit ? `  ${style(clip(line, columns - 2))}` : block(line, columns, style)
    })
    const left = lines.length - (limit ?? lines.length)
    return [
      ...(diffs.length > 1 ? block(path, columns, bold) : []),
      ...shown,
      ...(left > 0 ? block(`… ${count(left, 'more line')} · ${EXPAND_HINT}`, columns, dim) : []),
    ]
  })
}

export function renderChangedFile({ path, status, added, removed }: ChangedFile, columns: number): string {
  const parts: [Paint, string][] = [
    [good, added ? ` +${added}` : ''],
    [bad, removed ? ` −${removed}` : ''],
    [dim, status === 'modified' ? '' : ` (${status})`],
  ]
  const room = columns - 2 - parts.reduce((length, [, text]) => length + text.length, 0)
  return `  ${clip(path, Math.max(room, 8))}${parts.map(([style, text]) => text && style(text)).join('')}`
}

/** What ends a turn that changed files. */
export function renderChanges(
  { turn, files, more = 0 }: { turn: number; files: ChangedFile[]; more?: number },
  columns: number,
): string[] {
  const left = files.length + more - SHOWN_FILES
  return [
    '',
    ...block(`Turn ${turn} changed ${count(files.length + more, 'file')} · /diff · /undo`, columns, dim, dim('± ')),
    ...files.slice(0, SHOWN_FILES).map((file) => renderChangedFile(file, columns)),
    ...(left > 0 ? [dim(`  and ${left} more`)] : []),
  ]
}
