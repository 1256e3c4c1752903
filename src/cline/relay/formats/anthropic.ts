import { parseObject } from '../../../platform/lines.js'
import { type ClaudeEffort, cachedMessages, claudeEfforts } from './claude.js'
import { type Format, Reply, type StreamEvent } from './format.js'
import { serverSentEvents } from './framing.js'

type Block = {
  type: string
  text?: string
  thinking?: string
  signature?: string
  citations?: unknown[]
  id?: string
  name?: string
  input?: unknown
  tool_use_id?: string
  cache_control?: object
}
type Message = { role: string; content: Block[] }
type Body = ClaudeEffort & {
  model?: string
  max_tokens?: number
  system?: Block[]
  messages: Message[]
  tools?: { type?: string }[]
  cache_control?: object
}
type Tokens = Partial<
  Record<'input_tokens' | 'output_tokens' | 'cache_read_input_tokens' | 'cache_creation_input_tokens', number | null>
>
type Data = {
  type: string
  index: number
  message?: { usage?: Tokens }
  content_block?: Block
  delta?: Partial<Block> & { partial_json?: string; citation?: unknown; stop_reason?: string }
  usage?: Tokens
  error?: { type?: string }
}

const STATUS: Record<string, number> = { invalid_request_error: 400, rate_limit_error: 429, overloaded_error: 529 }

export const anthropic: Format<Body, Message> = {
  path: /\/messages$|:streamRawPredict$/,
  framing: serverSentEvents,
  clean(body, { providerTools }) {
    delete body.thinking
    delete body.output_config
    delete body.cache_control
    body.tools &&= body.tools.filter(
      ({ type = 'custom' }) => type === 'custom' || (providerTools.search && type.startsWith('web_search')),
    )
    for (const block of [...(body.system ?? []), ...body.messages.flatMap(({ content }) => content)]) {
      delete block.cache_control
    }
  },
  efforts: (effort) => claudeEfforts(effort).map((fields) => (body) => Object.assign(body, fields(body.max_tokens))),
  editSystem({ system }, edit) {
    if (system?.[0]?.text) system[0].text = edit(system[0].text)
  },
  messages: (body) => body.messages,
  replay: {
    start: ({ model, system, tools }) => [model, system, tools],
    identify: ({ role, content }) =>
      role === 'assistant'
        ? {
            text: content.map(({ text }) => text ?? '').join(''),
            callIds: content.flatMap(({ type, id }) => (type === 'tool_use' && id ? [id] : [])),
          }
        : undefined,
    restore(message, note) {
      message.content = note as Block[]
    },
  },
  markCache({ system, messages }) {
    for (const blocks of [system, ...cachedMessages(messages).map(({ content }) => content)]) {
      const last = blocks?.at(-1)
      if (last) last.cache_control = { type: 'ephemeral' }
    }
  },
  newReply: (resumed) => new AnthropicReply(resumed),
}

class AnthropicReply extends Reply<Data> {
  readonly #blocks = new Map<number, Block>()
  #json = ''
  readonly #tokens: Tokens = {}
  #firstInput = 0

  constructor(private readonly resumed: boolean) {
    super()
  }

  read({ data }: StreamEvent<Data>): boolean {
    const { type, index, content_block: started, delta = {} } = data
    if (type === 'error') this.error = { status: STATUS[data.error?.type ?? ''] ?? 500, body: data }
    if (delta.stop_reason) this.finished = true
    this.#addTokens(data.message?.usage ?? data.usage)
    if (started) this.#begin(index, { ...started })
    const block = this.#blocks.get(index)
    if (!block) return false
    for (const field of ['text', 'thinking', 'signature'] as const) {
      if (delta[field]) block[field] = (block[field] ?? '') + delta[field]
    }
    if (delta.citation) block.citations = [...(block.citations ?? []), delta.citation]
    this.text += delta.text ?? ''
    this.#json += delta.partial_json ?? ''
    if (type === 'content_block_stop' && this.#json) block.input = parseObject(this.#json) ?? {}
    return Boolean(delta.text || delta.thinking || started?.tool_use_id)
  }

  override release(events: StreamEvent<Data>[]): StreamEvent<Data>[] {
    return this.resumed ? events.filter(({ data }) => data.type !== 'message_start') : events
  }

  override note(): Block[] | undefined {
    const blocks = [...this.#blocks.values()].filter(({ type, text }) => type !== 'text' || text?.trim())
    return blocks.some(({ type }) => type !== 'text' && type !== 'tool_use') ? blocks : undefined
  }

  /** With a search, the final count adds up every pass over the conversation. */
  override contextTokens(): number | null {
    const searched = [...this.#blocks.values()].some(({ type }) => type === 'server_tool_use')
    return searched && this.usage ? this.#firstInput + this.usage.outputTokens : super.contextTokens()
  }

  #begin(index: number, block: Block): void {
    this.#blocks.set(index, block)
    this.#json = ''
    if (block.type === 'tool_use') this.beginCall(block.name, block.id)
  }

  #addTokens(update: Tokens | undefined): void {
    if (!update) return
    Object.assign(this.#tokens, Object.fromEntries(Object.entries(update).filter(([, count]) => count)))
    const read = this.#tokens.cache_read_input_tokens ?? 0
    const written = this.#tokens.cache_creation_input_tokens ?? 0
    const input = (this.#tokens.input_tokens ?? 0) + read + written
    this.#firstInput ||= input
    this.count({ input, output: this.#tokens.output_tokens ?? 0, read, written })
  }
}
