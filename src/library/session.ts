import type { HostApi, Input } from '../protocol/api.js'
import type { Answer, StoredEvent } from '../protocol/events.js'
import { Transcript } from '../protocol/transcript.js'
import type { Session as SessionInfo } from '../protocol/values.js'
import { type PromptOptions, startTurn, type Turn } from './turn.js'

export type SessionChange = Omit<Input<'updateSession'>, 'session' | 'cwd'>

/** A handle on one stored session. It holds nothing open, and any number of clients may use the session at once. */
export class Session {
  readonly #api: HostApi
  readonly #closed: AbortSignal

  /** Made by `create`, `resume` and `fork`. */
  constructor(
    readonly id: string,
    api: HostApi,
    closed: AbortSignal,
  ) {
    this.#api = api
    this.#closed = closed
  }

  /** Starts a turn, or queues it behind the running one. */
  prompt(text: string, options: PromptOptions = {}): Turn {
    return startTurn(this.#api, this.id, text, options, this.#closed)
  }

  /** The first answer wins; a later one throws `request_closed`. */
  async answer(requestId: string, answer: Answer): Promise<void> {
    await this.#api.answerRequest({ session: this.id, requestId, answer })
  }

  /** The conversation so far, with the requests that are open and the prompts that are queued. */
  async transcript(): Promise<Transcript> {
    return new Transcript((await this.#api.readEvents({ session: this.id })).events)
  }

  /** Every stored event whose `seq` is above `after`, then new ones, whoever caused them, until the loop is left. */
  events({ after, signal }: { after?: number; signal?: AbortSignal } = {}): AsyncIterable<StoredEvent> {
    return this.#api.followEvents({ session: this.id, after }, AbortSignal.any([this.#closed, signal ?? this.#closed]))
  }

  async info(): Promise<SessionInfo> {
    return this.#api.getSession({ session: this.id })
  }

  async update(change: SessionChange): Promise<SessionInfo> {
    return this.#api.updateSession({ ...change, session: this.id })
  }

  /** Cancels the running turn, whoever started it. */
  async cancel(): Promise<void> {
    await this.#api.cancelTurn({ session: this.id })
  }

  /** Cancels the turn and ends the session's processes. The next prompt resumes it. */
  async stop(): Promise<void> {
    await this.#api.stopSession({ session: this.id })
  }

  /** Deletes the session and Cline's data for it. */
  async remove(): Promise<void> {
    await this.#api.removeSession({ session: this.id })
  }
}
