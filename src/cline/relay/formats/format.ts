import type { Provider } from '../../../config/providers.js'
import type { Effort } from '../../../protocol/modes.js'
import type { Usage } from '../../../protocol/values.js'
import type { RelayedTurn } from '../relayed-turn.js'
import type { Framing } from './framing.js'

export type StreamEvent<Data = object> = { name?: string; data: Data }

export type Setting = Pick<RelayedTurn, 'window' | 'providerTools'> & { provider: Provider; path: string }

/** One provider's way to ask for a reply, and to stream it. The methods change `body` in place. */
export type Format<Body = object, Message = object> = {
  path: RegExp
  framing: Framing
  /** Takes out Cline's own choice of effort, and all that the turn does not allow. */
  clean(body: Body, setting: Setting): void
  /** The ways to ask for an effort, best first. Models differ in what they take, and a refused request is free. */
  efforts(effort: Effort, setting: Setting): ((body: Body) => void)[]
  editSystem(body: Body, edit: (text: string) => string): void
  messages(body: Body): Message[]
  /** For a provider that wants parts of its replies back which Cline drops. */
  replay?: {
    /** All that comes before the messages. */
    start(body: Body): unknown
    /** What identifies a reply, as `Reply` read it. Undefined for any other message. */
    identify(message: Message): { text: string; callIds: string[] } | undefined
    restore(message: Message, note: unknown): void
  }
  markCache?(body: Body, setting: Setting): void
  /** `resumed`: Cline has already been sent the start of a reply that broke off. */
  newReply(resumed: boolean): Reply
}

/** Reads the stream of one reply. */
export abstract class Reply<Data = object> {
  text = ''
  readonly callIds: string[] = []
  /** A tool call has begun. Cline would run it even if the reply then broke off, so the rest waits for the end. */
  calling = false
  /** The provider has said why the reply ends. */
  finished = false
  /** It holds a call that nobody could perform. */
  malformed = false
  /** An error that came in the stream, with the status that it would have had by itself. */
  error: { status: number; body: unknown } | undefined
  usage: Usage | null = null
  /** Those that Cline will not report. */
  readonly providerTools: { name: string; input: unknown; output: string }[] = []

  /** Returns whether the event has something to show. */
  abstract read(event: StreamEvent<Data>): boolean

  /** The events that have waited, as Cline should get them. */
  release(events: StreamEvent<Data>[]): StreamEvent<Data>[] {
    return events
  }

  /** What `replay.restore` needs, if this reply has anything that Cline would drop. */
  note(): unknown {
    return undefined
  }

  contextTokens(): number | null {
    return this.usage && this.usage.inputTokens + this.usage.outputTokens
  }

  protected beginCall(name: string | undefined, id?: string): void {
    this.calling = true
    if (id) this.callIds.push(id)
    if (!name?.trim()) this.malformed = true
  }

  /** `input` includes the cached tokens, and `output` the reasoning. No request has no input: a zero means "not counted". */
  protected count(tokens: { input?: number; output?: number; read?: number; written?: number; cost?: unknown }): void {
    if (!tokens.input) return
    this.usage = {
      inputTokens: tokens.input,
      outputTokens: tokens.output ?? 0,
      cacheReadTokens: tokens.read ?? 0,
      cacheWriteTokens: tokens.written ?? 0,
      costUsd: typeof tokens.cost === 'number' ? tokens.cost : null,
    }
  }
}

/** For models that take a number of tokens in place of a level. */
export const THINKING_BUDGETS = { low: 2048, medium: 8192, high: 24_576 }

/** For `none` on a model that cannot stop reasoning, the least that it takes; then nothing, for one that cannot reason. */
export function levelsFor(effort: Effort): (string | undefined)[] {
  return effort === 'none' ? ['none', 'minimal', 'low', undefined] : [effort]
}
