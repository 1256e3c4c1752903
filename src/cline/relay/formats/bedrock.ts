import { parseObject } from '../../../platform/lines.js'
import { type ClaudeEffort, cachedMessages, claudeEfforts } from './claude.js'
import { type Format, levelsFor, Reply, type StreamEvent } from './format.js'
import { awsEventStream } from './framing.js'

type Block = {
  text?: string
  toolUse?: { toolUseId: string; name: string; input?: unknown }
  reasoningContent?: { reasoningText?: { text: string; signature?: string }; redactedContent?: string }
  cachePoint?: object
}
type Message = { role: string; content: Block[] }
type Body = {
  system?: Block[]
  messages: Message[]
  toolConfig?: object
  inferenceConfig?: { maxTokens?: number }
  additionalModelRequestFields?: ClaudeEffort & { reasoningConfig?: object; reasoning_effort?: string }
}
type Data = {
  contentBlockIndex?: number
  start?: Block
  delta?: {
    text?: string
    toolUse?: { input?: string }
    reasoningContent?: { text?: string; signature?: string; redactedContent?: string }
  }
  usage?: { inputTokens: number; outputTokens: number; cacheReadInputTokens?: number; cacheWriteInputTokens?: number }
}

const STATUS: Record<string, number> = { validationException: 400, throttlingException: 429 }
/** Other models refuse a cache point, or take none after a tool's result. */
const CACHING_MODELS = /claude-(?!v2|instant|3-(haiku|sonnet|opus|5-sonnet))/

export const bedrock: Format<Body, Message> = {
  path: /\/converse-stream$/,
  framing: awsEventStream,
  clean(body, { path }) {
    const { thinking, output_config, reasoningConfig, reasoning_effort, ...rest } =
      body.additionalModelRequestFields ?? {}
    body.additionalModelRequestFields = Object.keys(rest).length ? rest : undefined
    if (!CACHING_MODELS.test(path)) return
    body.system &&= body.system.filter(({ cachePoint }) => !cachePoint)
    for (const message of body.messages) message.content = message.content.filter(({ cachePoint }) => !cachePoint)
  },
  efforts(effort, { path }) {
    const nova = effort === 'none' ? {} : { reasoningConfig: { type: 'enabled', maxReasoningEffort: effort } }
    // An inference profile's ARN does not say which model it is.
    const ways: ((maxTokens?: number) => object)[] = /claude|application-inference-profile/.test(path)
      ? claudeEfforts(effort)
      : path.includes('nova')
        ? [() => nova]
        : levelsFor(effort).map((level) => () => ({ reasoning_effort: level }))
    return ways.map((fields) => (body) => {
      const { additionalModelRequestFields: others, inferenceConfig } = body
      body.additionalModelRequestFields = { ...others, ...fields(inferenceConfig?.maxTokens) }
    })
  },
  editSystem({ system }, edit) {
    if (system?.[0]?.text) system[0].text = edit(system[0].text)
  },
  messages: (body) => body.messages,
  replay: {
    start: ({ system, toolConfig }) => [system, toolConfig],
    identify: ({ role, content }) =>
      role === 'assistant'
        ? {
            text: content.map(({ text }) => text ?? '').join(''),
            callIds: content.flatMap(({ toolUse }) => toolUse?.toolUseId ?? []),
          }
        : undefined,
    restore(message, note) {
      message.content = note as Block[]
    },
  },
  markCache({ system, messages }, { path }) {
    if (!CACHING_MODELS.test(path)) return
    for (const blocks of [system, ...cachedMessages(messages).map(({ content }) => content)]) {
      if (blocks?.length) blocks.push({ cachePoint: { type: 'default' } })
    }
  },
  newReply: () => new BedrockReply(),
}

type Pieces = { text: string; thought: string; signature: string; redacted?: string; call?: Block['toolUse'] }

class BedrockReply extends Reply<Data> {
  readonly #blocks = new Map<number, Pieces>()

  read({ name = '', data }: StreamEvent<Data>): boolean {
    const { contentBlockIndex: index, start, delta = {}, usage } = data
    if (name.endsWith('Exception')) this.error = { status: STATUS[name] ?? 500, body: data }
    if (name === 'messageStop') this.finished = true
    if (usage) {
      const { cacheReadInputTokens: read = 0, cacheWriteInputTokens: written = 0 } = usage
      this.count({ input: usage.inputTokens + read + written, output: usage.outputTokens, read, written })
    }
    if (index === undefined) return false
    const block = this.#blocks.get(index) ?? { text: '', thought: '', signature: '' }
    this.#blocks.set(index, block)
    if (start?.toolUse) this.beginCall(start.toolUse.name, start.toolUse.toolUseId)
    block.call ??= start?.toolUse
    block.text += delta.text ?? delta.toolUse?.input ?? ''
    block.thought += delta.reasoningContent?.text ?? ''
    block.signature += delta.reasoningContent?.signature ?? ''
    block.redacted ??= delta.reasoningContent?.redactedContent
    this.text += delta.text ?? ''
    return Boolean(delta.text || delta.reasoningContent?.text)
  }

  override note(): Block[] | undefined {
    const blocks = [...this.#blocks.values()].flatMap(({ text, thought, signature, redacted, call }): Block[] => {
      if (call) return [{ toolUse: { toolUseId: call.toolUseId, name: call.name, input: parseObject(text) ?? {} } }]
      if (redacted) return [{ reasoningContent: { redactedContent: redacted } }]
      if (signature) return [{ reasoningContent: { reasoningText: { text: thought, signature } } }]
      return text.trim() ? [{ text }] : []
    })
    return blocks.some(({ reasoningContent }) => reasoningContent) ? blocks : undefined
  }
}
