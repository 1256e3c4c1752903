import { Markdown, type MarkdownTheme, setCapabilities } from '@earendil-works/pi-tui'
import { Lexer, Tokenizer } from 'marked'
import { accent, block, bold, dim, italic, plain, printable, strikethrough, underline } from './text.js'

const THEME: MarkdownTheme = {
  heading: accent,
  link: accent,
  linkUrl: dim,
  code: accent,
  codeBlock: plain,
  codeBlockBorder: dim,
  codeBlockIndent: '',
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

/** A link definition is a block like any other: the text that refers to it has already been printed. */
const tokenizer = Object.assign(new Tokenizer(), { def: () => undefined })

// A link shows its address, so that its text cannot stand for another.
setCapabilities({ images: null, trueColor: false, hyperlinks: false })

/** Cuts Markdown into its top-level blocks. Joined, they are the text again. */
export function splitBlocks(text: string): string[] {
  if (DEEP_NESTING.test(text)) return [text]
  const starts: number[] = []
  let position = 0
  for (const { type, raw } of new Lexer({ gfm: true, tokenizer }).blockTokens(text, [])) {
    const start = text.indexOf(raw, position)
    if (start < 0) break
    if (type !== 'space') starts.push(starts.length ? start : 0)
    position = start + raw.length
  }
  return starts.length ? starts.map((start, index) => text.slice(start, starts[index + 1])) : [text]
}

/** One block, after an empty line. */
export function renderBlock(source: string, columns: number): string[] {
  const text = source.replace(/^\n+/, '').trimEnd()
  if (!text) return []
  const parses = text.length <= LONGEST_BLOCK && !DEEP_NESTING.test(text)
  const lines = parses ? new Markdown(printable(text), 0, 0, THEME).render(Math.max(columns - 2, 2)) : []
  return [
    '',
    ...(lines.some((line) => line.trim()) ? lines.map((line) => `  ${line}`.trimEnd()) : block(text, columns)),
  ]
}
