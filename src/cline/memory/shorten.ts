import { mapPaced } from '../../platform/pacer.js'
import { describeResult } from '../calls/result.js'
import type { NativeMessage } from '../native-sessions.js'
import { type Block, blocksOf, clip, clipStrings, isReply, sizeOf, sizeOfOne } from './blocks.js'

export type ShortenOptions = {
  targetBytes: number
  /** A person asked, so it is summarised however much room there is. */
  always: boolean
  /** Gives a summary of at most about `bytes` for these entries, or throws. */
  summarise(entries: string[], bytes: number): Promise<string>
}

export const SUMMARY_ID = 'oneworks-summary'
/** Of the target. The three add up to more, since all are rarely full at once. */
const SHARES = { recent: 0.4, instructions: 0.35, summary: 0.35 }
const DROPPED = '[This output was dropped to save room.]'
const SUMMARY_START = '<earlier_conversation>\nA summary of the work so far. It is context, not a new request.\n\n'
const NOT_THE_PERSONS = /<(session_notice|earlier_conversation|mode_notice)>.*?<\/\1>|<\/?user_input[^>]*>/gs

/**
 * A shorter memory, or undefined if nothing can go. Old tool output goes first, and only then is the older part
 * summarised. The person's instructions stay in their own words, and so does the recent work.
 */
export async function shorten(
  all: NativeMessage[],
  { targetBytes, always, summarise }: ShortenOptions,
): Promise<NativeMessage[] | undefined> {
  const messages = all.filter((message) => message.role === 'user' || isReply(message))
  const before = await sizeOf(messages)
  const cut = await startOfRecent(messages, always ? 0 : targetBytes * SHARES.recent)
  const older = messages.slice(0, cut)
  const recent = await fitted(messages.slice(cut), targetBytes)
  const shorter = async (result: NativeMessage[]): Promise<NativeMessage[] | undefined> =>
    (await sizeOf(result)) < before ? result : undefined
  const bare = [...(await mapPaced(older, withoutOutput)), ...recent]
  if (!always && (await sizeOf(bare)) <= targetBytes) return shorter(bare)
  const instructions = await instructionsIn(older, targetBytes * SHARES.instructions)
  const onlyInstructions = !older.some(isReply) && (await sizeOf(older)) <= targetBytes * SHARES.instructions
  if (onlyInstructions && !always) return shorter(bare)
  if (older.length === 0) return undefined

  const summaryBytes = targetBytes * SHARES.summary
  const summary = clip(await summarise((await mapPaced(older, entriesOf)).flat(), summaryBytes), summaryBytes)
  const texts = [...instructions, `${SUMMARY_START}${summary}\n</earlier_conversation>`]
  const head: NativeMessage = {
    id: SUMMARY_ID,
    role: 'user',
    ts: older[0]?.ts,
    content: texts.map((text) => ({ type: 'text', text })),
  }
  return always ? [head, ...recent] : shorter([head, ...recent])
}

/** It starts with a reply, so that no result loses its call, and holds at least the last one. */
async function startOfRecent(messages: NativeMessage[], bytes: number): Promise<number> {
  let start = messages.findLastIndex(isReply)
  if (start < 0) return messages.length
  let size = await sizeOf(messages.slice(start))
  for (let index = start - 1; index > 0; index--) {
    const message = messages[index] as NativeMessage
    size += sizeOfOne(message)
    if (size > bytes) break
    if (isReply(message)) start = index
  }
  return start
}

/** The model has yet to see the last results, so they are cut only as far as they must be. */
async function fitted(recent: NativeMessage[], bytes: number): Promise<NativeMessage[]> {
  let result = recent
  for (let each = bytes; (await sizeOf(result)) > bytes && each >= 200; each *= 0.7) {
    // A provider checks its reasoning against a signature.
    const cut = (block: Block): Block => (/thinking/.test(block.type ?? '') ? block : clipStrings(block, each))
    result = await mapPaced(recent, (message) => ({ ...message, content: blocksOf(message).map(cut) }))
  }
  return result
}

function withoutOutput(message: NativeMessage): NativeMessage {
  const content = blocksOf(message).map((block): Block => {
    const said = personsWordsIn(block)
    if (said) return { ...block, content: said }
    if (block.type === 'tool_result')
      return JSON.stringify(block.content ?? '').length > 200 ? { ...block, content: DROPPED } : block
    return block.type === 'file' ? { ...block, content: DROPPED } : block
  })
  return { ...message, content }
}

/** What a person said at an approval or to a question. Only the host writes the start of these tools' results. */
function personsWordsIn({ type, name = '', content }: Block): string | undefined {
  if (type !== 'tool_result' || !/^oneworks1*__(?!.*agent)/.test(name)) return undefined
  const output = describeResult(content, false).output
  return /^The user (answered: .*|(rejected this call|allowed this call, and said): .*?(?=\n\n|$))/s.exec(output)?.[0]
}

/** The first always, then the latest that fit. The summary is made from them all. */
async function instructionsIn(messages: NativeMessage[], bytes: number): Promise<string[]> {
  const said = messages.flatMap((message) =>
    message.role === 'user' && message.metadata?.userRunSpan !== 0 ? blocksOf(message) : [],
  )
  const words = await mapPaced(
    said,
    (block) => personsWordsIn(block) ?? (block.text ?? '').replace(NOT_THE_PERSONS, '').trim(),
  )
  const [first, ...later] = words.filter(Boolean)
  if (!first) return []
  const opening = clip(first, later.length ? bytes / 2 : bytes)
  const kept: string[] = []
  let room = bytes - Buffer.byteLength(opening)
  for (const text of later.reverse()) {
    const size = Buffer.byteLength(text) + 30
    // The latest is what the work is about now.
    if (size > room && kept.length) continue
    kept.unshift(clip(text, room))
    room -= size
  }
  return [opening, ...kept]
}

/** A message as the model reads it for a summary. */
function entriesOf(message: NativeMessage): string[] {
  return blocksOf(message).flatMap(({ type, text, name, input, content }) => {
    if (type === 'text')
      return `${message.role === 'user' ? 'User' : 'Agent'}: ${text?.replace(/<\/?user_input[^>]*>/g, '')}`
    if (type === 'tool_use') return `Agent calls ${name}: ${clip(JSON.stringify(input ?? null), 600)}`
    return type === 'tool_result' ? `Result: ${clip(describeResult(content, false).output, 400)}` : []
  })
}
