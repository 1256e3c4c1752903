import type { Api } from '../../protocol/api.js'
import { OneworksError } from '../../protocol/errors.js'
import type { Answer } from '../../protocol/events.js'
import type { PermissionMode } from '../../protocol/modes.js'
import type { Problem, Project, Upload } from '../../protocol/values.js'
import type { RunFlags } from '../flags.js'
import { Conversation } from './conversation.js'

export type Change = { permissionMode?: PermissionMode; model?: string; name?: string }
export type Surface = {
  changed(): void
  attached(conversation: Conversation): void
  lost(problem: Problem): void
  /** Lends the terminal to code that asks its own questions. */
  suspend<T>(action: () => Promise<T>): Promise<T>
}

/** What the chat does to its session. A new one is only created by its first prompt, so that none is left empty. */
export class Controller {
  conversation: Conversation | undefined
  /** They go with the next prompt. */
  attachments: Upload[] = []
  #project: Project | undefined
  readonly #cwd = process.cwd()
  readonly #leaving = new AbortController()

  constructor(
    private readonly api: Api,
    private flags: RunFlags,
    private readonly surface: Surface,
  ) {}

  get mode(): PermissionMode | undefined {
    const flagged = this.flags.yolo ? 'bypassPermissions' : this.flags.permissionMode
    return this.conversation?.session.permissionMode ?? flagged ?? this.#project?.permissionMode
  }

  get model(): string | undefined {
    return this.conversation?.session.model ?? this.flags.model ?? this.#project?.model ?? undefined
  }

  /** Asks whatever must be settled before a first prompt, and has Cline start while that prompt is typed. */
  async begin(): Promise<void> {
    if (this.flags.attach) await this.attach(this.flags.attach)
    this.#project = await this.api.getProject({ cwd: this.#cwd }, this.#leaving.signal)
    if (this.flags.resume || this.flags.fork) await this.#open()
    else await this.#setUp(this.#project)
    const { id: session, cwd = this.#cwd } = this.conversation?.session ?? {}
    // Without a session, the server would start the configured version of Cline and not the one asked for.
    if (!session && this.flags.adapter) return
    // Whatever stops Cline from starting now is reported by the prompt.
    this.api.warmUp({ cwd, session, model: this.flags.model }, this.#leaving.signal).catch(() => {})
  }

  async attach(paths: string[]): Promise<void> {
    const { readUploads } = await import('../attachments.js')
    this.attachments.push(...readUploads(paths))
  }

  /** The server, not this process, runs the turn: it goes on when the chat is left. */
  async send(text: string): Promise<void> {
    this.#leaving.signal.throwIfAborted()
    const conversation = this.conversation ?? (await this.#open())
    conversation.follow()
    const attachments = this.attachments.splice(0)
    const session = conversation.session.id
    await this.api.sendPrompt({ session, text, attachments, timeoutSeconds: this.flags.timeout })
  }

  async change(change: Change): Promise<void> {
    const { conversation } = this
    if (conversation)
      conversation.session = await this.api.updateSession({ session: conversation.session.id, ...change })
    else this.flags = { ...this.flags, ...change, ...(change.permissionMode && { yolo: undefined }) }
  }

  /** Enter on an empty line. */
  async carryOn(): Promise<void> {
    if (this.conversation?.held) await this.api.runQueue({ session: this.conversation.session.id })
    else this.conversation?.follow()
  }

  async cancel(): Promise<void> {
    if (this.conversation?.connected) await this.api.cancelTurn({ session: this.conversation.session.id })
  }

  /** Returns how many there were. */
  async withdrawQueued(): Promise<number> {
    if (!this.conversation) return 0
    const { session, transcript } = this.conversation
    const turnIds = [...transcript.queued.keys()]
    for (const turnId of turnIds) await this.api.cancelTurn({ session: session.id, turnId })
    return turnIds.length
  }

  async answer(requestId: string, answer: Answer): Promise<void> {
    if (this.conversation) await this.api.answerRequest({ session: this.conversation.session.id, requestId, answer })
  }

  async webAddress(): Promise<string> {
    const { id: session, cwd = this.#cwd } = this.conversation?.session ?? {}
    return (await this.api.openWeb({ cwd, session })).url
  }

  close(): void {
    this.#leaving.abort()
    this.conversation?.close()
  }

  async #setUp({ configured, trust }: Project): Promise<void> {
    if (configured && trust.trusted) return
    await this.surface.suspend(async () => {
      const { askTrust } = await import('../trust-prompt.js')
      if (!(await askTrust(this.#cwd))) {
        throw new OneworksError('trust_required', 'This project is not trusted.', 'Review it with `oneworks trust`.')
      }
      if (!configured) await (await import('../commands/init.js')).init()
    })
    this.#project = await this.api.getProject({ cwd: this.#cwd })
    if (!this.#project.configured) {
      throw new OneworksError('config_invalid', 'No provider has been chosen.', 'Choose one with `oneworks init`.')
    }
  }

  async #open(): Promise<Conversation> {
    const { openSession } = await import('../open-session.js')
    const session = await openSession(this.api, this.flags, this.surface.suspend)
    this.conversation = await Conversation.attach(this.api, session.id, this.surface)
    if (this.#leaving.signal.aborted) this.conversation.close()
    this.surface.attached(this.conversation)
    return this.conversation
  }
}
