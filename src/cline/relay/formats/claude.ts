import type { Effort } from '../../../protocol/modes.js'
import { THINKING_BUDGETS } from './format.js'

export type ClaudeEffort = {
  thinking?: { type: string; budget_tokens?: number }
  output_config?: { effort?: string }
}

const SMALLEST_BUDGET = 1024

/** How Claude is asked for an effort, on any service: by level from 4.6 on, and by a budget below `maxTokens` before. */
export function claudeEfforts(effort: Effort): ((maxTokens?: number) => ClaudeEffort)[] {
  if (effort === 'none') {
    return [() => ({ thinking: { type: 'disabled' } }), () => ({ output_config: { effort: 'low' } }), () => ({})]
  }
  const budget = (maxTokens = 4096): number =>
    Math.max(SMALLEST_BUDGET, Math.min(THINKING_BUDGETS[effort], Math.floor(maxTokens * 0.75)))
  return [
    () => ({ thinking: { type: 'adaptive' }, output_config: { effort } }),
    (maxTokens) => ({ thinking: { type: 'enabled', budget_tokens: budget(maxTokens) } }),
  ]
}

/**
 * The messages that end a cached prefix: the last, and the one that was last in the request before. The cache looks back
 * only 20 blocks from a mark, and one reply with many calls has more.
 */
export function cachedMessages<Message extends { role: string }>(messages: Message[]): Message[] {
  return messages.filter(({ role }) => role === 'user').slice(-2)
}
