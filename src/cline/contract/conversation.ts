import type { ToolCall } from '../../protocol/events.js'
import type { ModelReply, ModelRequest } from '../../scripted-model/script.js'
import type { AcpAgent } from '../acp/agent.js'
import { AcpConnection } from '../acp/connection.js'
import type { AgentEvent, Connection, PromptEnd } from '../connection.js'
import type { Rig } from './rig.js'

export type TurnPlan = {
  prompt?: string
  /** What the model answers, in order. After these it says "Done." */
  replies?: ModelReply[]
  /** Omitted: every tool is rejected. */
  approve?: (call: ToolCall) => boolean | Promise<boolean>
  perform?: (call: ToolCall) => string | Promise<string>
  /** End the prompt after its first round of tools. */
  pause?: boolean
  onEvent?: (event: AgentEvent) => void
}

export type TurnRecord = {
  text: string
  events: AgentEvent[]
  /** The calls for which Cline asked permission. */
  asked: ToolCall[]
  /** The calls that came to the host's tools. */
  performed: ToolCall[]
  end: PromptEnd
  requests: ModelRequest[]
}

/** A new session, or with `nativeId` a loaded one, in `agent` or else in the rig's running process. */
export async function openSession(rig: Rig, nativeId: string | null = null, agent?: AcpAgent): Promise<AcpConnection> {
  await agent?.handshake
  return AcpConnection.open(agent ?? (await rig.running()), nativeId, 'openai-compatible')
}

/** Plays one scripted turn, and returns all that Cline said and sent. It rejects as `Connection.prompt` does. */
export async function playTurn(rig: Rig, connection: Connection, plan: TurnPlan = {}): Promise<TurnRecord> {
  const record: TurnRecord = { text: '', events: [], asked: [], performed: [], end: 'finished', requests: [] }
  rig.model.script = (request) => {
    record.requests.push(request)
    return plan.replies?.[record.requests.length - 1] ?? { text: 'Done.' }
  }
  record.end = await connection.prompt(plan.prompt ?? 'Go ahead.', {
    emit(event) {
      record.events.push(event)
      if (event.type === 'text') record.text += event.text
      plan.onEvent?.(event)
    },
    async announce(call) {
      this.emit({ type: 'tool.called', call })
    },
    async perform(call) {
      record.performed.push(call)
      return { content: [{ type: 'text', text: (await plan.perform?.(call)) ?? 'Performed.' }] }
    },
    callMcp: async () => ({ content: [] }),
    onAbandoned() {},
    onRoundOver: () => plan.pause ?? false,
    relayed: rig.relayed,
    async approve(call) {
      record.asked.push(call)
      return plan.approve?.(call) ?? false
    },
    countRequest: () => undefined,
  })
  return record
}
