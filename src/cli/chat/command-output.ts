import { truncateToWidth, visibleWidth, wrapTextWithAnsi } from '@earendil-works/pi-tui'
import { type Colour, colouredLines, type Span } from '../../protocol/view/coloured-text.js'
import { count } from '../../protocol/wording.js'
import { COLOURS_ON, dim, printable } from './text.js'

export const EXPAND_HINT = 'Ctrl-O shows all'
const GUTTER = '  │ '

/** The last `limit` lines that hold anything, each cut to the width, in the colours that the command chose. */
export function renderOutputEnd(output: string, columns: number, limit: number): string[] {
  const lines = colouredLines(output).filter((spans) => spans.some(({ text }) => text.trim()))
  const skipped = lines.length > limit + 1 ? lines.length - limit : 0
  const width = Math.max(columns - GUTTER.length, 2)
  const shown = lines.slice(skipped).map((spans) => styled(spans, width * 4).replaceAll('\n', ''))
  const note = skipped ? [dim(`… ${count(skipped, 'earlier line')} · ${EXPAND_HINT}`)] : []
  return [...note, ...shown].map((line) => dim(GUTTER) + truncateToWidth(line, width, '…'))
}

/** Whether `renderOutputEnd` leaves anything out. */
export function outputIsCut(output: string, columns: number, limit: number): boolean {
  const lines = colouredLines(output).filter((spans) => spans.some(({ text }) => text.trim()))
  return (
    lines.length > limit + 1 || lines.some((spans) => visibleWidth(styled(spans, columns)) > columns - GUTTER.length)
  )
}

export function renderOutput(output: string, columns: number): string[] {
  if (!output.trim()) return []
  return colouredLines(output.trimEnd())
    .flatMap((spans) => wrapTextWithAnsi(styled(spans), Math.max(columns - GUTTER.length, 2)))
    .map((line) => dim(GUTTER) + line)
}

/** The codes are written anew from the spans, so none of the command's own bytes reach the terminal as an escape. */
function styled(spans: Span[], characters = Number.POSITIVE_INFINITY): string {
  let left = characters
  let line = ''
  for (const span of spans) {
    if (left <= 0) break
    const text = printable(span.text.slice(0, left))
    const codes = COLOURS_ON ? codesOf(span) : ''
    line += codes ? `\x1b[${codes}m${text}\x1b[0m` : text
    left -= span.text.length
  }
  return line
}

function codesOf({ bold, dim, italic, underline, colour, background }: Span): string {
  const codes = [bold && 1, dim && 2, italic && 3, underline && 4, colourCode(colour, 30), colourCode(background, 40)]
  return codes.filter(Boolean).join(';')
}

/** Not every terminal has true colour, so such a colour becomes the nearest in the cube of 216. */
function colourCode(colour: Colour | undefined, base: number): string | undefined {
  if (colour === undefined) return undefined
  if (typeof colour === 'number') return String(base + (colour < 8 ? colour : colour + 52))
  const levels = [1, 3, 5].map((at) =>
    Math.max(Math.round((Number.parseInt(colour.slice(at, at + 2), 16) - 55) / 40), 0),
  )
  return `${base + 8};5;${16 + levels.reduce((sum, level) => sum * 6 + level)}`
}
