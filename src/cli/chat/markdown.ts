import { Markdown, type MarkdownTheme, setCapabilities, wrapTextWithAnsi } from '@earendil-works/pi-tui'
import { Lexer, type Token, Tokenizer } from 'marked'
import { colourCode } from './code-colours.js'
import { accent, block, bold, dim, italic, plain, printable, strikethrough, underline } from './text.js'

const THEME: MarkdownTheme = {
  heading: accent,
  link: accent,
  linkUrl: dim,
  code: accent,
  codeBlock: plain,
  codeBlockBorder: dim,
  codeBlockIndent: '',
  highlightCode: colourCode,
  quote: plain,
  quoteBorder: dim,
  hr: dim,
  listBullet: dim,
  bold,
  italic,
  strikethrough,
  underline,
}
/** Inline Markdown does not parse in linear time, so a longer block is shown as it was written. */
const LONGEST_BLOCK = 10_000
/** Quotes and lists nested this deep leave no room for text, and parse slowly. */
const DEEP_NESTING = /^(?: *(?:>|[-+*] |\d+[.)] )){12}/m

const FENCE = /^ {0,3}(`{3,}(?!.*`)|~{3,}) *(.*)/

/** A link definition is a block like any other: the text that refers to it has already been printed. */
const tokenizer = Object.assign(new Tokenizer(), { def: () => undefined })

// A link shows its address, so that its text cannot stand for another.
setCapabilities({ images: null, trueColor: false, hyperlinks: false })

/** A part of a reply that can be printed before the next is known. Each item of a list is one. */
export type Block = { source: string; kind: 'item' | 'fence' | 'other' }

/** Cuts Markdown into blocks. Joined, their sources are the text again. */
export function splitBlocks(text: string): Block[] {
  const starts: { start: number; kind: Block['kind'] }[] = []
  const tokens = DEEP_NESTING.test(text) ? [] : new Lexer({ gfm: true, tokenizer }).blockTokens(text, [])
  let position = 0
  for (const { type, raw } of tokens.flatMap((token): Token[] => (token.type === 'list' ? token.items : [token]))) {
    // The lexer changes the line breaks of tokens that it joins, so a token is found a line at a time.
    const lines = raw.match(/\S.*/g) ?? []
    const first = lines[0] === undefined ? -1 : text.indexOf(lines[0], position)
    if (first < 0) continue
    const kind = type === 'list_item' ? 'item' : type === 'code' && FENCE.test(raw) ? 'fence' : 'other'
    starts.push({ start: starts.length ? text.lastIndexOf('\n', first) + 1 : 0, kind })
    for (const line of lines) position = Math.max(text.indexOf(line, position), position) + line.length
  }
  if (!starts.length) return [{ source: text, kind: 'other' }]
  return starts.map(({ start, kind }, index) => ({ source: text.slice(start, starts[index + 1]?.start), kind }))
}

/** A block, after an empty line unless it carries on a list. */
export function renderBlock({ source, kind }: Block, columns: number, after?: Block['kind']): string[] {
  if (kind === 'fence') return renderFence(source.trimEnd(), columns)
  const text = source.replace(/^\n+/, '').trimEnd()
  if (!text) return []
  const parses = text.length <= LONGEST_BLOCK && !DEEP_NESTING.test(text)
  const lines = parses ? new Markdown(printable(text), 0, 0, THEME).render(Math.max(columns - 2, 2)) : []
  return [
    ...(kind === 'item' && after === 'item' ? [] : ['']),
    ...(lines.some((line) => line.trim()) ? lines.map((line) => `  ${line}`.trimEnd()) : block(text, columns)),
  ]
}

/** The lines of fenced code, leaving out the first `from` lines of its source. */
export function renderFence(source: string, columns: number, from = 0): string[] {
  const start = source.search(/^ *[`~]/m)
  const skipped = source.slice(0, start).split('\n').length - 1
  const [opening = '', ...rest] = source.slice(start).split('\n')
  const [, fence = '', info] = FENCE.exec(opening) ?? []
  const closing = rest.at(-1)?.trim().startsWith(fence) ? rest.splice(-1) : []
  const code = rest.map(printable)
  const coloured = colourCode(code.join('\n'), info)
  // `printable` breaks a very long line in several.
  let taken = 0
  const body = code.map((line) => {
    const first = taken
    taken += line.split('\n').length
    return coloured.slice(first, taken).join('\n')
  })
  const lines = [dim(printable(opening)), ...body, ...closing.map((line) => dim(printable(line)))]
  const shown = lines
    .slice(Math.max(from - skipped, 0))
    .flatMap((line) => wrapTextWithAnsi(line, Math.max(columns - 2, 2)))
    .map((line) => `  ${line}`.trimEnd())
  return from ? shown : ['', ...shown]
}
