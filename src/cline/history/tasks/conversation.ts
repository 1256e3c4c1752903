import * as z from 'zod'
import { digest } from '../../../platform/digest.js'
import { type ArtifactContents, requireShape } from '../artifact.js'
import { amount, asBlocks, type Block, type Message, timestamp } from '../messages.js'
import type { TaskFacts } from '../native-row.js'
import { textOf } from '../prompt.js'
import { type CallBlock, pairTools } from '../tool-pairs.js'
import { Request, type TaskBlock, type TaskCall } from './request.js'
import { parameter, SPEAKING_TOOLS } from './tools.js'
import { splitReply } from './xml-calls.js'

/** Anthropic's message, with what later extensions add. */
const TaskMessage = z.object({
  role: z.enum(['user', 'assistant']),
  content: z.preprocess(asBlocks, z.array(z.looseObject({ type: z.string() }))),
  ts: timestamp,
  metrics: z
    .object({ tokens: z.object({ prompt: amount, completion: amount, cached: amount }).nullish(), cost: amount })
    .nullish(),
})
type TaskMessage = z.infer<typeof TaskMessage>
const Conversation = z.array(TaskMessage)

const CUT_OFF = /\s*\[Response interrupted by ([^\]\n]*)\]\s*$/
const OTHER_TOOLS_NOW =
  "[This conversation began in Cline's editor extension, whose tools had other names. Use only the tools that you are offered now.]"

/** The extension's `api_conversation_history.json`, as messages in the CLI's format. */
export function parseTask(json: unknown, path: string, facts: TaskFacts): ArtifactContents {
  const conversation = requireShape(Conversation, json, path)
  let calls: TaskCall[] = []
  const converted = conversation.map((message, index): Message[] => {
    const { ts = index === conversation.length - 1 ? facts.endedAt : undefined } = message
    if (message.role === 'user') {
      const request = new Request(message.content, calls, index)
      calls = request.unanswered
      // The extension gives a message a new time when it resumes a task, so a turn is known by its words.
      return request.messages().map((each) => ({ ...each, id: `${index}-${digest(textOf(each), 8)}`, ts }))
    }
    const reply = replyOf(message.content, index)
    calls = reply.calls
    const { content, cutOff } = reply
    const said: Message = { id: `${index}`, role: 'assistant', content, ts, metrics: metricsOf(message) }
    if (!cutOff) return [said]
    return [
      said,
      { role: 'assistant', content: [{ type: 'text', text: cutOff }], ts, metadata: { displayRole: 'interrupted' } },
    ]
  })
  const messages = converted.flat()
  const stored = memoryOf(converted, facts.truncatedTo)
  // Older extensions counted only for the task as a whole.
  const last = messages.findLast(({ role }) => role === 'assistant')
  if (last && !messages.some(({ metrics }) => metrics)) last.metrics = facts.totals
  return { messages, stored }
}

/** A call that only speaks to the person becomes text. Every call gets an id, since XML has none and providers reuse theirs. */
function replyOf(blocks: TaskBlock[], index: number): { content: Block[]; calls: TaskCall[]; cutOff?: string } {
  const [content, calls]: [Block[], TaskCall[]] = [[], []]
  let cutOff: string | undefined
  const parts = blocks.flatMap((block): TaskBlock[] => {
    if (block.type !== 'text') return [block]
    const text = parameter(block, 'text')
    const [marker = '', cause] = CUT_OFF.exec(text.slice(-300)) ?? []
    if (cause && !cause.startsWith('a tool use')) cutOff = `The reply was interrupted by ${cause}.`
    return splitReply(text.slice(0, text.length - marker.length))
  })
  for (const part of parts) {
    if (part.type === 'text') content.push({ type: 'text', text: parameter(part, 'text') })
    else if (part.type === 'thinking') content.push({ type: 'thinking', thinking: parameter(part, 'thinking') })
    else if (part.type === 'tool_use') {
      const [id, name, input] = [`call_${index}_${calls.length}`, parameter(part, 'name'), part.input ?? {}]
      const call: CallBlock = { type: 'tool_use', id, name, input }
      calls.push({ ...call, nativeId: part.id })
      const words = SPEAKING_TOOLS.get(name)
      content.push(words ? { type: 'text', text: parameter(input, words) + optionsOf(input) } : call)
    } else content.push({ type: 'other', nativeType: part.type })
  }
  return { content, calls, cutOff }
}

/** The answers that a question offered. */
function optionsOf(input: unknown): string {
  let options = (input as { options?: unknown }).options
  try {
    if (typeof options === 'string') options = JSON.parse(options)
  } catch {
    options = options ? [options] : []
  }
  return Array.isArray(options) && options.length ? `\n\n${options.map((option) => `- ${option}`).join('\n')}` : ''
}

/** `prompt` leaves out what was cached, and `cached` is reads and writes together. */
function metricsOf({ metrics }: TaskMessage): Message['metrics'] {
  if (!metrics) return undefined
  const { prompt, completion, cached } = metrics.tokens ?? {}
  return {
    inputTokens: (prompt ?? 0) + (cached ?? 0),
    outputTokens: completion,
    cacheReadTokens: cached,
    cost: metrics.cost,
  }
}

/**
 * What the model is given. The extension kept the first two messages and stopped sending a range after them, and the
 * whole file may be many times a context window. Reasoning goes too, since a provider refuses it without its signature.
 */
function memoryOf(converted: Message[][], truncatedTo = 0): Message[] {
  const isTruncated = truncatedTo < converted.length - 1
  const sent = converted.filter((_, index) => !isTruncated || index < 2 || index > truncatedTo).flat()
  const blocks = new Set(sent.flatMap(({ content }) => content))
  const pairs = [...pairTools(converted.flat())].filter((pair) => pair.every((block) => blocks.has(block)))
  const paired = new Set<Block>(pairs.flat())
  const isKept = (block: Block): boolean =>
    block.type === 'text' ? block.text !== '' : block.type === 'image' || block.type === 'file' || paired.has(block)
  const messages = sent
    .filter(({ metadata }) => !metadata?.displayRole)
    .map(({ id, role, content, ts, metrics }) => ({ id, role, content: content.filter(isKept), ts, metrics }))
    .filter(({ content }) => content.length)
  if (!messages.length) return []
  return [...messages, { id: 'oneworks-task', role: 'user', content: [{ type: 'text', text: OTHER_TOOLS_NOW }] }]
}
