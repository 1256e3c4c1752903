import type { IncomingHttpHeaders } from 'node:http'

export type ModelRequest = {
  path: string
  headers: IncomingHttpHeaders
  /** The body as it was sent. */
  raw: string
  model: string
  /** Names of the tools on offer. */
  tools: string[]
  /** The text of the person's latest message. */
  prompt: string
  /** How many times the model has already replied to that message. */
  step: number
  /** Results of the tools called since that message. */
  toolResults: string[]
}

export type ModelReply = {
  /** A list is sent as one chunk for each entry. */
  text?: string | string[]
  reasoning?: string
  tools?: { name: string; input: unknown; id?: string }[]
  /** A pause before each chunk. */
  pauseMs?: number
  /** Leave the stream open after the content. */
  hang?: boolean
  /** Answer with an HTTP error in place of a completion. */
  error?: { status: number; message: string; headers?: Record<string, string> }
}

export type Script = (request: ModelRequest) => ModelReply | Promise<ModelReply>

/** What every reply reports. */
export const SCRIPTED_USAGE = { inputTokens: 1000, outputTokens: 20, cacheReadTokens: 400 }

type Message = { role: string; content?: string | { text?: string }[] | null }
type Body = { model?: string; messages?: Message[]; tools?: { function?: { name: string } }[] }

/** A message with which the host carries a turn on, and that holds none of a person's words. */
const FROM_THE_HOST =
  /^(<user_input[^>]*>)?(\s*<session_notice>(?:(?!<\/session_notice>).)*<\/session_notice>)+(<\/user_input>)?$/s

export function describeRequest(path: string, headers: IncomingHttpHeaders, raw: string): ModelRequest {
  const body: Body = headers['content-type']?.includes('json') && raw ? JSON.parse(raw) : {}
  const messages = body.messages ?? []
  const promptIndex = messages.findLastIndex(
    // A tool's images follow it in a message of the user's that has no text.
    (message) => message.role === 'user' && textOf(message) !== '' && !FROM_THE_HOST.test(textOf(message)),
  )
  const since = messages.slice(promptIndex + 1)
  return {
    path,
    headers,
    raw,
    model: body.model ?? '',
    tools: body.tools?.map((tool) => tool.function?.name ?? '') ?? [],
    prompt: textOf(messages[promptIndex]),
    step: since.filter((message) => message.role === 'assistant').length,
    toolResults: since.filter((message) => message.role === 'tool').map(textOf),
  }
}

function textOf(message: Message | undefined): string {
  const content = message?.content ?? ''
  return typeof content === 'string' ? content : content.map((part) => part.text ?? '').join('\n')
}
