import type { SessionEvent, ToolCall } from '../protocol/events.js'

/** Scripts that put no spaces between words (Thai to Myanmar, Khmer, CJK), with symbols and emoji. */
const UNSPACED = /[\u0e00-\u109f\u1780-\u17ff\u2190-\u{10ffff}]/gu
const CONTEXT = { before: 50, after: 110 }

/** What can be found in a turn. Pieces of one reply are joined as they were streamed. */
export function passageOf(events: SessionEvent[]): string {
  let passage = ''
  let previous: SessionEvent['type'] | undefined
  for (const event of events) {
    const text = textOf(event)
    if (!text) continue
    const continues = event.type === previous && (event.type === 'text' || event.type === 'reasoning')
    passage += continues ? text : `\n${text}`
    previous = event.type
  }
  return passage.normalize()
}

function textOf(event: SessionEvent): string | undefined {
  switch (event.type) {
    case 'turn.started':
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

/** Matches the text as typed, in either case and with any white space between its words. */
export function patternOf(query: string): RegExp {
  return new RegExp(query.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&').replace(/\s+/g, '\\s+'), 'iu')
}

export function snippetOf(passage: string, pattern: RegExp): string | undefined {
  const match = pattern.exec(passage)
  if (!match) return undefined
  const start = Math.max(0, match.index - CONTEXT.before)
  const end = match.index + match[0].length + CONTEXT.after
  const text = passage
    .slice(start, end)
    .replace(/\p{Surrogate}/gu, '')
    .replace(/\s+/g, ' ')
    .trim()
  return `${start > 1 ? '…' : ''}${text}${end < passage.length ? '…' : ''}`
}
