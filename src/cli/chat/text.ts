import { truncateToWidth, visibleWidth, wrapTextWithAnsi } from '@earendil-works/pi-tui'
import { harmless } from '../../platform/terminal-text.js'
import { paint } from '../output.js'

export type Paint = (text: string) => string

export const colour =
  (style: Parameters<typeof paint>[0]): Paint =>
  (text) =>
    paint(style, text, process.stdout)

export const plain: Paint = (text) => text
export const bold = colour('bold')
export const dim = colour('dim')
export const italic = colour('italic')
export const underline = colour('underline')
export const strikethrough = colour('strikethrough')
export const accent = colour('cyan')
export const good = colour('green')
export const warning = colour('yellow')
export const bad = colour('red')
export const COLOURS_ON = bad('.') !== '.'

/** Harmless text in lines of bounded length: measuring a line takes time that grows with the square of its length. */
export function printable(text: string): string {
  return harmless(text)
    .replaceAll('\t', '    ')
    .replace(/^.{2001,}/gm, (line) => line.match(/.{1,2000}(?: |$)|.{2000}/gu)?.join('\n') ?? line)
}

/** All of an untrusted text, wrapped. `marker` starts the first line, and the others line up after it. */
export function block(text: string, columns: number, style: Paint = plain, marker = '  '): string[] {
  const indent = ' '.repeat(visibleWidth(marker))
  const lines = wrapTextWithAnsi(printable(text), Math.max(columns - indent.length, 2))
  return lines.map((line, index) => (index ? indent : marker) + style(line))
}

/** As much of an untrusted text as fits on one line. */
export function clip(text: string, columns: number): string {
  const start = text.slice(0, Math.max(columns, 0) * 4)
  // truncateToWidth adds resets, which would end the caller's colour early.
  return truncateToWidth(printable(start).replace(/\s*\n\s*/g, ' ↵ '), columns, '…').replaceAll('\x1b[0m', '')
}

/** Names in a column, and what is said of each wrapped beside it or, in a narrow window, under it. */
export function table(rows: [name: string, text: string][], columns: number): string[] {
  const width = Math.max(...rows.map(([name]) => visibleWidth(printable(name)))) + 2
  return rows.flatMap(([name, text]) => {
    if (columns - width < 28) return [...block(name, columns, accent), ...block(text, columns, plain, '    ')]
    const cell = clip(name, width)
    return block(text, columns, plain, `  ${accent(cell)}${' '.repeat(width - visibleWidth(cell))}`)
  })
}
