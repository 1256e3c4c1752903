import { latestTurn, startedTurn } from '../client/followed-turn.js'
import { promptedTurn } from '../client/turn.js'
import type { HostApi, Input, Output } from '../protocol/api.js'
import type { Diff, Restored } from '../protocol/changes.js'
import type { Answer, StoredEvent } from '../protocol/events.js'
import type { PermissionMode } from '../protocol/modes.js'
import { Transcript } from '../protocol/transcript.js'
import type { Job, Session as SessionInfo } from '../protocol/values.js'
import { type Place, type PromptOptions, startTurn, type Turn, type TurnOptions } from './turn.js'
import { refuseUnknown } from './validation.js'

type Options<N extends keyof HostApi> = Omit<Input<N>, 'session' | 'cwd'>
export type SessionChange = Options<'updateSession'>

const TURN_OPTIONS = ['onRequest', 'signal', 'questions', 'timeoutSeconds'] as const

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
    return startTurn(this.#place, options, () => {
      refuseUnknown(options, [...TURN_OPTIONS, 'attachments', 'steer'])
      const attachments = options.attachments?.map(({ name, data }) => ({
        name,
        data: Buffer.from(data).toString('base64'),
      }))
      return promptedTurn(this.#api, { ...this.#turnInput(options), text, attachments, steer: options.steer })
    })
  }

  /** Sends the last prompt again, with its attachments, after its turn failed. */
  retry(options: TurnOptions = {}): Turn {
    return this.#started(options, TURN_OPTIONS, () => this.#api.retryTurn(this.#turnInput(options)))
  }

  /** Leaves plan mode for `permissionMode`, and has the model carry out its plan. */
  approvePlan(permissionMode: PermissionMode, options: TurnOptions = {}): Turn {
    const start = () => this.#api.approvePlan({ ...this.#turnInput(options), permissionMode })
    return this.#started(options, TURN_OPTIONS, start)
  }

  /** Shortens what the model remembers. `focus` says what the summary should keep. */
  compact(options: { focus?: string; signal?: AbortSignal } = {}): Turn {
    const start = () => this.#api.compactSession({ session: this.id, focus: options.focus, unattended: true })
    return this.#started(options, ['focus', 'signal'], start)
  }

  /** Runs a command of your own, unasked, as `!command` does. The model hears of it with the next prompt. */
  runCommand(command: string, options: { signal?: AbortSignal } = {}): Turn {
    return this.#started(options, ['signal'], () => this.#api.runCommand({ session: this.id, command }))
  }

  /** Follows the running turn, whoever started it, or reports the last one. `signal` only ends the wait. */
  wait(options: Pick<TurnOptions, 'onRequest' | 'signal'> = {}): Turn {
    const begin = () => {
      refuseUnknown(options, ['onRequest', 'signal'])
      return latestTurn(this.#api, this.id)
    }
    return startTurn(this.#place, options, begin, true)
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
  events(options: { after?: number; signal?: AbortSignal } = {}): AsyncIterable<StoredEvent> {
    refuseUnknown(options, ['after', 'signal'])
    const { after, signal } = options
    return this.#api.followEvents({ session: this.id, after }, AbortSignal.any([this.#closed, signal ?? this.#closed]))
  }

  async info(): Promise<SessionInfo> {
    return this.#api.getSession({ session: this.id })
  }

  async update(change: SessionChange): Promise<SessionInfo> {
    return this.#api.updateSession({ ...change, session: this.id })
  }

  /** The commands that run, or ran, in the background, oldest first. */
  async jobs(): Promise<Job[]> {
    return this.#api.listJobs({ session: this.id })
  }

  /** A job's output from the byte `from`, or else its last part. Read on from `next`. */
  async readJob(jobId: string, options: { from?: number } = {}): Promise<Output<'readJob'>> {
    return this.#api.readJob({ ...options, session: this.id, jobId })
  }

  async killJob(jobId: string): Promise<Job> {
    return this.#api.killJob({ session: this.id, jobId })
  }

  /** What one turn changed; by default the last that changed files. With `all`, the whole session. */
  async diff(options: Options<'getDiff'> = {}): Promise<Diff> {
    return this.#api.getDiff({ ...options, session: this.id })
  }

  /** Takes back the agent's changes of a turn. On a clash it throws, and nothing changes. */
  async undo(options: Options<'undo'> = {}): Promise<Restored> {
    return this.#api.undo({ ...options, session: this.id })
  }

  async redo(): Promise<Restored> {
    return this.#api.redo({ session: this.id })
  }

  /** Goes back to just before a prompt, with the files, the conversation or, by default, both. */
  async rewind(turnId: string, options: Partial<Omit<Options<'rewind'>, 'turnId'>> = {}): Promise<Output<'rewind'>> {
    return this.#api.rewind({ ...options, what: options.what ?? 'both', session: this.id, turnId })
  }

  /** Merges a worktree's changes into the checkout that it came from. On a clash it throws, and nothing changes. */
  async apply(): Promise<Restored> {
    return this.#api.applyWorktree({ session: this.id })
  }

  /** Cancels the running turn, whoever started it. */
  async cancel(): Promise<void> {
    await this.#api.cancelTurn({ session: this.id })
  }

  /** Cancels the turn and ends the session's processes. The next prompt resumes it. */
  async stop(): Promise<void> {
    await this.#api.stopSession({ session: this.id })
  }

  /** Deletes the session. Without `force`, it throws `unsaved_work` while it holds the only copy of someone's work. */
  async remove(options: Options<'removeSession'> = {}): Promise<void> {
    await this.#api.removeSession({ ...options, session: this.id })
  }

  get #place(): Place {
    return { api: this.#api, session: this.id, closed: this.#closed }
  }

  #turnInput({ onRequest, questions, timeoutSeconds }: TurnOptions): Omit<Input<'retryTurn'>, 'permissionMode'> {
    return { session: this.id, unattended: !onRequest, questions, timeoutSeconds }
  }

  #started<T extends TurnOptions>(
    options: T,
    known: readonly (keyof T & string)[],
    start: () => Promise<{ turnId: string }>,
  ): Turn {
    return startTurn(this.#place, options, () => {
      refuseUnknown(options, known)
      return startedTurn(this.#api, this.id, start)
    })
  }
}
