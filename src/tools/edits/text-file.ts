import { unixLines } from './input.js'
import { isPaceLine, pace } from './pace.js'
import type { Splice } from './splice.js'

/**
 * One reading of a file's bytes. Its raw text has a character for each code unit (a byte, or two in UTF-16), so it
 * turns back into the very same bytes, and `\n` ends a line in it whatever the encoding.
 */
export type Reading = {
  raw: string
  toBytes(raw: string): Buffer
  decode(raw: string): string
  /** The raw text of new lines. It is given the raw text that they replace, and all that the edit removes. */
  encode(text: string, replaced: string, removed: string): string
  /** The model's text without what it copied from a byte order mark or a wide encoding. */
  asTyped(text: string): string
}

const CHUNK_CHARS = 64 * 1024

/** A file as lines of text. Only the lines that an edit replaces are ever encoded again. */
export class TextFile {
  private constructor(
    readonly path: string,
    private readonly reading: Reading,
    /** With `\n` for every line ending. */
    readonly text: string,
    /** `text`, split: the last is empty if the file ends with a newline. */
    readonly lines: string[],
  ) {}

  static async read(path: string, reading: Reading): Promise<TextFile> {
    const { raw } = reading
    const chunks: string[] = []
    const lines = ['']
    for (let start = 0; start < raw.length; ) {
      await pace()
      const end = raw.indexOf('\n', start + CHUNK_CHARS) + 1 || raw.length
      const chunk = unixLines(reading.decode(raw.slice(start, end)))
      chunks.push(chunk)
      lines.pop()
      for (const line of chunk.split('\n')) lines.push(line)
      start = end
    }
    return new TextFile(path, reading, chunks.join(''), lines)
  }

  asTyped(text: string): string {
    return this.reading.asTyped(text)
  }

  /** A new line ends as the line that it replaces did, or else as the line above it. */
  async bytesAfter(splices: Splice[]): Promise<Buffer> {
    const { reading } = this
    // The last line is lent an ending, so that all lines are alike.
    const lent = endingBefore(reading.raw, reading.raw.lastIndexOf('\n') + 1)
    const raw = reading.raw + lent
    let [line, offset] = [0, 0]
    const offsetOf = async (wanted: number): Promise<number> => {
      for (; line < wanted; line++) {
        offset = raw.indexOf('\n', offset) + 1
        if (isPaceLine(line)) await pace()
      }
      return offset
    }
    const spans = []
    for (const { at, remove, insert } of splices)
      spans.push({ start: await offsetOf(at), end: await offsetOf(at + remove), insert })
    const removed = spans.map(({ start, end }) => raw.slice(start, end)).join('')

    let [result, done] = ['', 0]
    for (const { start, end, insert } of spans) {
      await pace()
      const replaced = raw.slice(start, end)
      const endings = replaced.match(/\r?\n/g) ?? [endingBefore(raw, start || raw.indexOf('\n') + 1)]
      const text = insert.map((line, index) => line + (endings[index] ?? endings.at(-1))).join('')
      result += raw.slice(done, start) + reading.encode(text, replaced, removed)
      done = end
    }
    const ending = done < raw.length ? lent : endingBefore(result, result.length)
    return reading.toBytes((result + raw.slice(done)).slice(0, -ending.length))
  }
}

const endingBefore = (raw: string, offset: number): string => (raw[offset - 2] === '\r' ? '\r\n' : '\n')
