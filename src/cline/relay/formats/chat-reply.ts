import { randomBytes } from 'node:crypto'
import { Reply, type StreamEvent } from './format.js'

export type Content = string | { type?: string; text?: string }[] | null
/** OpenRouter's `reasoning_details`, and by call id the `extra_content` in which Gemini puts a signature. */
export type ChatNote = { details: Detail[]; extras: Record<string, unknown> }

type Detail = { type?: string; index?: number; text?: string; summary?: string; signature?: string | null }
type CallPiece = {
  index?: number
  id?: string | null
  function?: { name?: string | null; arguments?: string | object | null }
  extra_content?: unknown
}
type Call = { index?: number; id: string; name: string; json: string; extra?: unknown }
type Tokens = {
  prompt_tokens?: number
  completion_tokens?: number
  total_tokens?: number
  prompt_tokens_details?: { cached_tokens?: number; cache_write_tokens?: number } | null
  prompt_cache_hit_tokens?: number
  cached_tokens?: number
  cost?: unknown
}
type Delta = {
  content?: Content
  reasoning?: string
  reasoning_content?: string
  reasoning_details?: Detail[] | null
  tool_calls?: (CallPiece & { type?: string })[] | null
}
type Data = {
  error?: { code?: unknown } | string | null
  usage?: Tokens | null
  x_groq?: { usage?: Tokens }
  choices?: { index?: number; delta?: Delta; finish_reason?: string | null; usage?: Tokens }[]
}

export function textOf(content: Content | undefined): string {
  return Array.isArray(content) ? content.map(({ text }) => text ?? '').join('') : (content ?? '')
}

/** Servers cut tool calls into pieces in many ways, and some add blank ones. Cline gets them whole, at the end. */
export class ChatReply extends Reply<Data> {
  #calls: Call[] = []
  readonly #details: Detail[] = []

  read({ data }: StreamEvent<Data>): boolean {
    const { delta = {}, finish_reason: reason, usage } = data.choices?.[0] ?? {}
    if (data.error || reason === 'error') {
      const code = typeof data.error === 'object' ? Number(data.error?.code) : Number.NaN
      this.error = { status: code >= 400 && code < 600 ? code : 500, body: data }
    }
    this.#addTokens(data.usage ?? usage ?? data.x_groq?.usage)
    for (const piece of delta?.tool_calls ?? []) this.#addCall(piece)
    delete delta?.tool_calls
    for (const detail of delta?.reasoning_details ?? []) this.#addDetail(detail)
    this.text += textOf(delta?.content)
    if (reason && !this.finished) this.#finish()
    return Boolean(delta?.content || delta?.reasoning || delta?.reasoning_content)
  }

  override release(events: StreamEvent<Data>[]): StreamEvent<Data>[] {
    const last = events.find(({ data }) => data.choices?.[0]?.finish_reason)?.data.choices?.[0]
    if (!last) return events
    const calls = this.#calls.map(({ id, name, json }, index) => ({
      ...{ index, id, type: 'function' },
      function: { name, arguments: json.trim() || '{}' },
    }))
    if (calls.length) last.delta = { ...last.delta, tool_calls: calls }
    else if (last.finish_reason === 'tool_calls') last.finish_reason = 'stop'
    return events
  }

  override note(): ChatNote | undefined {
    const extras = this.#calls.flatMap(({ id, extra }) => (extra ? [[id, extra]] : []))
    if (this.#details.length + extras.length === 0) return undefined
    return { details: this.#details, extras: Object.fromEntries(extras) }
  }

  #addCall({ index, id, function: part, extra_content: extra }: CallPiece): void {
    let call = this.#calls.findLast((known) => known.index === index)
    // Some servers give every call the same index, or none.
    if (!call || (id && call.id && id !== call.id && part?.name)) {
      call = { index, id: '', name: '', json: '' }
      this.#calls.push(call)
    }
    const json = part?.arguments ?? ''
    call.id ||= id ?? ''
    call.name ||= part?.name?.trim() ?? ''
    call.json += typeof json === 'string' ? json : JSON.stringify(json)
    call.extra ??= extra
  }

  #finish(): void {
    this.finished = true
    this.#calls = this.#calls.filter(({ name, json }) => name || /[^\s{}]/.test(json))
    for (const call of this.#calls) {
      // Mistral takes only ids of nine letters and digits.
      call.id ||= randomBytes(5).toString('hex').slice(1)
      this.beginCall(call.name, call.id)
    }
  }

  /** A text or a summary comes in pieces, with its signature last. Encrypted blocks come whole. */
  #addDetail(piece: Detail): void {
    const last = this.#details.at(-1)
    const field = piece.type === 'reasoning.text' ? 'text' : piece.type === 'reasoning.summary' ? 'summary' : undefined
    if (!field || !last || last.type !== piece.type || last.index !== piece.index || (last.signature && piece.text)) {
      this.#details.push({ ...piece })
      return
    }
    const given = Object.entries(piece).filter(([, value]) => value)
    Object.assign(last, Object.fromEntries(given), { [field]: (last[field] ?? '') + (piece[field] ?? '') })
  }

  #addTokens(tokens: Tokens | undefined): void {
    if (!tokens) return
    const { prompt_tokens: input = 0, prompt_tokens_details: cache } = tokens
    this.count({
      input,
      // xAI and Gemini count reasoning in the total alone.
      output: Math.max(tokens.completion_tokens ?? 0, (tokens.total_tokens ?? 0) - input),
      read: cache?.cached_tokens ?? tokens.prompt_cache_hit_tokens ?? tokens.cached_tokens,
      written: cache?.cache_write_tokens,
      cost: tokens.cost,
    })
  }
}
