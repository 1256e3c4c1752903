import iconv from 'iconv-lite'
import { bytesOf, declaredEncoding, rawOf, unicodeReading } from './encodings.js'
import { clipped, editFailed } from './failure.js'
import { pace } from './pace.js'
import type { Reading } from './text-file.js'

const COMMON_ENCODINGS = [
  ...['windows-1252', 'windows-1250', 'windows-1251', 'iso-8859-2', 'iso-8859-15'],
  ...['gbk', 'big5', 'shift_jis', 'euc-jp', 'euc-kr'],
]
/** A larger file is neither tried in other encodings nor searched for a word. */
const MAX_SEARCHED_BYTES = 1024 * 1024

/**
 * A word with a character outside ASCII. It takes in the ASCII byte after such a character, which in GBK, Big5 and
 * Shift-JIS may be the character's second half. Raw text and its reading as UTF-8 have the same words.
 */
const WORD = /[A-Za-z]{0,40}(?:[\u0080-\uffff]+[@-~]?[A-Za-z]*)+/g
const wordsOf = (text: string): string[] => text.match(WORD) ?? []

/** Each word with the name before it. Unreadable words often look alike, and only this shows that none has moved. */
function outline(text: string): string {
  const gaps = text.split(WORD)
  return wordsOf(text)
    .map((word, index) => `${gaps[index]?.match(/\w+/g)?.at(-1)} ${word}`)
    .join('\n')
}

/** The file as the model saw it. A word that the model could not read gets its own bytes back. */
export function seenReading(path: string, bytes: Buffer): Reading {
  const reading = unicodeReading(bytes)
  const declared = knownDeclaration(bytes)
  const indexes = new Map<string, Map<string, Set<string>>>()

  /** The raw words in `raw` that read as `word`. */
  const sources = (word: string, raw: string): string[] => {
    let index = indexes.get(raw)
    if (!index) {
      index = new Map()
      for (const source of new Set(raw.length > MAX_SEARCHED_BYTES ? [] : wordsOf(raw))) {
        const seen = reading.decode(source)
        index.set(seen, (index.get(seen) ?? new Set<string>()).add(source))
      }
      indexes.set(raw, index)
    }
    return [...(index.get(word) ?? [])]
  }

  const encode: Reading['encode'] = (text, replaced, removed) => {
    const old = wordsOf(replaced)
    if (outline(text) === outline(reading.decode(replaced))) return text.replace(WORD, () => old.shift() ?? '')
    return text.replace(WORD, (word) => {
      let found: string[] = []
      for (const raw of [replaced, removed, reading.raw]) if (!found.length) found = sources(word, raw)
      if (found.length === 1) return found[0] as string
      if (declared && !word.includes('\ufffd')) return encodeAs(declared, path, word)
      const problem = word.includes('\ufffd')
        ? `U+FFFD stands for bytes that you could not see, and it is unclear which ones "${clipped(word, 60)}" means. ` +
          'Leave such words as they are, in a smaller edit'
        : `it does not name its encoding, so "${clipped(word, 60)}" cannot be written safely. Use ASCII or escapes`
      throw editFailed(`${path} is not UTF-8: ${problem}, or use a command that knows the encoding, such as iconv.`)
    })
  }
  return { ...reading, encode }
}

/** The file in each encoding that it may have, for a model that knows its real characters. */
export async function possibleReadings(path: string, bytes: Buffer, oldText: string): Promise<Reading[]> {
  const declared = knownDeclaration(bytes)
  // ASCII is found under any encoding, even as half of a character, so it tells nothing.
  if (bytes.length > MAX_SEARCHED_BYTES || !(declared || wordsOf(oldText).length)) return []
  const readings: Reading[] = []
  for (const name of declared ? [declared] : COMMON_ENCODINGS) {
    await pace()
    if (iconv.decode(bytes, name).includes('\ufffd')) continue
    readings.push({
      raw: rawOf(bytes),
      toBytes: bytesOf,
      decode: (raw) => iconv.decode(bytesOf(raw), name),
      encode: (text) => encodeAs(name, path, text),
      asTyped: (text) => text,
    })
  }
  return readings
}

function knownDeclaration(bytes: Buffer): string | undefined {
  const name = declaredEncoding(bytes)
  return name && iconv.encodingExists(name) ? name : undefined
}

function encodeAs(name: string, path: string, text: string): string {
  const bytes = iconv.encode(text, name)
  if (text.includes('\ufffd') || iconv.decode(bytes, name) !== text)
    throw editFailed(`${path} is in ${name}, which lacks a character of "${clipped(text, 60)}". Use an escape for it.`)
  return rawOf(bytes)
}
