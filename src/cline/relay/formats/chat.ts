import type { Effort } from '../../../protocol/modes.js'
import { type ChatNote, ChatReply, type Content, textOf } from './chat-reply.js'
import { type Format, levelsFor, type Setting, THINKING_BUDGETS } from './format.js'
import { serverSentEvents } from './framing.js'

type Message = {
  role: string
  content?: Content
  tool_calls?: { id: string; extra_content?: unknown }[]
  reasoning_content?: string
  reasoning_details?: unknown
  cache_control?: object
}
type Body = {
  model?: string
  messages: Message[]
  tools?: { function?: { name?: string } }[]
  cache_control?: object
  [field: string]: unknown
}

const EFFORT_FIELDS = ['reasoning_effort', 'reasoning', 'thinking', 'enable_thinking', 'thinking_budget']

function effortFields(effort: Effort, { provider }: Setting): object[] {
  const levels = levelsFor(effort)
  if (provider.effortField === 'reasoning')
    return levels.map((level) => (level ? { reasoning: { effort: level } } : {}))
  if (provider.effortField === 'thinking') {
    const thinking = { type: effort === 'none' ? 'disabled' : 'enabled' }
    return effort === 'none' ? [{ thinking }, {}] : [{ thinking, reasoning_effort: effort }, { thinking }]
  }
  if (provider.effortField === 'enable_thinking') {
    return effort === 'none'
      ? [{ enable_thinking: false }, {}]
      : [{ enable_thinking: true, thinking_budget: THINKING_BUDGETS[effort] }]
  }
  return levels.map((level) => ({ reasoning_effort: level }))
}

export const chat: Format<Body, Message> = {
  path: /\/chat\/completions$/,
  framing: serverSentEvents,
  clean(body, { provider, providerTools }) {
    for (const field of EFFORT_FIELDS) delete body[field]
    // Cline's own service has its search offered as a function, which Cline runs without asking.
    body.tools &&= body.tools.filter((tool) => providerTools.search || tool.function?.name !== 'web_search')
    for (const message of body.messages) {
      if (provider.refusesOwnReasoning) delete message.reasoning_content
      // The mark on the request as a whole follows the end of the conversation. Cline's second one stays on the prompt.
      if (body.cache_control) delete message.cache_control
    }
  },
  efforts: (effort, setting) => effortFields(effort, setting).map((fields) => (body) => Object.assign(body, fields)),
  editSystem({ messages: [first] }, edit) {
    if (first?.role === 'system' && typeof first.content === 'string') first.content = edit(first.content)
  },
  messages: (body) => body.messages,
  replay: {
    start: ({ model, tools }) => [model, tools],
    identify: ({ role, content, tool_calls = [] }) =>
      role === 'assistant' ? { text: textOf(content), callIds: tool_calls.map(({ id }) => id) } : undefined,
    restore(message, note) {
      const { details, extras } = note as ChatNote
      if (details.length) message.reasoning_details = details
      for (const call of message.tool_calls ?? []) call.extra_content ??= extras[call.id]
    },
  },
  newReply: () => new ChatReply(),
}
