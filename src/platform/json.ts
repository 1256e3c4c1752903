import { Pacer } from './pacer.js'

// `JSON.parse` and `JSON.stringify` hold the thread for some ten milliseconds a megabyte. These do the same in steps.

const PIECE_BYTES = 256 * 1024
/** What is large is a list, or a list in an object. Anything deeper is taken whole. */
const LEVELS = 2
const [QUOTE, BACKSLASH, COMMA, COLON, OPEN_OBJECT, CLOSE_OBJECT, OPEN_LIST, CLOSE_LIST] = Buffer.from('"\\,:{}[]')
const SPACES = new Set(Buffer.from(' \t\r\n'))

/** Throws a `SyntaxError` for just what `JSON.parse` would. */
export function parseJson(bytes: Buffer, pieceBytes = PIECE_BYTES): Promise<unknown> {
  const pacer = new Pacer()
  const parse = async (text: Buffer, levels: number): Promise<unknown> => {
    if (pacer.isDue) await pacer.pause()
    const isList = text[0] === OPEN_LIST && text.at(-1) === CLOSE_LIST
    const isObject = text[0] === OPEN_OBJECT && text.at(-1) === CLOSE_OBJECT
    if (text.length <= pieceBytes || levels === 0 || !(isList || isObject)) return JSON.parse(text.toString())
    const inside = trimmed(text.subarray(1, -1))
    const members: unknown[] = []
    for (let start = 0; inside.length > 0 && start <= inside.length; ) {
      let name: unknown
      if (isObject) {
        const colon = await endOfValue(inside, start, pacer)
        name = JSON.parse(inside.toString('utf8', start, colon))
        if (typeof name !== 'string' || inside[colon] !== COLON) throw new SyntaxError('Expected a key.')
        start = colon + 1
      }
      const end = await endOfValue(inside, start, pacer)
      if (inside[end] === COLON) throw new SyntaxError('Expected a comma.')
      const value = await parse(trimmed(inside.subarray(start, end)), levels - 1)
      members.push(isObject ? [name, value] : value)
      start = end + 1
    }
    return isList ? members : Object.fromEntries(members as [string, unknown][])
  }
  return parse(trimmed(bytes), LEVELS)
}

/** The bytes of `JSON.stringify(value)`, for plain data. There is at least one piece. */
export async function encodeJson(value: unknown): Promise<Buffer[]> {
  const pacer = new Pacer()
  const pieces: Buffer[] = []
  let text = ''
  for (const part of partsOf(value, LEVELS)) {
    text += part
    if (text.length < PIECE_BYTES) continue
    pieces.push(Buffer.from(text))
    text = ''
    await pacer.pause()
  }
  return [...pieces, Buffer.from(text)]
}

function* partsOf(value: unknown, levels: number): Generator<string> {
  if (levels === 0 || typeof value !== 'object' || value === null) return yield JSON.stringify(value) ?? 'null'
  const isList = Array.isArray(value)
  let separator = ''
  yield isList ? '[' : '{'
  for (const [key, member] of isList ? value.entries() : Object.entries(value)) {
    if (!isList && member === undefined) continue
    yield isList ? separator : `${separator}${JSON.stringify(key)}:`
    yield* partsOf(member, isList ? 0 : levels - 1)
    separator = ','
  }
  yield isList ? ']' : '}'
}

/** The first comma or colon that is outside all brackets and strings, or else the end. */
async function endOfValue(text: Buffer, start: number, pacer: Pacer): Promise<number> {
  const state = { at: start, depth: 0, inString: false }
  while (!advance(text, state)) await pacer.pause()
  return Math.min(state.at, text.length)
}

/** Returns whether it has arrived. */
function advance(text: Buffer, state: { at: number; depth: number; inString: boolean }): boolean {
  let { at, depth, inString } = state
  const stop = Math.min(at + PIECE_BYTES, text.length)
  for (; at < stop; at++) {
    const byte = text[at]
    if (byte === QUOTE) inString = !inString
    else if (inString) at += byte === BACKSLASH ? 1 : 0
    else if (byte === OPEN_OBJECT || byte === OPEN_LIST) depth++
    else if (byte === CLOSE_OBJECT || byte === CLOSE_LIST) depth--
    else if (depth === 0 && (byte === COMMA || byte === COLON)) break
  }
  Object.assign(state, { at, depth, inString })
  return at < stop || at >= text.length
}

function trimmed(text: Buffer): Buffer {
  let [start, end] = [0, text.length]
  while (start < end && SPACES.has(text[start] as number)) start++
  while (end > start && SPACES.has(text[end - 1] as number)) end--
  return text.subarray(start, end)
}
