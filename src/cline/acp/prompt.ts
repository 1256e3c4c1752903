import type {
  RequestPermissionRequest,
  RequestPermissionResponse,
  SessionUpdate,
  ToolCallUpdate,
} from '@agentclientprotocol/sdk'
import { isMcpTool } from '../../config/mcp-names.js'
import type { EventOf, ToolCall } from '../../protocol/events.js'
import { notice } from '../../protocol/notice.js'
import { describeCall } from '../calls/call.js'
import { describeResult } from '../calls/result.js'
import type { PromptListener } from '../connection.js'
import type { ToolReply } from '../launch/tool-endpoint.js'

type OpenCall = {
  nativeId: string
  /** The name that the model used. */
  offeredAs: string
  call: ToolCall
  asked: boolean
  started: boolean
  allowed?: boolean
  /** Set for a tool that the host performs. */
  host?: 'waiting' | 'performing' | 'answered'
}

/** The MCP servers that Cline was given: the one with the host's own tools, and the user's. */
export type Servers = { host: string | undefined; users: string[] }

/** Translates what Cline says over ACP during one prompt. */
export class AcpPrompt {
  /** Set once the prompt is being ended at a tool boundary. What Cline says after that, it does not keep. */
  paused = false
  /** Oldest first. Some providers give several calls one id, and Cline runs them in order. */
  readonly #open: OpenCall[] = []
  #calls = 0
  #toldOfUsage = false

  constructor(
    private readonly listener: PromptListener,
    private readonly servers: Servers,
    private readonly cwd: string,
    private readonly events: { onCall(call: ToolCall): void; onRoundOver(): void },
  ) {}

  get waitingCalls(): ToolCall[] {
    return this.#open.filter(({ allowed, started, host }) => allowed && !started && !host).map(({ call }) => call)
  }

  /** Whether a call of the host's has yet to be answered. */
  get atWork(): boolean {
    return this.#open.some(({ host }) => host === 'waiting' || host === 'performing')
  }

  update(update: SessionUpdate): void {
    if (this.paused && update.sessionUpdate !== 'tool_call_update') return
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
        // It comes after the permission request, or alone for an unknown tool.
        let open = this.#find(update, (entry) => !entry.started)
        if (!open) {
          open = this.#add(update)
          this.listener.emit({ type: 'tool.called', call: open.call })
        }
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

  /**
   * Only ever selects a one-time option: Cline's own memory of a decision could not be taken back. A tool that the host
   * performs is let through here, and decided when its moment comes.
   */
  async ask({ toolCall, options }: RequestPermissionRequest): Promise<RequestPermissionResponse> {
    if (this.paused) return { outcome: { outcome: 'cancelled' } }
    const known = this.#find(toolCall, (entry) => !entry.asked)
    const open = known ?? this.#add(toolCall)
    open.asked = true
    if (!known) await this.listener.announce(open.call)
    const [allow, reject] = ['allow_once', 'reject_once'].map((kind) => options.find((option) => option.kind === kind))
    if (!allow) {
      open.allowed = false
      const reason = 'Cline offered no way to allow this just once, so the request was cancelled.'
      this.listener.emit({ type: 'tool.decided', callId: open.call.callId, allowed: false, by: 'policy', reason })
      this.listener.emit(notice('warning', 'permission_cancelled', reason))
      return { outcome: { outcome: 'cancelled' } }
    }
    const { host, users } = this.servers
    if ([...users, host ?? []].flat().some((server) => isMcpTool(open.offeredAs, server))) open.host = 'waiting'
    open.allowed = open.host !== undefined || (await this.listener.approve(open.call))
    const option = open.allowed ? allow : reject
    return { outcome: option ? { outcome: 'selected', optionId: option.optionId } : { outcome: 'cancelled' } }
  }

  /** An MCP call has no id, so it is the oldest of its name. One that the model did not make is never performed. */
  perform(server: string, tool: string, input: Record<string, unknown> | undefined): Promise<ToolReply> | undefined {
    const open = this.#open.find(
      ({ host, offeredAs }) => host === 'waiting' && tool && isMcpTool(offeredAs, server, tool),
    )
    if (!open) return undefined
    open.host = 'performing'
    const mcp = server === this.servers.host ? undefined : { server, tool, input }
    return this.listener.perform(open.call, mcp).finally(() => {
      open.host = 'answered'
    })
  }

  /** Call when Cline has ended the prompt. */
  end(): void {
    for (const open of this.#open.splice(0)) {
      if (open.host === 'performing' || open.host === 'answered') this.listener.onAbandoned(open.call)
      else this.#endCall(open, { status: 'interrupted', output: '' })
    }
  }

  #find({ toolCallId }: ToolCallUpdate, matches: (entry: OpenCall) => boolean): OpenCall | undefined {
    return this.#open.find((entry) => entry.nativeId === toolCallId && matches(entry))
  }

  #add(update: ToolCallUpdate): OpenCall {
    const { toolCallId: nativeId, title, rawInput } = update
    this.#calls += 1
    const callId = this.#find(update, () => true) ? `${nativeId}#${this.#calls}` : nativeId
    // ACP has no field for the tool's name. Cline starts the title with it.
    const offeredAs = title?.split(':', 1)[0] ?? 'unknown'
    const prefix = `${this.servers.host}__`
    const call = describeCall(
      callId,
      offeredAs.startsWith(prefix) ? offeredAs.slice(prefix.length) : offeredAs,
      rawInput,
      this.cwd,
    )
    const open = { nativeId, offeredAs, call, asked: false, started: false }
    this.events.onCall(call)
    this.#open.push(open)
    return open
  }

  #finish(update: ToolCallUpdate): void {
    const { status, rawOutput } = update
    if (status !== 'completed' && status !== 'failed') return
    // A bare `failed` only echoes our rejection. The result follows.
    const open = this.#find(update, (entry) => entry.started || status === 'completed' || rawOutput !== undefined)
    if (!open) return
    this.#open.splice(this.#open.indexOf(open), 1)
    if (open.host === 'performing' || (open.host === 'answered' && status === 'failed'))
      this.listener.onAbandoned(open.call)
    else if (open.host !== 'answered') this.#endCall(open, describeResult(rawOutput, status === 'failed'))
    if (this.#open.length === 0 && !this.paused) this.events.onRoundOver()
  }

  #endCall({ call, allowed }: OpenCall, result: Omit<EventOf<'tool.ended'>, 'type' | 'callId'>): void {
    this.listener.emit({
      type: 'tool.ended',
      callId: call.callId,
      ...(allowed === false ? { status: 'rejected', output: '' } : result),
    })
  }
}
