import { randomUUID } from 'node:crypto'
import { describeCall } from '../cline/index.js'
import { abortable, sharedAbort } from '../platform/abort.js'
import { OneworksError } from '../protocol/errors.js'
import type { SessionEvent } from '../protocol/events.js'
import { LIMITS } from '../protocol/limits.js'
import { notice } from '../protocol/notice.js'
import { addUsage } from '../protocol/usage.js'
import type { Job, Problem, SessionStatus } from '../protocol/values.js'
import type { Delegation } from '../tools/tool.js'
import { prepareWorktree } from '../workspace/index.js'
import { Authority } from './authority.js'
import { noteForModel } from './belongings.js'
import { CARRY_ON, type Message } from './briefing.js'
import { Connector } from './connector.js'
import { cancelled, closingEvents, endingFor, failed } from './endings.js'
import { TurnLimits } from './limits.js'
import type { Ending } from './machine.js'
import { Prompter } from './prompter.js'
import type { Resources } from './resources.js'
import type { Services } from './services.js'
import type { Session } from './session.js'
import type { Setup } from './setup.js'
import { type Report, Subagents } from './subagents.js'
import { promptFields, type Submission } from './submission.js'
import { TurnTools } from './turn-tools.js'

/** What ties a sub-agent's turn to the one that started it. */
export type Parent = { turn: Turn; agent: Delegation; onEnd(report: Report): void }

const STEERED = 'The user has sent a new message, which follows.'

/** One turn, from a person's prompt to its end. `run` tells the story from top to bottom. */
export class Turn {
  /** The turn of the session that a person talks to: this one, unless it is a sub-agent's. */
  readonly root: Turn
  readonly number: number
  readonly authority: Authority
  readonly limits: TurnLimits
  readonly subagents: Subagents
  readonly #over = sharedAbort()
  /** Aborts when a steering prompt arrives, and is replaced once that has been taken in. */
  #steered = sharedAbort()
  /** The steering prompts that were taken in. They end with this turn. */
  readonly joined: string[] = []
  #prompter: Prompter | undefined
  #tools: TurnTools | undefined
  #stage: SessionStatus = 'starting'
  #ended = false

  constructor(
    private readonly services: Services,
    readonly session: Session,
    readonly submission: Submission,
    readonly parent?: Parent,
  ) {
    this.root = parent?.turn.root ?? this
    this.number = services.store.log.nextTurnNumber(session.id)
    this.authority = parent?.turn.authority ?? new Authority(services, session, submission, this.signal)
    this.limits = new TurnLimits(submission.timeoutSeconds, (problem) => this.fail(problem))
    this.subagents = new Subagents(services, this)
  }

  /** Aborts when the turn is told to stop, which may be a moment before it ends. */
  get signal(): AbortSignal {
    return this.#over.signal
  }

  get status(): SessionStatus {
    return !this.parent && this.authority.requests.waiting ? 'waiting' : this.#stage
  }

  /** Never rejects. However the turn goes, nothing of it is still at work when this resolves. */
  async run(): Promise<Ending> {
    const { submission, services, number } = this
    const { permissionMode } = submission.options
    const endedJobs = this.session.resources?.shell.jobs.filter(({ status }) => status !== 'running') ?? []
    this.session.recorder.beginTurn()
    this.record({ type: 'turn.started', ...promptFields(submission, services.secrets), permissionMode, number })
    const ending = await this.#work().then(
      (): Ending => ({ status: 'completed', error: this.parent ? null : this.authority.unapproved }),
      endingFor,
    )
    this.#stopWork(false)
    await this.#prompter?.finish(ending).catch(services.logFault)
    await this.#tools?.idle
    if (!this.parent) await this.#reportChanges(endedJobs).catch(services.logFault)
    return ending
  }

  async #work(): Promise<void> {
    const { submission, services, signal } = this
    signal.throwIfAborted()
    const setup =
      submission.setup ??
      services.setUp(
        { ...services.store.sessions.get(this.session.id), options: submission.options },
        submission.callerEnv,
      )
    this.session.idleSeconds = setup.settings.sessions.idleSeconds
    const resources = this.root.session.resourcesFor(setup)
    if (!this.parent) this.authority.standOn(setup, resources)
    const tools = this.#takeUpTools(setup, resources)
    await this.#prepareWorktree(tools)
    if (submission.action === 'command') return void (await this.#runOwnCommand(tools, submission.text.slice(1)))

    const prompter = new Prompter(
      services,
      this,
      setup,
      await Connector.prepare(services, this, setup, resources),
      tools,
    )
    this.#prompter = prompter
    if (submission.action === 'compact') return prompter.compaction.onRequest(submission.text.replace(/^\S+\s*/, ''))
    const blocked = await this.#screen(submission.text)
    if (blocked) throw new OneworksError('hook_blocked', `A hook blocked the prompt: ${blocked}`)

    // A turn is one prompt to Cline or, where the host has something to add at a tool boundary, several.
    let message: Message = {
      prompts: [submission],
      notes: [],
      lost: await prompter.lostItems((text) => this.#screen(text)),
    }
    for (;;) {
      const end = await prompter.send(message)
      signal.throwIfAborted()
      if (end === 'finished' && !tools.hasUntold) break
      const notes = await abortable(tools.takeUntold(), signal)
      const prompts = await this.#takeSteering()
      message = { prompts, notes: prompts.length ? notes : [...notes, CARRY_ON] }
    }

    const { items } = this.session.recorder.flush()
    if (!items.some(({ kind, text }) => kind === 'tool' || (kind === 'assistant' && text.trim())))
      throw new OneworksError(
        'empty_turn',
        'Cline ended the turn with no text and no tool call.',
        'Send the prompt again.',
      )
    await tools.hooksDone
    const lastAssistantMessage = items.findLast(({ kind }) => kind === 'assistant')?.text ?? ''
    if (!this.parent) await resources.hook('Stop', { lastAssistantMessage }, signal)
  }

  /** Whether the prompt in progress should end at its next tool boundary. */
  get hasMoreToSay(): boolean {
    return this.session.steering.length > 0 || Boolean(this.#tools?.hasUntold)
  }

  /** No further call begins, and nothing is waited for, until the model has heard what the person has to say. */
  onSteered(): void {
    if (!this.#prompter?.canPause) return
    this.#steered.abort()
    this.subagents.stop('The user sent a new message.')
    this.authority.requests.closeAll('sign-in')
    void this.#prompter.recheck()
  }

  record(event: SessionEvent): boolean {
    this.limits.onActivity()
    return !this.#ended && this.session.recorder.record(event)
  }

  setStage(stage: SessionStatus): void {
    this.#stage = stage
    this.session.onChange()
  }

  /** Asks for the turn to be ended. */
  fail(problem: Problem): void {
    this.session.cancel(failed(problem), this.submission.turnId)
  }

  cancel(reason: string): void {
    this.session.cancel(cancelled(reason), this.submission.turnId)
  }

  interrupt(force: boolean): void {
    this.#prompter?.interrupt(force)
    this.#stopWork(force)
  }

  end(ending: Ending): void {
    const { turnId, action } = this.submission
    const { recorder } = this.session
    const usage = addUsage(this.#prompter?.usage ?? null, this.subagents.usage)
    this.limits.clear()
    this.#ended = true
    const transcript = recorder.flush()
    const closing = closingEvents(transcript, { turnId, action, joined: this.joined }, ending, usage)
    if (transcript.runningTurnId !== null) recorder.recordAll(closing)
    this.parent?.onEnd({
      ending,
      usage,
      text: transcript.items.findLast(({ kind }) => kind === 'assistant')?.text ?? '',
    })
  }

  #stopWork(force: boolean): void {
    this.#over.abort()
    this.subagents.stop('The turn that started it was ended.', force)
  }

  #takeUpTools(setup: Setup, resources: Resources): TurnTools {
    this.#tools = new TurnTools({
      secrets: this.services.secrets,
      ...{ setup, resources, authority: this.authority, signal: this.signal },
      turnNumber: this.root.number,
      agent: this.parent?.agent,
      record: (event) => this.record(event),
      halted: () =>
        this.signal.aborted ? 'The turn ended before it began.' : this.session.steering.length ? STEERED : undefined,
      impatient: () => {
        if (this.#steered.signal.aborted && this.session.steering.length === 0) this.#steered = sharedAbort()
        return this.#steered.signal
      },
      delegate: (callId, delegation) => this.subagents.run(callId, delegation),
    })
    return this.#tools
  }

  /** Returns why a hook blocks a person's prompt, if one does. */
  async #screen(prompt: string): Promise<string | undefined> {
    return this.parent ? undefined : this.session.resources?.hook('UserPromptSubmit', { prompt }, this.signal)
  }

  async #takeSteering(): Promise<Submission[]> {
    const taken: Submission[] = []
    for (let prompt = this.session.steering[0]; prompt; prompt = this.session.steering[0]) {
      const { turnId } = prompt
      const blocked = await this.#screen(prompt.text)
      this.signal.throwIfAborted()
      if (this.session.steering[0] !== prompt) continue
      if (blocked) {
        const message = `A hook blocked the prompt: ${blocked}`
        this.record(notice('warning', 'hook_blocked', message))
        this.session.cancel(failed({ code: 'hook_blocked', message }), turnId)
        continue
      }
      this.session.join(turnId)
      this.joined.push(turnId)
      this.record({ type: 'turn.joined', ...promptFields(prompt, this.services.secrets) })
      taken.push(prompt)
    }
    return taken
  }

  async #prepareWorktree(tools: TurnTools): Promise<void> {
    const { sessions } = this.services.store
    const { pendingSetup: line, worktree } = sessions.get(this.session.id).facts
    if (!line || !worktree) return
    const succeeded = await prepareWorktree(worktree, this.submission.callerEnv, () =>
      this.#runOwnCommand(tools, line, Number.MAX_SAFE_INTEGER),
    )
    this.signal.throwIfAborted()
    sessions.addFacts(this.session.id, { pendingSetup: undefined })
    if (!succeeded)
      throw new OneworksError(
        'setup_failed',
        "The worktree's set-up command failed.",
        'Send the prompt again to go on without it.',
      )
  }

  async #runOwnCommand(tools: TurnTools, line: string, waitSeconds?: number): Promise<boolean> {
    this.setStage('running')
    const { status, reply, output } = await tools.runOwn(
      describeCall(randomUUID(), 'run_commands', { commands: [line], wait_seconds: waitSeconds }),
    )
    noteForModel(
      this.services.store,
      this.session.id,
      this.services.secrets.redact(`The user ran a command: ${line}\n${reply ?? output}`),
    )
    return status === 'completed'
  }

  async #reportChanges(jobsEndedBefore: Job[]): Promise<void> {
    const { resources } = this.session
    if (!resources) return
    for (const { command } of resources.shell.jobs.filter((job) => !jobsEndedBefore.includes(job)))
      resources.checkpoints.note(
        this.number,
        `The job \`${command}\` ran in the background, and what it changed there stays.`,
      )
    const files = await resources.checkpoints.changes(this.number)
    const more = files.splice(LIMITS.filesInAChangesEvent).length
    if (files.length) this.record({ type: 'changes', turn: this.number, files, ...(more > 0 && { more }) })
  }
}
