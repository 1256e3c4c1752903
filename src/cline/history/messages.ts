import * as z from 'zod'
import { addUsage } from '../../protocol/usage.js'
import type { Usage } from '../../protocol/values.js'

const KnownBlock = z.discriminatedUnion('type', [
  z.object({ type: z.literal('text'), text: z.string() }),
  z.object({ type: z.literal('thinking'), thinking: z.string() }),
  z.object({ type: z.literal('tool_use'), id: z.string(), name: z.string(), input: z.unknown().optional() }),
  z.object({
    type: z.literal('tool_result'),
    tool_use_id: z.string(),
    name: z.string().nullish(),
    content: z.unknown().optional(),
    is_error: z.boolean().nullish(),
  }),
  z.object({ type: z.literal('file'), path: z.string(), content: z.string() }),
  z.object({ type: z.literal('image'), data: z.string().optional(), mediaType: z.string().optional() }),
])
const KNOWN = new Set<string>(KnownBlock.options.map((option) => option.shape.type.value))
/** Cline adds kinds of block without changing the format's version. */
const OtherBlock = z
  .object({ type: z.string().refine((type) => !KNOWN.has(type), { abort: true }) })
  .transform(({ type }) => ({ type: 'other' as const, nativeType: type }))
const Block = z.union([KnownBlock, OtherBlock])
export type Block = z.infer<typeof Block>

export const amount = z.number().min(0).max(Number.MAX_SAFE_INTEGER).nullish()
const LAST_MILLISECOND_OF_9999 = 253_402_300_799_999
export const timestamp = z.number().min(0).max(LAST_MILLISECOND_OF_9999).nullish()

/** A message's `content` may be a string in place of its blocks. */
export function asBlocks(content: unknown): unknown {
  return typeof content === 'string' ? [{ type: 'text', text: content }] : content
}

/** One entry of `messages` in Cline's `<id>.messages.json`, format 1. */
export const Message = z.object({
  id: z.string().nullish(),
  role: z.enum(['user', 'assistant']),
  content: z.array(Block),
  ts: timestamp,
  metrics: z
    .object({
      inputTokens: amount,
      outputTokens: amount,
      cacheReadTokens: amount,
      cacheWriteTokens: amount,
      cost: amount,
    })
    .nullish(),
  metadata: z.object({ displayRole: z.string().nullish(), userRunSpan: z.number().nullish() }).nullish(),
})
export type Message = z.infer<typeof Message>

export type Metrics = NonNullable<Message['metrics']>
export type Artifact = { version: 1; messages: Message[] }

/** Null when no message has metrics. Cline gives an unpriced model a cost of 0, or none. */
export function usageOf(messages: Pick<Message, 'metrics'>[]): Usage | null {
  let total: Usage | null = null
  for (const { metrics } of messages) {
    if (!metrics) continue
    total = addUsage(total, {
      inputTokens: metrics.inputTokens ?? 0,
      outputTokens: metrics.outputTokens ?? 0,
      cacheReadTokens: metrics.cacheReadTokens ?? 0,
      cacheWriteTokens: metrics.cacheWriteTokens ?? 0,
      costUsd: metrics.cost || null,
    })
  }
  return total
}
