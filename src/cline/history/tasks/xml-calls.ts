import type { Block } from '../messages.js'
import { TOOL_NAMES } from './tools.js'

export type ReplyPart =
  Extract<Block, { type: 'text' | 'thinking' }> | { type: 'tool_use'; name: string; input: unknown }

const OPENING = new RegExp(`<(thinking|think|${TOOL_NAMES.join('|')})>`, 'g')
const PARAMETER = /<([a-zA-Z_]\w*)>/g
/** A file may hold its own closing tag, so these run to the last one. */
const FILE_TEXT = new Set(['content', 'diff'])

/** Splits a reply into its prose, its reasoning and the calls that it wrote as XML. What is left open runs to the end. */
export function splitReply(reply: string): ReplyPart[] {
  const parts: ReplyPart[] = []
  const say = (text: string): unknown => text.trim() && parts.push({ type: 'text', text: text.trim() })
  let from = 0
  for (let opening = next(OPENING, reply, 0); opening; opening = next(OPENING, reply, Math.max(from, opening.end))) {
    const { name, start, end } = opening
    const isThought = name.startsWith('think')
    // A tool that is only mentioned has no parameter after it.
    if (!isThought && !/^\s*(<|$)/.test(reply.slice(end, end + 200))) continue
    say(reply.slice(from, start))
    const closing = reply.indexOf(`</${name}>`, end)
    const nextCall = isThought && closing === -1 ? next(OPENING, reply, end)?.start : undefined
    const body = reply.slice(end, closing === -1 ? nextCall : closing)
    from = end + body.length + (closing === -1 ? 0 : name.length + 3)
    parts.push(
      isThought ? { type: 'thinking', thinking: body.trim() } : { type: 'tool_use', name, input: parametersIn(body) },
    )
  }
  say(reply.slice(from))
  return parts
}

function parametersIn(body: string): Record<string, string> {
  const parameters: [string, string][] = []
  for (let opening = next(PARAMETER, body, 0); opening; ) {
    const { name, end } = opening
    const closing = FILE_TEXT.has(name) ? body.lastIndexOf(`</${name}>`) : body.indexOf(`</${name}>`, end)
    const value = body.slice(end, closing < end ? undefined : closing)
    parameters.push([name, FILE_TEXT.has(name) ? value.replace(/^\r?\n/, '') : value.trim()])
    opening = next(PARAMETER, body, end + value.length)
  }
  return Object.fromEntries(parameters)
}

function next(pattern: RegExp, text: string, from: number): { name: string; start: number; end: number } | undefined {
  pattern.lastIndex = from
  const match = pattern.exec(text)
  return match ? { name: match[1] as string, start: match.index, end: pattern.lastIndex } : undefined
}
