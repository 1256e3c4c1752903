import { Parser } from 'htmlparser2'

const UNSEEN = /^(script|style|svg|template|noscript)$/
const ON_A_NEW_LINE = /^(p|div|br|hr|h[1-6]|li|dt|dd|tr|pre|title|section|article|blockquote)$/

/** The words of an HTML page, a block to a line. Code keeps its spacing. */
export async function* pageText(html: AsyncIterable<string>): AsyncGenerator<string> {
  let [text, gap, unseen, preformatted] = ['', '', 0, 0]
  const atTag = (name: string, depth: 1 | -1): void => {
    if (UNSEEN.test(name)) unseen += depth
    if (name === 'pre') preformatted += depth
    if (ON_A_NEW_LINE.test(name)) gap = '\n'
    else if (name === 'td' || name === 'th') gap ||= ' '
  }
  const parser = new Parser({
    onopentagname: (name) => atTag(name, 1),
    onclosetag: (name) => atTag(name, -1),
    ontext(piece) {
      if (unseen) return
      if (!preformatted && /^\s/.test(piece)) gap ||= ' '
      const words = preformatted ? piece : piece.trim().replace(/\s+/g, ' ')
      if (!words) return
      text += gap + words
      gap = !preformatted && /\s$/.test(piece) ? ' ' : ''
    },
  })
  for await (const piece of html) {
    parser.write(piece)
    yield text
    text = ''
  }
  parser.end()
  yield text
}
