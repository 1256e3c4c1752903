import type {
  RequestPermissionRequest,
  RequestPermissionResponse,
  SessionUpdate,
  ToolCallUpdate,
} from '@agentclientprotocol/sdk'
import type { ToolCall } from '../../protocol/events.js'
import { notice } from '../../protocol/notice.js'
import { describeCall } from '../calls/call.js'
import { describeResult } from '../calls/result.js'
import type { TurnListener } from '../connection.js'

type OpenCall = { nativeId: string; call: ToolCall; asked: boolean; started: boolean; allowed?: boolean }

/** Translates what Cline says over ACP during one turn. */
export class AcpTurn {
  /** Oldest first. Some providers give several calls one id, and Cline runs them in order. */
  readonly #open: OpenCall[] = []
  #calls = 0
  #toldOfUsage = false

  constructor(
    private readonly listener: TurnListener,
    private readonly cwd: string,
    /** Called when a round of tools is over, which is when Cline asks the model again. */
    private readonly onRoundOver: () => void,
  ) {}

  get waitingCalls(): ToolCall[] {
    return this.#open.filter(({ allowed, started }) => allowed && !started).map(({ call }) => call)
  }

  update(update: SessionUpdate): void {
    switch (update.sessionUpdate) {
      case 'agent_message_chunk':
      case 'agent_thought_chunk': {
        const { content } = update
        const type = update.sessionUpdate === 'agent_message_chunk' ? 'text' : 'reasoning'
        if (content.type === 'text') this.listener.emit({ type, text: content.text })
        else
          this.listener.emit(
            notice('info', 'content_unavailable', `The model sent ${content.type} content, which is not shown.`),
          )
        break
      }
      case 'tool_call': {
        // It comes after the permission request, or alone for a sub-agent's call and for an unknown tool.
        const open = this.#find(update, (entry) => !entry.started) ?? this.#add(update)
        open.started = true
        this.#finish(update)
        break
      }
      case 'tool_call_update':
        this.#finish(update)
        break
      case 'usage_update':
        if (this.#toldOfUsage) break
        this.#toldOfUsage = true
        this.listener.emit(
          notice(
            'info',
            'usage_update_ignored',
            'Cline reported how full its context is. That is not a token count, so it is left out of the usage.',
          ),
        )
        break
    }
  }

  /** Only ever selects a one-time option: Cline's own memory of a decision could not be taken back. */
  async ask({ toolCall, options }: RequestPermissionRequest): Promise<RequestPermissionResponse> {
    const open = this.#find(toolCall, (entry) => !entry.asked) ?? this.#add(toolCall)
    open.asked = true
    const [allow, reject] = ['allow_once', 'reject_once'].map((kind) => options.find((option) => option.kind === kind))
    if (!allow) {
      open.allowed = false
      const reason = 'Cline offered no way to allow this just once, so the request was cancelled.'
      this.listener.emit({ type: 'tool.decided', callId: open.call.callId, allowed: false, by: 'policy', reason })
      this.listener.emit(notice('warning', 'permission_cancelled', reason))
      return { outcome: { outcome: 'cancelled' } }
    }
    open.allowed = await this.listener.approve(open.call)
    const option = open.allowed ? allow : reject
    return { outcome: option ? { outcome: 'selected', optionId: option.optionId } : { outcome: 'cancelled' } }
  }

  #find({ toolCallId }: ToolCallUpdate, matches: (entry: OpenCall) => boolean): OpenCall | undefined {
    return this.#open.find((entry) => entry.nativeId === toolCallId && matches(entry))
  }

  #add(update: ToolCallUpdate): OpenCall {
    const { toolCallId: nativeId, title, rawInput } = update
    this.#calls += 1
    const callId = this.#find(update, () => true) ? `${nativeId}#${this.#calls}` : nativeId
    // ACP has no field for the tool's name. Cline starts the title with it.
    const call = describeCall(callId, title?.split(':', 1)[0] ?? 'unknown', rawInput, this.cwd)
    const open = { nativeId, call, asked: false, started: false }
    this.#open.push(open)
    this.listener.emit({ type: 'tool.called', call })
    return open
  }

  #finish(update: ToolCallUpdate): void {
    const { status, rawOutput } = update
    if (status !== 'completed' && status !== 'failed') return
    // A bare `failed` only echoes our rejection. The result follows.
    const open = this.#find(update, (entry) => entry.started || status === 'completed' || rawOutput !== undefined)
    if (!open) return
    this.#open.splice(this.#open.indexOf(open), 1)
    const result =
      open.allowed === false
        ? { status: 'rejected' as const, output: '' }
        : describeResult(rawOutput, status === 'failed')
    this.listener.emit({ type: 'tool.ended', callId: open.call.callId, ...result })
    if (this.#open.length === 0) this.onRoundOver()
  }
}
