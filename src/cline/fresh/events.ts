import { describeCall } from '../calls/call.js'
import { describeResult } from '../calls/result.js'
import type { AgentEvent } from '../connection.js'

/** The `event` of an `agent_event` line of `cline --json`. */
export type JsonEvent = {
  type?: string
  contentType?: string
  text?: string
  reasoning?: string
  toolName?: string
  toolCallId?: string
  input?: unknown
  output?: unknown
  error?: string | { message?: string }
}

/** `--yolo` goes on until the model calls this, and its summary is the answer. */
const FINAL_TOOL = 'submit_and_exit'

/** Translates one run. Text is taken from the pieces alone, since the end of a message and of the run repeat it. */
export class JsonRun {
  /** The text since the last tool. */
  #said = ''
  #newParagraph = false

  constructor(private readonly cwd: string) {}

  translate(event: JsonEvent): AgentEvent[] {
    const { type, contentType, text, reasoning, toolName = 'unknown', toolCallId: callId = '' } = event
    if (type === 'iteration_start' || toolName === FINAL_TOOL) this.#newParagraph = true
    if (type === 'content_start' && contentType === 'text' && text) return this.#say(text)
    if (type === 'content_start' && contentType === 'reasoning' && reasoning)
      return [{ type: 'reasoning', text: reasoning }]
    if (contentType !== 'tool') return []
    if (toolName === FINAL_TOOL) return type === 'content_start' ? this.#summary(event.input) : []
    if (type === 'content_end')
      return [{ type: 'tool.ended', callId, ...describeResult(event.error ?? event.output, Boolean(event.error)) }]
    if (type !== 'content_start') return []
    this.#said = ''
    return [
      { type: 'tool.called', call: describeCall(callId, toolName, event.input, this.cwd) },
      {
        type: 'tool.decided',
        callId,
        allowed: true,
        by: 'policy',
        reason: 'A fresh-only session runs its tools unasked.',
      },
    ]
  }

  #summary(input: unknown): AgentEvent[] {
    const summary = String((input as { summary?: unknown } | undefined)?.summary ?? '').trim()
    return this.#said.includes(summary) ? [] : this.#say(summary)
  }

  #say(piece: string): AgentEvent[] {
    const text = this.#said && this.#newParagraph ? `\n\n${piece}` : piece
    this.#newParagraph = false
    this.#said += text
    return [{ type: 'text', text }]
  }
}
