import type { Api } from '../../protocol/api.js'
import { OneworksError } from '../../protocol/errors.js'
import type { StoredEvent } from '../../protocol/events.js'
import type { EffortChoice, PermissionMode } from '../../protocol/modes.js'
import type { Problem, Project, PromptCommand, Upload } from '../../protocol/values.js'
import { SessionFeed } from '../../protocol/view/session-feed.js'
import type { RunFlags } from '../flags.js'
import { loadCodeColours } from './code-colours.js'
import { Conversation } from './conversation.js'
import { keepPrompt, recentPrompts } from './prompt-history.js'

export type Change = { permissionMode?: PermissionMode; model?: string; name?: string; effort?: EffortChoice }
export type Surface = {
  changed(): void
  /** The conversation is about to be replaced. */
  detaching(): void
  attached(conversation: Conversation): void
  lost(problem: Problem): void
  /** Lends the terminal to code that asks its own questions. */
  suspend<T>(action: () => Promise<T>): Promise<T>
}

const SESSIONS_RECALLED = 200

/** Which session the chat is in. A new one is only created when it is needed, and none is left behind unused. */
export class Controller {
  conversation: Conversation | undefined
  /** They go with the next prompt. */
  attachments: Upload[] = []
  /** The project's workflows, skills and MCP prompts, as last read. */
  promptCommands: PromptCommand[] = []
  #project: Project | undefined
  /** Whether this chat made the session and has started no turn in it. */
  #unused = false
  /** The turns that were typed here and that the log has not shown yet. */
  readonly #typed = new Set<string>()
  readonly #leaving = new AbortController()

  constructor(
    readonly api: Api,
    /** For what nobody has asked for, which must not undo `server stop`. */
    private readonly ifRunning: Api,
    private flags: RunFlags,
    private readonly surface: Surface,
  ) {}

  get cwd(): string {
    return this.conversation?.session.cwd ?? process.cwd()
  }

  get provider(): string | undefined {
    return this.#project?.provider ?? undefined
  }

  get mode(): PermissionMode | undefined {
    const flagged = this.flags.yolo ? 'bypassPermissions' : this.flags.permissionMode
    return this.conversation?.session.permissionMode ?? flagged ?? this.#project?.permissionMode
  }

  get model(): string | undefined {
    return this.conversation?.session.model ?? this.flags.model ?? this.#project?.model ?? undefined
  }

  get effort(): EffortChoice | undefined {
    return (
      (this.conversation ? this.conversation.session.effort : this.flags.effort) ?? this.#project?.effort ?? undefined
    )
  }

  get timeoutSeconds(): number | undefined {
    return this.flags.timeout
  }

  /** The conversation, unless nothing has happened in it yet. */
  get used(): Conversation | undefined {
    return this.#unused ? undefined : this.conversation
  }

  /** Asks whatever must be settled before a first prompt, and has Cline start while that prompt is typed. */
  async begin(): Promise<void> {
    if (this.flags.attach) await this.attach(this.flags.attach)
    this.#project = await this.api.getProject({ cwd: this.cwd }, this.#leaving.signal)
    if (this.flags.resume || this.flags.fork) await this.#open(this.flags)
    else await this.#setUp(this.#project)
    this.#prepare()
  }

  /** What was typed in the project's chats, oldest first. */
  async earlierPrompts(): Promise<string[]> {
    const conversations = { cwd: this.cwd, scripted: false, limit: SESSIONS_RECALLED }
    const sessions = await this.api.listSessions(conversations, this.#leaving.signal)
    return recentPrompts(sessions.map(({ id }) => id))
  }

  async readPromptCommands(api = this.api): Promise<PromptCommand[]> {
    this.promptCommands = await api.listCommands(
      { cwd: this.cwd, session: this.conversation?.session.id },
      this.#leaving.signal,
    )
    return this.promptCommands
  }

  async attach(paths: string[]): Promise<void> {
    const { readUploads } = await import('../attachments.js')
    this.attachments.push(...readUploads(paths))
  }

  /** The session's id. It is created if need be, and followed again if the connection was lost. */
  async open(): Promise<string> {
    this.#leaving.signal.throwIfAborted()
    const conversation = this.conversation ?? (await this.#open(this.flags))
    conversation.follow()
    return conversation.session.id
  }

  /** For what makes no sense before a first prompt. */
  requireUsed(): Conversation {
    if (!this.used)
      throw new OneworksError('usage', 'Nothing has happened in this session yet.', 'Send a prompt first.')
    this.used.follow()
    return this.used
  }

  /** The server, not this process, runs the turn: it goes on when the chat is left. */
  async send(turnId: string, text: string, steer: boolean): Promise<void> {
    const session = await this.open()
    const attachments = this.attachments.splice(0)
    this.#typed.add(turnId)
    const { timeoutSeconds } = this
    await this.api.sendPrompt({ session, turnId, text, attachments, steer, timeoutSeconds })
    this.#unused = false
    void loadCodeColours()
  }

  async runCommand(turnId: string, command: string): Promise<void> {
    await this.api.runCommand({ session: await this.open(), turnId, command })
    this.#unused = false
  }

  async change(change: Change): Promise<void> {
    const { conversation } = this
    if (conversation) {
      conversation.session = await this.api.updateSession({ session: conversation.session.id, ...change })
    } else {
      this.flags = { ...this.flags, ...change, ...(change.permissionMode && { yolo: undefined }) }
    }
  }

  /** Leaves the session for a new one with the same mode, model and effort. */
  async startAfresh(): Promise<void> {
    this.flags = { ...this.#lastingFlags, permissionMode: this.mode, model: this.model, effort: this.effort }
    await this.#detach()
    this.#prepare()
  }

  /** If the other session cannot be opened, the chat stays where it is. */
  async switchTo(choice: Pick<RunFlags, 'resume' | 'fork' | 'name' | 'permissionMode'>): Promise<void> {
    // These were meant for a new session: they must not move an existing one, or widen its rights.
    const { worktree, allow, addDir, ...flags } = this.#lastingFlags
    await this.#open({ ...flags, ...choice })
    this.#prepare()
  }

  /** Aborts when the person leaves the chat. */
  get left(): AbortSignal {
    return this.#leaving.signal
  }

  async close(): Promise<void> {
    this.#leaving.abort()
    await this.#release()
  }

  /** Without those that chose the first session, or that it has since changed. */
  get #lastingFlags(): RunFlags {
    const { resume, fork, here, name, yolo, permissionMode, model, effort, ...lasting } = this.flags
    return lasting
  }

  /** Whatever goes wrong here is reported by the prompt or the command that needs it. */
  #prepare(): void {
    const session = this.conversation?.session.id
    // Without a session, the server would start the configured version of Cline and not the one asked for.
    if (session || !this.flags.adapter) {
      const model = session ? undefined : this.flags.model
      this.api.warmUp({ cwd: this.cwd, session, model }, this.#leaving.signal).catch(() => {})
    }
    this.readPromptCommands().catch(() => {})
  }

  async #setUp({ configured, trust }: Project): Promise<void> {
    if (configured && trust.trusted) return
    await this.surface.suspend(async () => {
      const { askTrust } = await import('../trust-prompt.js')
      if (!(await askTrust(this.cwd))) {
        throw new OneworksError('trust_required', 'This project is not trusted.', 'Review it with `oneworks trust`.')
      }
      if (!configured) await (await import('../commands/init.js')).init()
    })
    this.#project = await this.api.getProject({ cwd: this.cwd })
    if (!this.#project.configured) {
      throw new OneworksError('config_invalid', 'No provider has been chosen.', 'Choose one with `oneworks init`.')
    }
  }

  async #open(flags: RunFlags): Promise<Conversation> {
    const { openSession } = await import('../open-session.js')
    const { id } = await openSession(this.api, flags, this.surface.suspend)
    const fresh = !flags.resume && !flags.fork
    if (!fresh) await loadCodeColours()
    // Resuming the session that is open must not discard it as unused.
    if (id === this.conversation?.session.id) this.#unused = false
    const feed = await SessionFeed.open(this.api, id)
    await this.#detach()
    this.#unused = fresh
    this.conversation = new Conversation(this.api, feed, { changed: this.#changed, lost: this.surface.lost })
    if (!this.#leaving.signal.aborted) this.conversation.follow()
    this.surface.attached(this.conversation)
    return this.conversation
  }

  readonly #changed = (event?: StoredEvent): void => {
    if (event && 'turnId' in event) {
      this.#unused = false
      if ('text' in event && this.#typed.delete(event.turnId)) keepPrompt(event.sessionId, event.text)
    }
    // A turn may have connected an MCP server, or written a skill.
    if (event?.type === 'turn.ended') this.readPromptCommands(this.ifRunning).catch(() => {})
    this.surface.changed()
  }

  async #detach(): Promise<void> {
    if (!this.conversation) return
    this.surface.detaching()
    await this.#release()
  }

  async #release(): Promise<void> {
    const { conversation } = this
    const discard = this.#unused && conversation?.connected
    conversation?.close()
    this.conversation = undefined
    this.#unused = false
    // An empty session that stays is only untidy.
    if (discard) await this.api.removeSession({ session: conversation.session.id }).catch(() => {})
  }
}
