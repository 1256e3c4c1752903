import type { EventOf, SessionEvent } from '../../protocol/events.js'
import { notice } from '../../protocol/notice.js'
import type { TurnStatus } from '../../protocol/values.js'
import { describeCall } from '../calls/call.js'
import { describeResult } from '../calls/result.js'
import { type Block, type Message, usageOf } from './messages.js'
import type { NativeRow } from './native-row.js'
import { attachmentOf, isInjected, textOf, unwrapPrompt } from './prompt.js'
import { describeTaskCall } from './tasks/tools.js'
import { type CallBlock, pairTools, type ResultBlock } from './tool-pairs.js'

export type TimedEvent = SessionEvent & { at: string }

const REFUSAL =
  /^(The user denied this operation|Skipping tool .*due to user rejecting|User rejected the tool call|Tool ".*" was (denied by user|not approved)|Denied by( [\w ]+)? user)/

/** A session as our own events, with every turn and every tool call closed. */
export function translate(messages: Message[], row: Pick<NativeRow, 'prompt' | 'startedAt'>): TimedEvent[] {
  const translation = new Translation(pairTools(messages), row.startedAt)
  for (const message of messages) translation.add(message)
  // Cline saves the first prompt in the artifact only with the first reply.
  if (!messages.length && row.prompt) {
    translation.add({ role: 'user', content: [{ type: 'text', text: row.prompt }] })
  }
  translation.endTurn()
  return translation.events
}

class Translation {
  readonly events: TimedEvent[] = []
  readonly #results: Map<CallBlock, ResultBlock>
  readonly #openCalls = new Map<string, CallBlock>()
  #turn: { id: string; messages: Message[]; status: TurnStatus } | undefined
  #turns = 0

  constructor(
    private readonly calls: Map<ResultBlock, CallBlock>,
    private at: string,
  ) {
    this.#results = new Map([...calls].map(([result, call]) => [call, result]))
  }

  add(message: Message): void {
    const at = message.ts ? new Date(message.ts).toISOString() : this.at
    if (message.role === 'user') this.#addUser(message, at)
    else this.#addAssistant(message, at)
  }

  endTurn(): void {
    if (!this.#turn) return
    for (const call of this.#openCalls.values()) this.#endCall(call)
    const { id, status, messages } = this.#turn
    this.#push({ type: 'turn.ended', turnId: id, status, usage: usageOf(messages), error: null })
    this.#turn = undefined
  }

  #addUser(message: Message, at: string): void {
    const said = message.content.filter((block) => block.type !== 'tool_result')
    const answers = said.length < message.content.length
    const text = unwrapPrompt(textOf(message))
    if (said.length && !answers && !message.metadata?.displayRole && !isInjected(message, text)) {
      this.endTurn()
      this.at = at
      const attachments = said.flatMap((block) => attachmentOf(block) ?? [])
      this.#startTurn(message, { text, ...(attachments.length ? { attachments } : {}) })
      for (const block of said) if (block.type !== 'text' && !attachmentOf(block)) this.#unavailable(block)
      return
    }
    this.at = at
    for (const block of message.content) {
      const call = block.type === 'tool_result' ? this.calls.get(block) : undefined
      if (call && this.#openCalls.get(call.id) === call) this.#endCall(call)
    }
    if (text) this.#notice(message, text)
    for (const block of said) if (block.type !== 'text') this.#unavailable(block)
  }

  #addAssistant(message: Message, at: string): void {
    this.at = at
    const turn = this.#turn ?? this.#startTurn(message, { text: '' })
    turn.messages.push(message)
    const displayRole = message.metadata?.displayRole
    if (displayRole) this.#notice(message, textOf(message))
    if (displayRole === 'error') turn.status = 'failed'
    else if (displayRole === 'interrupted') turn.status = 'interrupted'
    else if (!displayRole) turn.status = 'completed'
    for (const block of message.content) {
      if (block.type === 'text') this.#say('text', displayRole ? '' : block.text)
      else if (block.type === 'thinking') this.#say('reasoning', block.thinking)
      else if (block.type === 'tool_use') {
        const abandoned = this.#openCalls.get(block.id)
        if (abandoned) this.#endCall(abandoned)
        this.#openCalls.set(block.id, block)
        const call = describeTaskCall(block) ?? describeCall(block.id, block.name, block.input ?? null)
        this.#push({ type: 'tool.called', call })
        turn.status = 'interrupted'
      } else this.#unavailable(block)
    }
  }

  /** The id holds the message's, so that a later import can tell a session that grew from one that was rewritten. */
  #startTurn({ id }: Message, prompt: Pick<EventOf<'turn.started'>, 'text' | 'attachments'>) {
    const turnId = `${++this.#turns}-${(id ?? '').slice(0, 64).replace(/[^\w-]/g, '')}`
    this.#turn = { id: turnId, messages: [], status: 'interrupted' }
    this.#push({ type: 'turn.started', turnId, ...prompt })
    return this.#turn
  }

  #endCall(call: CallBlock): void {
    this.#openCalls.delete(call.id)
    const stored = this.#results.get(call)
    if (!stored) {
      this.#push({ type: 'tool.ended', callId: call.id, status: 'interrupted', output: '' })
      return
    }
    const result = describeResult(stored.content, Boolean(stored.is_error))
    const status = stored.is_error && REFUSAL.test(result.output) ? 'rejected' : result.status
    this.#push({ type: 'tool.ended', callId: call.id, ...result, status })
    // An unattended run gives its answer in this call, and says nothing after it.
    const summary = (call.input as { summary?: unknown } | null | undefined)?.summary
    if (call.name === 'submit_and_exit' && status === 'completed' && this.#turn) {
      this.#say('text', typeof summary === 'string' ? summary : '')
      this.#turn.status = 'completed'
    }
  }

  #say(type: 'text' | 'reasoning', text: string): void {
    if (text) this.#push({ type, text: this.events.at(-1)?.type === type ? `\n\n${text}` : text })
  }

  #notice({ metadata }: Message, text: string): void {
    const failed = metadata?.displayRole === 'error'
    this.#push(failed ? notice('error', 'provider_error', text) : notice('info', 'injected_prompt', text))
  }

  #unavailable(block: Block): void {
    const kind = block.type === 'other' ? block.nativeType : block.type
    this.#push(notice('info', 'content_unavailable', `Content unavailable: ${kind.replaceAll('_', ' ')}.`))
  }

  #push(event: SessionEvent): void {
    this.events.push(Object.assign(event, { at: this.at }))
  }
}
