import { isBinary, unicodeReading } from './encodings.js'
import { clipped } from './failure.js'
import { unixLines } from './input.js'
import type { Splice } from './splice.js'

// A hunk whose place in the file is unknown has a bare `@@` for its header.

const CONTEXT_LINES = 3
/** How much is shown of the unchanged part of a very long line, on each side of a change. */
const CONTEXT_CHARS = 2000
const MAX_REMOVAL_CHARS = 256 * 1024
const NO_NEWLINE = '\\ No newline at end of file'

export function placedDiff(lines: string[], splices: Splice[]): string {
  const groups: Splice[][] = []
  for (const splice of splices) {
    const last = groups.at(-1)?.at(-1)
    if (last && splice.at - last.at - last.remove <= 2 * CONTEXT_LINES) groups.at(-1)?.push(splice)
    else groups.push([splice])
  }
  let shift = 0
  const hunks = groups.map((group) => {
    const start = Math.max(0, (group[0] as Splice).at - CONTEXT_LINES)
    const rows: string[][] = []
    let index = start
    const keepUntil = (end: number): void => {
      rows.push(lines.slice(index, end).map((line) => ` ${clipped(line, CONTEXT_CHARS)}`))
    }
    for (const { at, remove, insert } of group) {
      keepUntil(at)
      const [old, fresh] = shortened(lines.slice(at, at + remove), insert)
      rows.push(signed('-', old), signed('+', fresh))
      index = at + remove
    }
    keepUntil(index + CONTEXT_LINES)
    const body = index + CONTEXT_LINES >= lines.length ? withFileEnd(rows.flat()) : rows.flat()
    const [before, after] = ['+', '-'].map(
      (other) => body.filter((row) => row[0] !== other && row !== NO_NEWLINE).length,
    ) as [number, number]
    const header = `@@ -${range(start, before)} +${range(start + shift, after)} @@`
    shift += after - before
    return `${header}\n${body.join('\n')}`
  })
  return hunks.join('\n')
}

/** On each side, the last row is what follows the final newline: nothing, or a line that lacks its ending. */
function withFileEnd(rows: string[]): string[] {
  const [lastOld, lastNew] = ['+', '-'].map((other) => rows.findLastIndex((row) => row[0] !== other))
  const last = (row: string): string[] => (row.length > 1 ? [row, NO_NEWLINE] : [])
  return rows.flatMap((row, index) => {
    if (index !== lastOld && index !== lastNew) return [row]
    if (row[0] !== ' ' || lastOld === lastNew) return last(row)
    const [old, fresh] = [`-${row.slice(1)}`, `+${row.slice(1)}`]
    return index === lastOld ? [...last(old), fresh] : [old, ...last(fresh)]
  })
}

/** A change within a minified file's one line would otherwise show the whole file twice. */
function shortened(old: string[], fresh: string[]): [string[], string[]] {
  if (!old.some((line) => line.length > 4 * CONTEXT_CHARS)) return [old, fresh]
  const [a, b] = [old.join('\n'), fresh.join('\n')]
  const step = CONTEXT_CHARS / 2
  const most = Math.min(a.length, b.length) - step
  let [head, tail] = [0, 0]
  while (head < most && a.slice(head, head + step) === b.slice(head, head + step)) head += step
  const block = (text: string): string => text.slice(text.length - tail - step, text.length - tail)
  while (head + tail < most && block(a) === block(b)) tail += step
  const [from, to] = [Math.max(0, head - step), Math.max(0, tail - step)]
  const cut = (text: string): string[] =>
    `${from ? '…' : ''}${text.slice(from, text.length - to)}${to ? '…' : ''}`.split('\n')
  return from || to ? [cut(a), cut(b)] : [old, fresh]
}

export function creationDiff(text: string): string {
  const rows = signed('+', linesOf(text))
  return [`@@ -0,0 +${range(0, rows.length)} @@`, ...rows].join('\n')
}

/** Shows only the start of a large file, and nothing of a binary one. */
export function removalDiff(bytes: Buffer | undefined): string {
  if (!bytes?.length || isBinary(bytes)) return ''
  const { raw, decode } = unicodeReading(bytes)
  const rows = signed('-', linesOf(decode(raw.slice(0, MAX_REMOVAL_CHARS))))
  const rest = raw.length > MAX_REMOVAL_CHARS ? ['\\ The rest of the file is removed too'] : []
  return [`@@ -${range(0, rows.length)} +0,0 @@`, ...rows, ...rest].join('\n')
}

export function unplacedDiff(removed: string, added: string): string {
  return ['@@', ...signed('-', linesOf(removed)), ...signed('+', linesOf(added))].join('\n')
}

export const withoutLineNumbers = (patch: string): string => patch.replace(/(?<=^|\n)@@ [^\n]*/g, '@@')

const range = (start: number, count: number): string => `${count ? start + 1 : start},${count}`
const signed = (sign: string, lines: string[]): string[] => lines.map((line) => sign + line)
const linesOf = (text: string): string[] => (text ? unixLines(text).replace(/\n$/, '').split('\n') : [])
