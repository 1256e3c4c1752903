import type { SessionEvent, StoredEvent, ToolCall } from '../protocol/events.js'

/** Scripts that put no spaces between words (Thai to Myanmar, Khmer, CJK), with symbols and emoji. */
const UNSPACED_RANGES = String.raw`\u0e00-\u109f\u1780-\u17ff\u2190-\u{10ffff}`
const UNSPACED = new RegExp(`[${UNSPACED_RANGES}]`, 'gu')
/** A letter or digit of a script with spaces. */
const IN_WORD = String.raw`(?![${UNSPACED_RANGES}])[\p{L}\p{N}]`
const [FIRST_WORD, LAST_WORD] = [new RegExp(`^${IN_WORD}`, 'u'), new RegExp(`(?:${IN_WORD})+$`, 'u')]
/** In columns, of which a Chinese character takes two. Little comes first, since a list clips the end. */
const CONTEXT = { before: 24, after: 130 }

/** Text that can be found. It begins in the event `from`, and belongs to the item that begins at `seq`. */
export type Passage = { text: string; from: number; seq: number }

/** Pieces of one reply are joined as they were streamed. A tool's output belongs to its call. */
export function* passagesOf(events: Iterable<StoredEvent>): Generator<Passage> {
  const calls = new Map<string, number>()
  let open: Passage | undefined
  let previous: SessionEvent['type'] | undefined
  for (const event of events) {
    const text = textOf(event)
    if (!text) continue
    if (open && event.type === previous && (previous === 'text' || previous === 'reasoning')) {
      open.text += text
      continue
    }
    if (open) yield { ...open, text: open.text.normalize() }
    if (event.type === 'tool.called') calls.set(event.call.callId, event.seq)
    open = { text, from: event.seq, seq: (event.type === 'tool.ended' && calls.get(event.callId)) || event.seq }
    previous = event.type
  }
  if (open) yield { ...open, text: open.text.normalize() }
}

function textOf(event: SessionEvent): string | undefined {
  switch (event.type) {
    case 'turn.started':
    case 'turn.joined':
      return [event.text, ...(event.attachments ?? []).map((attachment) => attachment.name)].join('\n')
    case 'text':
    case 'reasoning':
    case 'notice':
      return event.text
    case 'tool.called':
      return callText(event.call)
    case 'tool.ended':
      return event.output
    case 'turn.ended':
      return event.error?.message
    default:
      return undefined
  }
}

function callText({ name, subjects, diffs = [], input }: ToolCall): string {
  const details = subjects.length ? subjects : [JSON.stringify(input) ?? '']
  return [name, ...details, ...diffs.map((diff) => diff.patch)].join('\n')
}

/** Makes each character of an unspaced script a word, so that the index finds any run of them. */
export function asWords(text: string): string {
  return text.replace(UNSPACED, ' $& ')
}

/** What to ask the word index, if it can help. One letter begins too many words to be worth looking up. */
export function phraseOf(query: string): string | undefined {
  const last = LAST_WORD.exec(query)?.[0] ?? ''
  const known = last.length === 1 ? query.slice(0, -1) : query
  if (!/[\p{L}\p{N}]/u.test(known)) return undefined
  return `"${asWords(known).replaceAll('"', ' ')}"${last.length > 1 ? ' *' : ''}`
}

/** Matches the text as typed from the start of a word, in either case and with any white space between its words. */
export function patternOf(query: string): RegExp {
  const literal = query.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&').replace(/\s+/g, '\\s+')
  return new RegExp(FIRST_WORD.test(query) ? `(?=${literal})(?<!${IN_WORD})${literal}` : literal, 'iu')
}

export function snippetOf(text: string, pattern: RegExp): string | undefined {
  const match = pattern.exec(text)
  if (!match) return undefined
  const start = reach(text, match.index, -1, CONTEXT.before)
  const end = reach(text, match.index + match[0].length, 1, CONTEXT.after)
  const shown = text
    .slice(start, end)
    .replace(/\p{Surrogate}/gu, '')
    .replace(/\s+/g, ' ')
    .trim()
  return `${start > 0 ? '…' : ''}${shown}${end < text.length ? '…' : ''}`
}

/** The place that lies a number of columns from `from`. */
function reach(text: string, from: number, step: 1 | -1, columns: number): number {
  let place = from
  for (let left = columns; left > 0 && place !== (step > 0 ? text.length : 0); place += step)
    left -= text.charCodeAt(step > 0 ? place : place - 1) >= 0x2e80 ? 2 : 1
  return place
}
