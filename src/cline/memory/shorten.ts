import type { NativeMessage } from '../native-sessions.js'

export type ShortenOptions = {
  targetBytes: number
  /** The most that one request for a summary may quote. */
  chunkBytes: number
  /** Set, if only to an empty text, when a person asked for it. */
  focus: string | undefined
  ask(text: string): Promise<string>
}

type Block = { type?: string; text?: string; content?: unknown }

const sizeOf = (value: unknown): number => Buffer.byteLength(JSON.stringify(value))
const blocksOf = ({ content }: NativeMessage): Block[] => content as Block[]

/** A shorter memory: old tool output goes first, and only then is the rest summarised. Undefined if nothing can go. */
export async function shorten(
  messages: NativeMessage[],
  options: ShortenOptions,
): Promise<NativeMessage[] | undefined> {
  const { targetBytes, chunkBytes, focus, ask } = options
  let cut = messages.findLastIndex(({ role }) => role === 'assistant')
  for (let index = cut - 1; index > 0 && sizeOf(messages.slice(index)) < targetBytes / 2; index--)
    if (messages[index]?.role === 'assistant') cut = index
  if (cut < 1) return undefined
  const [older, recent] = [messages.slice(0, cut), messages.slice(cut)]
  const bare = older.map((message) => ({
    ...message,
    content: blocksOf(message).map((block) =>
      block.type === 'tool_result' ? { ...block, content: '[Output dropped.]' } : block,
    ),
  }))
  if (focus === undefined && sizeOf([bare, recent]) <= targetBytes) return [...bare, ...recent]
  const text = bare.map(({ role, content }) => `${role}: ${JSON.stringify(content)}`).join('\n')
  let summary = ''
  for (let start = 0; start < text.length; start += chunkBytes) {
    summary = await ask(
      `Summarise this conversation, so that its work can go on from the summary alone. ${focus ?? ''}\n\n${summary}\n\n${text.slice(start, start + chunkBytes)}`,
    )
    if (!summary.trim()) return undefined
  }
  const first = blocksOf(messages[0] as NativeMessage).slice(0, 1)
  const content = [...first, { type: 'text', text: `<earlier_conversation>\n${summary}\n</earlier_conversation>` }]
  return [{ id: `oneworks-summary-${Date.now()}`, role: 'user', ts: older.at(-1)?.ts, content }, ...recent]
}
