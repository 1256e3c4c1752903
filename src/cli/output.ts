import { isatty } from 'node:tty'
import { styleText } from 'node:util'
import { harmless } from '../platform/terminal-text.js'
import type { Problem } from '../protocol/values.js'

type Style = Parameters<typeof styleText>[0]

/** Colours text for a terminal, unless `NO_COLOR` is set. */
export function paint(style: Style, text: string, stream: NodeJS.WriteStream = process.stderr): string {
  return stream.isTTY && !process.env.NO_COLOR ? styleText(style, text, { validateStream: false }) : text
}

/** A result, on stdout. */
export function printLine(text: string): void {
  process.stdout.write(`${harmless(text)}\n`)
}

export function printJson(value: unknown): void {
  process.stdout.write(`${JSON.stringify(value)}\n`)
}

/** Progress or a notice, on stderr. */
export function printNote(text: string, style: Style = 'dim'): void {
  process.stderr.write(`${paint(style, harmless(text))}\n`)
}

export function printProblem({ message, hint }: Problem): void {
  process.stderr.write(`${paint('red', 'error:')} ${harmless(message)}\n${hint ? `${harmless(hint)}\n` : ''}`)
}

export function canAsk(): boolean {
  return isatty(0) && isatty(2)
}

/** Rows of one line each, with every column but the last padded to its widest cell. */
export function printTable(rows: string[][]): void {
  const cells = rows.map((row) => row.map((cell) => harmless(cell).replace(/\s+/g, ' ')))
  const widths = (cells[0] ?? []).map((_, column) =>
    cells.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 0),
  )
  const line = (row: string[]): string => row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join('  ')
  process.stdout.write(`${cells.map((row) => line(row).trimEnd()).join('\n')}\n`)
}
