import { type Format, Reply, type StreamEvent } from './format.js'
import { jsonLines } from './framing.js'

type Message = { role: string; content?: string; thinking?: string; tool_calls?: { function?: { name?: string } }[] }
type Body = {
  messages: Message[]
  think?: boolean | string
  options?: { num_ctx?: number }
  truncate?: boolean
  shift?: boolean
}
type Data = { error?: string; message?: Message; done?: boolean; prompt_eval_count?: number; eval_count?: number }

export const ollama: Format<Body, Message> = {
  path: /\/api\/chat$/,
  framing: jsonLines,
  clean(body, { window }) {
    delete body.think
    // By default Ollama drops old messages, and old tokens while it writes, and says nothing.
    body.truncate = false
    body.shift = false
    if (window) body.options = { ...body.options, num_ctx: window }
  },
  efforts: (effort) =>
    (effort === 'none' ? [false, undefined] : [effort, true]).map((think) => (body) => {
      body.think = think
    }),
  editSystem({ messages: [first] }, edit) {
    if (first?.role === 'system' && first.content) first.content = edit(first.content)
  },
  messages: (body) => body.messages,
  newReply: () => new OllamaReply(),
}

class OllamaReply extends Reply<Data> {
  read({ data }: StreamEvent<Data>): boolean {
    const { error, message, done } = data
    if (error) this.error = { status: 500, body: data }
    if (done) this.finished = true
    this.count({ input: data.prompt_eval_count, output: data.eval_count })
    for (const call of message?.tool_calls ?? []) this.beginCall(call.function?.name)
    this.text += message?.content ?? ''
    return Boolean(message?.content || message?.thinking)
  }
}
