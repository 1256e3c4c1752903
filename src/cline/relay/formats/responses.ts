import { type Format, levelsFor, Reply, type StreamEvent } from './format.js'
import { serverSentEvents } from './framing.js'

type Item = { role?: string; content?: unknown }
type Body = {
  input: Item[]
  tools?: { type: string }[]
  include?: string[]
  truncation?: string
  reasoning?: { effort?: string }
}
type Fault = { code?: string | null }
type Data = Fault & {
  type?: string
  delta?: string
  error?: Fault
  item?: { type: string; name?: string }
  response?: {
    error?: Fault | null
    usage?: {
      input_tokens: number
      output_tokens: number
      input_tokens_details?: { cached_tokens?: number; cache_write_tokens?: number }
    } | null
  }
}

const STATUS: Record<string, number> = { rate_limit_exceeded: 429, server_error: 500, server_is_overloaded: 503 }

export const responses: Format<Body, Item> = {
  path: /\/responses$/,
  framing: serverSentEvents,
  clean(body, { providerTools: { search, images } }) {
    delete body.reasoning
    // With `auto`, OpenAI drops the start of a long conversation and says nothing. Without it, the request fails.
    delete body.truncation
    const allowed = ['function', 'custom', search && 'web_search', images && 'image_generation']
    body.tools &&= body.tools.filter(({ type }) => allowed.includes(type))
    body.include &&= body.include.filter((part) => search || !part.startsWith('web_search'))
  },
  efforts: (effort) =>
    levelsFor(effort).map((level) => (body) => {
      if (level) body.reasoning = { effort: level }
    }),
  editSystem({ input: [first] }, edit) {
    if (typeof first?.content === 'string') first.content = edit(first.content)
  },
  messages: (body) => body.input,
  newReply: () => new ResponsesReply(),
}

class ResponsesReply extends Reply<Data> {
  read({ data }: StreamEvent<Data>): boolean {
    const { type = '', item, response } = data
    if (type === 'error' || type === 'response.failed') {
      const error = response?.error ?? data.error ?? data
      this.error = { status: STATUS[error.code ?? 'server_error'] ?? 400, body: { error } }
    }
    if (type === 'response.completed' || type === 'response.incomplete') this.finished = true
    if (response?.usage) {
      const { input_tokens: input, output_tokens: output, input_tokens_details: cache } = response.usage
      this.count({ input, output, read: cache?.cached_tokens, written: cache?.cache_write_tokens })
    }
    if (type === 'response.output_item.added' && item?.type === 'function_call') this.beginCall(item.name)
    if (type === 'response.output_text.delta') this.text += data.delta ?? ''
    return type.endsWith('text.delta') || (type === 'response.output_item.done' && /_call$/.test(item?.type ?? ''))
  }
}
