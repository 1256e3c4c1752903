import { join } from 'node:path'
import { abortable } from '../platform/abort.js'
import { makePrivateFolder } from '../platform/files.js'
import type { AuthMethod, EventOf } from '../protocol/events.js'
import { notice } from '../protocol/notice.js'
import type { AcpAgent } from './acp/agent.js'
import { AcpConnection } from './acp/connection.js'
import { knownMethod, loginRequired, signIn } from './acp/sign-in.js'
import { stageAssets } from './assets/assets.js'
import { gateError, gateProblem } from './binary/gate.js'
import type { Binary } from './binary/locate.js'
import type { Connection } from './connection.js'
import { FreshConnection, NOT_FOR_PLANNING } from './fresh/connection.js'
import { needsSignInChoice } from './launch/route.js'
import { discardAgent, type Machine, prepareLaunch, startAgent } from './launcher.js'
import { type ChoiceKind, loginTokens } from './login-store.js'
import { type Equipment, type ProcessSpec, sessionKey } from './process-spec.js'
import type { Slots } from './slots.js'
import type { Spares } from './spares.js'

/** Whom a process that is starting reports to. */
export type Opening = {
  signal: AbortSignal
  /** The session's, if it has one yet. */
  nativeId: string | null
  /** A sub-agent takes no slot, since its parent holds one while it waits. */
  takesSlot: boolean
  /** The process is starting, so other work no longer delays it. */
  onSpawned(): void
  onStage(stage: 'queued' | 'authenticating' | undefined): void
  record(event: EventOf<'notice' | 'sign-in'>): void
  /** Undefined when there is nobody to ask. */
  chooseSignIn: ((methods: AuthMethod[]) => Promise<string>) | undefined
}

export type Pool = Machine & { slots: Slots; spares: Spares }

/** One Cline process at work for one session. It holds nothing that the session would miss. */
export class LiveCline {
  connection: Connection | undefined
  readonly #key: string
  readonly #cleanups: (() => Promise<unknown>)[] = []
  #agent: AcpAgent | undefined
  #passedOn: AcpAgent | undefined
  #withdraw: (() => void) | undefined
  #closing: Promise<void> | undefined

  constructor(
    private readonly pool: Pool,
    readonly spec: ProcessSpec,
    private readonly binary: Binary,
    private readonly equipment: Equipment,
  ) {
    this.#key = sessionKey(spec, binary, equipment)
  }

  /** Known from the moment that Cline starts, which is before it is connected. */
  get pid(): number | null {
    return this.#agent?.process.pid ?? this.connection?.pid ?? null
  }

  /** Whether it can take the next prompt, and still is what would be started for it. */
  suits(spec: ProcessSpec, binary: Binary, equipment: Equipment): boolean {
    const { connection } = this
    return (
      connection?.pid != null && !connection.worn && !this.#closing && this.#key === sessionKey(spec, binary, equipment)
    )
  }

  /**
   * Rejects as soon as the turn is cancelled; whatever it had started by then, `close` ends. `nativeId` is called once
   * the process is ready, and names the session to load.
   */
  async open(opening: Opening, nativeId: () => Promise<string | null>): Promise<Connection> {
    const { route } = this.spec.launch
    await this.#takeSlot(opening)
    const agent = await this.#passGate(
      opening,
      this.pool.spares.take(this.spec, this.binary, { key: this.#key, nativeId: opening.nativeId }),
    )
    const provider = route.via === 'login' ? await this.#signIn(opening, agent, 'login') : route.provider.clineId
    if (route.via !== 'login' && needsSignInChoice(route)) await this.#signInBesideCloud(opening, agent)
    this.#agent = agent
    const id = await nativeId()
    opening.signal.throwIfAborted()
    this.connection = agent.takeBlank?.(id ? undefined : this.#key)
    const isStaged = agent.served === this.#key
    agent.served = this.#key
    if (this.connection) return this.connection
    if (!isStaged) stageAssets(this.equipment.assets, agent.launch.clineDir)
    agent.launch.equip(this.equipment)
    this.connection = await abortable(AcpConnection.open(agent, id, provider), opening.signal)
    return this.connection
  }

  /** For a binary that fails the gate. It keeps its own tools, which work in `home`. */
  async openFresh(opening: Opening, home: string, planning: boolean): Promise<Connection> {
    const { pool, spec, equipment } = this
    const { route } = spec.launch
    const kind = route.via === 'login' ? 'login' : 'cloud'
    const method = knownMethod(pool.layout, kind, spec.settings)
    const signedIn = method === 'none' || (method !== undefined && loginTokens(pool.layout).length > 0)
    if (needsSignInChoice(route) && !signedIn) throw loginRequired(kind)
    await this.#takeSlot(opening)
    // Cline names such a session itself and never loads it, so its files go with the session's home.
    const nativeFolder = makePrivateFolder(join(home, '.cline-sessions'))
    const preparing = prepareLaunch(
      pool,
      { ...spec, launch: { ...spec.launch, nativeFolder, plain: false } },
      this.binary,
    )
    const launch = await this.#own(opening, preparing, (started) => started.dispose())
    await launch.allowCommands(home)
    stageAssets(equipment.assets, launch.clineDir)
    launch.equip({ ...equipment, hostTools: [], withheldTools: planning ? NOT_FOR_PLANNING : [] })
    const provider = route.via === 'login' ? (method ?? '') : route.provider.clineId
    this.connection = new FreshConnection(launch, provider, planning ? '--plan' : '--yolo')
    return this.connection
  }

  /** Whether its process has had this session, now or earlier. */
  hasHad(nativeId: string): boolean {
    return this.#agent?.nativeIds.has(nativeId) ?? false
  }

  /**
   * Lets another session have the idle process, until the returned function is called. `onTaken` should close this. Not
   * where code of the user's runs inside Cline, which could carry something from one conversation to the next.
   */
  offer(onTaken: () => void): () => void {
    const agent = this.#agent
    if (!agent || this.#closing || !this.spec.launch.plain) return () => {}
    const take = (): void => {
      this.#passedOn = agent
      this.#agent = this.connection = undefined
      onTaken()
    }
    const withdraw = this.pool.spares.offer({ key: this.#key, agent, take })
    this.#withdraw = withdraw
    return withdraw
  }

  /** Resolves once the process is gone, and never rejects. A forced call also hurries one that is under way. */
  close(force: boolean): Promise<void> {
    this.#withdraw?.()
    if (force) void this.connection?.close(true)
    this.#closing ??= (async () => {
      await this.connection?.close(force)
      for (const cleanup of this.#cleanups.reverse()) await cleanup().catch(this.pool.logFault)
    })()
    return this.#closing
  }

  /** Waits for something that is starting, and has it closed with the process even if the turn is cancelled first. */
  #own<T>({ signal }: Opening, starting: Promise<T>, close: (started: T) => unknown): Promise<T> {
    this.#cleanups.push(() => starting.then(close, () => {}))
    return abortable(starting, signal)
  }

  async #takeSlot(opening: Opening): Promise<void> {
    if (!opening.takesSlot) return
    const { maxLive } = this.spec.settings.sessions
    const onWait = (): void => {
      opening.onStage('queued')
      const text = `Waiting for one of the ${maxLive} live sessions (sessions.maxLive) to finish its turn.`
      opening.record(notice('info', 'waiting_for_slot', text))
    }
    await this.#own(opening, this.pool.slots.acquire(maxLive, opening.signal, onWait), (release) => release())
    opening.onStage(undefined)
  }

  async #passGate(opening: Opening, starting: Promise<AcpAgent>): Promise<AcpAgent> {
    const agent = await this.#own(opening, starting, (started) => started === this.#passedOn || discardAgent(started))
    this.#agent = agent
    opening.onSpawned()
    const reason = gateProblem(this.binary, await abortable(agent.handshake, opening.signal), this.pool.layout)
    if (reason) throw gateError(reason)
    return agent
  }

  /** The login happens in a process of its own. The one that talks to the cloud provider never sees the login file. */
  async #signInBesideCloud(opening: Opening, agent: AcpAgent): Promise<void> {
    const { pool, spec } = this
    if (knownMethod(pool.layout, 'cloud', spec.settings) === 'none')
      return void (await this.#signIn(opening, agent, 'cloud'))
    const forLogin: ProcessSpec = { ...spec, launch: { ...spec.launch, route: { via: 'login' } } }
    const loginAgent = await this.#passGate(opening, startAgent(pool, forLogin, this.binary))
    await this.#signIn(opening, loginAgent, 'cloud')
    await discardAgent(loginAgent)
  }

  async #signIn(opening: Opening, agent: AcpAgent, kind: ChoiceKind): Promise<string> {
    const { layout } = this.pool
    const { settings } = this.spec
    opening.onStage('authenticating')
    const methodId = await signIn(agent, {
      layout,
      kind,
      methodId: knownMethod(layout, kind, settings),
      only: kind === 'login' && !settings.authMethod ? settings.provider : undefined,
      timeoutMs: settings.authTimeoutMs,
      choose: opening.chooseSignIn,
      onProgress: opening.record,
      signal: opening.signal,
    })
    opening.onStage(undefined)
    return methodId
  }
}
