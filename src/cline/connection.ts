import type { EventOf, ToolCall } from '../protocol/events.js'
import type { Problem, Usage } from '../protocol/values.js'
import type { ToolReply } from './launch/tool-endpoint.js'
import type { RelayedTurn } from './relay/relay.js'

export type AgentEvent = EventOf<'text' | 'reasoning' | 'tool.called' | 'tool.decided' | 'tool.ended' | 'notice'>

/** The tool of a user's MCP server that a call names. */
export type McpTarget = { server: string; tool: string; input: Record<string, unknown> | undefined }

/** What a connection needs from the turn that it works for. No method rejects. */
export type PromptListener = {
  /** Omitted where there is no relay to serve. */
  relayed?: RelayedTurn
  emit(event: AgentEvent): void
  /** The model made a call that Cline asks about. */
  announce(call: ToolCall): Promise<void>
  /** For one of Cline's own tools. It must settle when the turn is cancelled, because Cline waits for it. */
  approve(call: ToolCall): Promise<boolean>
  /** For a tool that the host performs, and records the end of. */
  perform(call: ToolCall, mcp?: McpTarget): Promise<ToolReply>
  /** For a fresh-only run, which asks about nothing. */
  callMcp(target: McpTarget): Promise<ToolReply>
  /** Cline stopped waiting for a call that is being performed, so the model will not get its result. */
  onAbandoned(call: ToolCall): void
  /** All the calls of a reply have ended. Returns whether the prompt should end here. */
  onRoundOver(): boolean
  /** Called for each model request that the relay does not see. */
  countRequest(): void
}

/** `paused`: it ended at a tool boundary, as asked. `gave-up`: Cline took the model's calls for a loop. */
export type PromptEnd = 'finished' | 'paused' | 'gave-up'

/** All that a session knows of Cline. ACP and the fresh-only JSON mode both implement it. */
export type Connection = {
  /** The one in use, also where it is Cline's default. */
  readonly model: string | undefined
  readonly pid: number | null
  /** Null until Cline has one. */
  readonly nativeSessionId: string | null
  /** Cline's own calls that were allowed and have yet to begin. It asks about all those of a reply, then runs them in order. */
  readonly waitingCalls: ToolCall[]
  /** It is close to ending a prompt over calls that the model repeated in earlier ones. A new process counts afresh. */
  readonly worn: boolean
  /** Settles, with the reason, when the connection can take no further prompt. */
  readonly closed: Promise<Problem>
  /** Rejects with Cline's own error text, or with `cline_exited`. */
  prompt(text: string, listener: PromptListener): Promise<PromptEnd>
  /** Ends the prompt in progress after a round of tools, which Cline keeps. */
  pause(): void
  /** Another conversation in the same process. `forget` deletes what Cline stored of it. */
  openAside(): Promise<{ connection: Connection; forget(): void }>
  /** None of the waiting calls reaches out after this. */
  cancel(): void
  /** The usage of the model's replies since a moment, as Cline stored it, however the turn ended. */
  usageSince(time: number): Promise<Usage | null>
  /** Ends Cline itself. What it started goes with its launch. */
  close(force: boolean): Promise<void>
}
