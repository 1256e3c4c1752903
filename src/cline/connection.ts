import type { EventOf, ToolCall } from '../protocol/events.js'
import type { Problem, Usage } from '../protocol/values.js'

export type AgentEvent = EventOf<'text' | 'reasoning' | 'tool.called' | 'tool.decided' | 'tool.ended' | 'notice'>

/** What a connection needs from the turn that it works for. */
export type TurnListener = {
  emit(event: AgentEvent): void
  /** Must settle when the turn is cancelled, because Cline waits for the answer before it stops. */
  approve(call: ToolCall): Promise<boolean>
  /** Called for each model request that the relay does not see. A problem means that the turn is being ended. */
  countRequest(): Problem | undefined
}

/** All that a session knows of Cline. ACP and the fresh-only JSON mode both implement it. */
export type Connection = {
  readonly pid: number | null
  /** Null until Cline has one. */
  readonly nativeSessionId: string | null
  /** Calls that were allowed and have yet to begin. Cline asks about all those of a reply, then runs them in order. */
  readonly waitingCalls: ToolCall[]
  /** Settles, with the reason, when the connection can take no further prompt. */
  readonly closed: Promise<Problem>
  /** Resolves when the turn is over. Rejects with Cline's own error text, or with `cline_exited`. */
  prompt(text: string, listener: TurnListener): Promise<void>
  /** None of the waiting calls changes anything after this. */
  cancel(): void
  /** The exact usage of the model's replies since a moment, however the turn ended. */
  usageSince(time: number): Usage | null
  /** Ends Cline itself. What it started goes with its launch. */
  close(force: boolean): Promise<void>
}
