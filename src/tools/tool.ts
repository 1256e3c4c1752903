import type { Shell } from '../exec/shell.js'
import type { Rights } from '../permissions/rights.js'
import type { Env } from '../protocol/api.js'
import type { Answer, EventOf, Request, SessionEvent, ToolCall } from '../protocol/events.js'

/** A tool as the model is offered it. */
export type ToolOffer = { name: string; description?: string; inputSchema: object }

/** How a call ended. `output` is for people, and for the model too unless there is a `reply`. */
export type ToolResult = Omit<EventOf<'tool.ended'>, 'type' | 'callId'> & { reply?: string }

/** A call, worked out to the point where it can be approved. */
export type Action = {
  /** As a person is asked about it. */
  call: ToolCall
  /** What a checkpoint has to cover. */
  writes(rights: Rights | null): { files: string[] } | 'tree' | undefined
  /** Gives the result, or else what is left to do, which needs a decision of its own. */
  perform(rights: Rights | null): Promise<ToolResult | Action>
  /** The sandbox cannot give what it needs. The text says why. */
  needsMore?: string
  /** It was blocked even with the rights that a rule gave it, so only a person can give more. */
  beyondRules?: boolean
  /** The part of the call that has been done. */
  soFar?: ToolResult
  /** The approval of the action that it follows covers it. */
  approvedAlready?: boolean
}

/** Throws, in words for the model, when the call cannot be carried out. */
export type HostTool = (call: ToolCall, context: ToolContext) => Action | Promise<Action>

export type Delegation = { name: string; task: string; systemPrompt?: string; model?: string; tools?: string[] }

/** What the tools need from the turn that they work for. */
export type ToolContext = {
  cwd: string
  /** Aborts when the turn is told to stop. */
  signal: AbortSignal
  /** Aborts when a person has something to say, so that nothing is waited for any longer. */
  impatient(): AbortSignal
  /** Unscrubbed, for the user's proxy and certificates. */
  callerEnv: Env
  shell: Shell
  commandWaitSeconds: number
  commandEnvironment(reach: Rights['reach']): Promise<Record<string, string>>
  /** The variables that were taken out of that environment as credentials. */
  scrubbed: string[]
  /** The sub-agents that the workspace defines, by the name of their tool. */
  agents: Map<string, Omit<Delegation, 'task'>>
  record(event: SessionEvent): boolean
  /** Null when the request is closed unanswered. */
  ask(request: Request): Promise<Answer | null>
  /** Runs a sub-agent to its end. */
  delegate(callId: string, delegation: Delegation): Promise<{ completed: boolean; text: string }>
}

/** For a tool that changes no file by itself. */
export function withoutWrites(call: ToolCall, perform: () => Promise<ToolResult>): Action {
  return { call, writes: () => undefined, perform }
}
