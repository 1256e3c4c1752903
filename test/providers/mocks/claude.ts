// What Claude does alike on Anthropic's API and on Bedrock.
import { hash, need, tokensIn } from './wire.js'

const LOOK_BACK = 20
const SHORTEST_CACHED = 1024
/** Anthropic's prices for a write to the five-minute cache, and for a read, as parts of the price of plain input. */
const RATES = { written: 1.25, read: 0.1 }

/** A block of the prompt, in the order tools, system, messages. */
export type Block = {
  content: unknown
  marked?: boolean
  thinking?: { text: string; signature: string }
  callId?: string
}

export class Claude {
  /** For each request, in tokens at the price of plain input. */
  readonly billed: number[] = []
  readonly #cache = new Set<string>()
  readonly #signedCalls = new Set<string>()

  /** The 4.5 models take a budget, and later ones a level. The 5.5 models cannot stop thinking. */
  checkEffort(model: string, { thinking, output_config }, maxTokens: number) {
    const byBudget = model.includes('4-5')
    const types = [byBudget ? 'enabled' : 'adaptive', ...(model.includes('5-5') ? [] : ['disabled'])]
    need(
      !thinking || types.includes(thinking.type),
      `"thinking.type.${thinking?.type}" is not supported for this model.`,
    )
    need(!byBudget || !output_config?.effort, 'This model does not support the effort parameter.')
    need(['low', 'medium', 'high', 'max', undefined].includes(output_config?.effort), 'output_config.effort: invalid')
    const budget = thinking?.type === 'enabled' ? thinking.budget_tokens : undefined
    need(
      budget === undefined || (budget >= 1024 && budget < maxTokens),
      '`max_tokens` must be over `thinking.budget_tokens`',
    )
    return thinking || output_config ? { thinking, output_config } : undefined
  }

  /** `lastReply` has the blocks of the reply whose results the request brings, if it brings nothing else. */
  checkBlocks(blocks: Block[], lastReply: Block[] = []) {
    need(blocks.filter(({ marked }) => marked).length <= 4, 'A maximum of 4 blocks with cache_control may be provided.')
    blocks.forEach(({ thinking, marked }, index) => {
      if (!thinking) return
      need(!marked, 'cache_control cannot be set for thinking blocks')
      const valid = thinking.signature === this.#signature(blocks.slice(0, index), thinking.text)
      need(valid, 'Invalid `signature` in `thinking` block. The block is bound to a different conversation.')
    })
    const signed = lastReply.some(({ callId }) => callId && this.#signedCalls.has(callId))
    need(!signed || lastReply[0].thinking, 'Expected `thinking` or `redacted_thinking`, but found `tool_use`.')
  }

  sign(blocks: Block[], thought: string, callIds: string[]) {
    for (const id of callIds) this.#signedCalls.add(id)
    return this.#signature(blocks, thought)
  }

  /** Reads the longest cached prefix that ends at most 20 blocks before a mark, and writes the prefix up to each mark. */
  count(blocks: Block[]) {
    let [key, total] = ['', 0]
    const prefixes = blocks.map(({ content }) => {
      key = hash([key, content])
      total += tokensIn(content)
      return { key, tokens: total }
    })
    const marks = blocks.flatMap(({ marked }, index) =>
      marked && prefixes[index].tokens >= SHORTEST_CACHED ? index : [],
    )
    const hits = marks
      .flatMap((mark) => prefixes.slice(Math.max(0, mark + 1 - LOOK_BACK), mark + 1))
      .filter((prefix) => this.#cache.has(prefix.key))
    const read = Math.max(0, ...hits.map(({ tokens }) => tokens))
    const written = Math.max(0, ...marks.map((mark) => prefixes[mark].tokens - read))
    for (const mark of marks) this.#cache.add(prefixes[mark].key)
    const plain = total - read - written
    this.billed.push(plain + written * RATES.written + read * RATES.read)
    return { plain, read, written }
  }

  #signature(before: Block[], thought: string) {
    return hash([before.map(({ content }) => content), thought])
  }
}
