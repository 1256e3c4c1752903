import { randomUUID } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import type * as acp from '@agentclientprotocol/sdk'
import { startedTurn } from '../client/followed-turn.js'
import { attendTurn, promptedTurn, type Responder, type TurnSource } from '../client/turn.js'
import { nearestFolderWith, projectRoot } from '../platform/project.js'
import type { Api, Input } from '../protocol/api.js'
import { OneworksError, systemCode } from '../protocol/errors.js'
import type { StoredEvent } from '../protocol/events.js'
import type { Model, Session } from '../protocol/values.js'
import { availableCommands, commandIn } from './commands.js'
import type { Editor } from './editor.js'
import { Follower } from './follower.js'
import { type Prompt, readPrompt } from './prompt.js'
import { type Choices, changeFor, configOptionsOf, modesOf, type Settings } from './settings.js'
import { describeCall, toolCallIdOf } from './tool-calls.js'
import { Updates } from './updates.js'

/** What nobody has asked for goes through `ifRunning`, so that an open editor does not undo `server stop`. */
export type Server = { api: Api; ifRunning: Api }
export type Opening = Pick<Input<'openSession'>, 'cwd' | 'addDirs' | 'mcpServers' | 'id' | 'resume'> & Choices

/** A provider that takes longer to list its models does not hold up the session: they follow in an update. */
const MODELS_WAIT_MS = 1000
/** By then the editor knows the session, and a prompt that it sent at once is past the server. */
const FOLLOW_UP_MS = 50

/** One session as an editor has it open. */
export class EditorSession {
  readonly #updates: Updates
  readonly #follower: Follower
  #models: Model[] = []
  /** The config's model and effort, which hold while the session has none of its own. */
  #configured: Pick<Settings, 'model' | 'effort'> = { model: null, effort: null }
  /** False until the project is trusted. ACP lets an agent ask that only within a session, so the first prompt does. */
  #opened = false
  #prompts: Promise<unknown> = Promise.resolve()
  #cancel = new AbortController()
  #title: string | undefined
  /** Those that the editor was last told of, as JSON. */
  #commands = ''
  #prompting = false
  #closed = false

  private constructor(
    private readonly server: Server,
    private readonly editor: Editor,
    private readonly opening: Opening,
    readonly id: string,
    private settings: Settings,
  ) {
    this.#updates = new Updates(opening.cwd, Boolean(editor.capabilities.session?.notices))
    this.#follower = new Follower(server.ifRunning, editor, this.#updates, id)
  }

  static async create(server: Server, editor: (id: string) => Editor, opening: Opening): Promise<EditorSession> {
    const id = randomUUID()
    const session = new EditorSession(server, editor(id), { ...opening, id }, id, {
      model: null,
      effort: null,
      permissionMode: 'default',
    })
    if (!(await session.#open())) {
      const { model, permissionMode } = await server.api.getProject({ cwd: opening.cwd })
      session.settings = {
        model: opening.model ?? model,
        effort: opening.effort ?? null,
        permissionMode: opening.permissionMode ?? permissionMode,
      }
    }
    return session
  }

  static async load(
    server: Server,
    editor: (id: string) => Editor,
    opening: Opening,
    reference: string,
    replay: boolean,
  ): Promise<EditorSession> {
    const {
      session: stored,
      events,
      cursor,
    } = await server.api.readEvents({ session: reference, cwd: opening.cwd, limit: replay ? undefined : 1 })
    const session = new EditorSession(
      server,
      editor(reference),
      { ...opening, cwd: stored.cwd, resume: stored.id },
      stored.id,
      stored,
    )
    await session.#open()
    if (replay) await session.editor.send(session.#updates.replay(events))
    session.#updates.cursor = cursor
    return session
  }

  /** What the response to `new` or `load` says. None of it is needed for a turn, which reports the same faults. */
  async introduce(gone: AbortSignal): Promise<acp.LoadSessionResponse> {
    const { editor, opening, id } = this
    const { api } = this.server
    const { cwd } = opening
    const models = api.listModels({ cwd }, gone).catch(() => [])
    const [early, project] = await Promise.all([
      Promise.race([models, sleep(MODELS_WAIT_MS, undefined, { ref: false })]),
      this.settings.model && this.settings.effort ? undefined : api.getProject({ cwd }, gone),
    ])
    this.#models = early ?? []
    this.#configured = project ?? this.#configured
    const follow = async (): Promise<void> => {
      await sleep(FOLLOW_UP_MS, undefined, { signal: gone })
      if (this.#opened && this.#updates.cursor === cursor) api.warmUp({ cwd, session: id }, gone).catch(() => {})
      if (!this.#prompting) this.#watchOthers()
      await this.#offerCommands()
      this.#models = await models
      if (!early && this.#models.length) await editor.send({ sessionUpdate: 'config_option_update', ...this.#options })
    }
    const { cursor } = this.#updates
    follow().catch(() => {})
    return { modes: modesOf(this.settings), ...this.#options }
  }

  async choose(option: string, value: string): Promise<acp.SetSessionConfigOptionResponse> {
    const change = changeFor(option, value)
    if (this.#opened) await this.#report(await this.server.api.updateSession({ ...change, session: this.id }))
    else {
      Object.assign(this.opening, change)
      await this.#show({ ...this.settings, ...change })
    }
    return this.#options
  }

  /** Prompts run one after another, so that their updates do not mix. */
  prompt(blocks: acp.ContentBlock[], withdrawn: AbortSignal): Promise<acp.PromptResponse> {
    const prompt = readPrompt(blocks, this.opening.cwd)
    const cancel = AbortSignal.any([this.#cancel.signal, withdrawn])
    const response = this.#prompts.then(async (): Promise<acp.PromptResponse> => {
      this.#prompting = true
      this.#follower.pause()
      try {
        cancel.throwIfAborted()
        return { stopReason: await this.#run(prompt, cancel) }
      } catch (error) {
        if (cancel.aborted) return { stopReason: 'cancelled' }
        throw error
      } finally {
        this.#prompting = false
        this.#watchOthers()
      }
    })
    this.#prompts = response.catch(() => {})
    return response
  }

  cancel(): void {
    this.#cancel.abort()
    this.#cancel = new AbortController()
  }

  close(): void {
    this.#closed = true
    this.#follower.pause()
    this.cancel()
  }

  get #options(): acp.SetSessionConfigOptionResponse {
    const { model, effort, permissionMode } = this.settings
    const shown = { permissionMode, model: model ?? this.#configured.model, effort: effort ?? this.#configured.effort }
    return { configOptions: configOptionsOf(shown, this.#models) }
  }

  /** False if the project needs trust first. */
  async #open(): Promise<boolean> {
    try {
      this.settings = await this.server.api.openSession(this.opening)
      this.#opened = true
    } catch (error) {
      if (systemCode(error) !== 'trust_required') throw error
    }
    return this.#opened
  }

  async #run(prompt: Prompt, cancel: AbortSignal): Promise<acp.StopReason> {
    try {
      return await this.#runOpened(prompt, cancel)
    } catch (error) {
      if (systemCode(error) !== 'trust_required') throw error
      const { cwd } = this.opening
      const { trust } = await this.server.api.getProject({ cwd })
      const agreed = !trust.trusted && (await this.editor.trust(trust, cancel))
      if (agreed === undefined) return 'cancelled'
      if (!agreed) throw error
      await this.server.api.trustProject({ cwd, digest: trust.digest })
      return this.#runOpened(prompt, cancel)
    }
  }

  async #runOpened(prompt: Prompt, cancel: AbortSignal): Promise<acp.StopReason> {
    const { id: session, opening } = this
    const { api } = this.server
    if (!this.#opened) {
      await this.#report(await api.openSession(opening))
      this.#opened = true
    } else if (opening.mcpServers) {
      // They are held in memory only, and the server may have been replaced since.
      const { status, permissionMode } = await api.getSession({ session })
      const { cwd, mcpServers } = opening
      if (status === 'dormant') await api.openSession({ cwd, resume: session, mcpServers, permissionMode })
    }
    const { command, argument = '' } = commandIn(prompt.text) ?? {}
    if (!command) return this.#attend(promptedTurn(api, { ...prompt, session }), cancel)
    const call = {
      api,
      session,
      argument,
      checkout: nearestFolderWith(opening.cwd, ['.git']) ?? projectRoot(opening.cwd),
    }
    if ('start' in command) return this.#attend(await startedTurn(api, session, () => command.start(call)), cancel)
    await this.editor.send(await command.answer(call))
    return 'end_turn'
  }

  async #attend(turn: TurnSource, cancel: AbortSignal): Promise<acp.StopReason> {
    this.#follower.ownTurn = turn.turnId
    const onEvent = async (event: StoredEvent): Promise<void> => {
      this.#follower.pause()
      await this.#follower.showOwn(event)
      if (event.type === 'turn.queued') this.#watchOthers()
    }
    const { result, failure } = await attendTurn(this.server.api, turn, { onEvent, respond: this.#respond, cancel })
    if (failure !== undefined) throw failure
    await this.#refresh(this.server.api)
    if (result.status === 'cancelled' || cancel.aborted) return 'cancelled'
    if (result.error?.code === 'request_cap') return 'max_turn_requests'
    if (result.error) throw OneworksError.from(result.error)
    return 'end_turn'
  }

  #watchOthers(): void {
    if (this.#opened && !this.#closed) this.#follower.watch(() => this.#refresh(this.server.ifRunning))
  }

  /** After a turn, which may also have connected an MCP server that has prompts. */
  async #refresh(api: Api): Promise<void> {
    await this.#report(await api.getSession({ session: this.id }))
    this.#offerCommands().catch(() => {})
  }

  async #offerCommands(): Promise<void> {
    const place = { cwd: this.opening.cwd, session: this.#opened ? this.id : undefined }
    const commands = availableCommands(await this.server.ifRunning.listCommands(place).catch(() => []))
    if (JSON.stringify(commands) === this.#commands) return
    this.#commands = JSON.stringify(commands)
    await this.editor.send({ sessionUpdate: 'available_commands_update', availableCommands: commands })
  }

  readonly #respond: Responder = (request, closed) => {
    if (request.kind === 'question') return this.editor.ask(request, closed)
    if (request.kind === 'sign-in') return this.editor.signIn(request, closed)
    const { cwd } = this.opening
    const item = request.agent ? undefined : this.#updates.openCall(request.call.callId)
    const call = describeCall(request.call, item ? toolCallIdOf(item) : '', cwd)
    return this.editor.approve(request, call, item !== undefined, closed)
  }

  /** Tells the editor how the session stands. An approval or another client may have changed its mode. */
  async #report(session: Session): Promise<void> {
    await this.#show(session)
    const { name, title, updatedAt, context, usage } = session
    if (title && (name ?? title) !== this.#title) {
      this.#title = name ?? title
      await this.editor.send({ sessionUpdate: 'session_info_update', title: this.#title, updatedAt })
    }
    if (!context?.window) return
    const cost = usage?.costUsd == null ? undefined : { amount: usage.costUsd, currency: 'USD' }
    await this.editor.send({ sessionUpdate: 'usage_update', used: context.used, size: context.window, cost })
  }

  async #show(settings: Settings): Promise<void> {
    const before = this.settings
    this.settings = settings
    const changed = (['permissionMode', 'model', 'effort'] as const).filter((key) => settings[key] !== before[key])
    if (changed.includes('permissionMode'))
      await this.editor.send({ sessionUpdate: 'current_mode_update', currentModeId: settings.permissionMode })
    if (changed.length) await this.editor.send({ sessionUpdate: 'config_option_update', ...this.#options })
  }
}
