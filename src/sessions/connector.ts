import {
  type Binary,
  type Connection,
  cannot,
  checkFreshOnly,
  type Equipment,
  knownMethod,
  LiveCline,
  locateBinary,
  loginTokens,
  lookUpModel,
  type ModelFacts,
  notResumable,
  type Opening,
  type ProcessSpec,
} from '../cline/index.js'
import { requireTrust } from '../config/trust.js'
import { providerTools } from '../permissions/index.js'
import { abortable } from '../platform/abort.js'
import type { Attachment, AuthMethod } from '../protocol/events.js'
import { LIMITS } from '../protocol/limits.js'
import { notice } from '../protocol/notice.js'
import { hostTools } from '../tools/offers.js'
import { memoryOf, sessionFolders } from './belongings.js'
import type { Resources } from './resources.js'
import type { Services } from './services.js'
import type { Setup } from './setup.js'
import type { Turn } from './turn.js'

/** Has a Cline that suits the turn ready for each prompt: the session's live one if it does, and otherwise a new one. */
export class Connector {
  /** Known once there has been a connection. */
  model: (ModelFacts & { id: string | undefined }) | undefined
  #prompts = 0
  #likelyNext: Equipment | undefined
  #findingOut: Promise<ModelFacts> | undefined

  private constructor(
    private readonly services: Services,
    private readonly turn: Turn,
    private readonly setup: Setup,
    private readonly resources: Resources,
    private readonly binary: Binary,
    /** Why the binary takes only one prompt, and keeps its own tools. */
    readonly freshOnly: string | null,
  ) {}

  /** Finds or installs the binary, and starts the hooks and MCP servers that the turn needs. */
  static async prepare(services: Services, turn: Turn, setup: Setup, resources: Resources): Promise<Connector> {
    const { layout, store } = services
    const { signal, authority } = turn
    const { settings, callerEnv: env, version } = setup.process
    const record = store.sessions.get(turn.session.id)
    if (record.freshOnly) throw notResumable(record.freshOnly)
    const onProgress = (text: string): void => void turn.record(notice('info', 'installing', text))
    const binary = await locateBinary(settings.cli, { layout, env, version, onProgress, signal })
    const { mode } = authority
    const freshOnly = await abortable(checkFreshOnly(record, setup.process, binary, mode, layout), signal)
    // Fresh-only plan mode could not ask before an MCP tool runs.
    if (!turn.parent) await resources.update(setup, !(freshOnly && mode === 'plan'), signal)
    if (freshOnly && resources.handles('PreToolUse')) throw cannot(freshOnly, 'let your PreToolUse hook block a tool')
    return new Connector(services, turn, setup, resources, binary, freshOnly)
  }

  /** Images reach Cline only through a load, and so only through a new process. */
  async connect(images?: { turnId: string; files: Attachment[] }): Promise<Connection> {
    const { session, signal } = this.turn
    const { process: spec } = this.setup
    const equipment = this.#equipment()
    if (!this.turn.parent) this.#likelyNext = equipment
    const live = session.cline
    const suits = live?.suits(spec, this.binary, equipment) && !images?.files.length
    const connection = suits ? (live?.connection as Connection) : await this.#open(equipment, images)
    const facts = await abortable(this.#findOut(), signal)
    const sure = spec.launch.model && spec.launch.route.via !== 'login'
    this.model ??= { ...(sure ? facts : await abortable(this.#lookUp(connection.model), signal)), id: connection.model }
    this.turn.setStage('running')
    return connection
  }

  /** Has a spare started for the next session like this one, after a pause that keeps it from slowing an answer. */
  keepSpare(afterMs: number): NodeJS.Timeout {
    const { services } = this
    const {
      session: {
        cwd,
        project,
        origin,
        options: { model, effort, clineVersion },
      },
      callerEnv,
    } = this.setup
    const wish = (): ProcessSpec =>
      services.setUp({ cwd, project, origin, options: { model, effort, clineVersion } }, callerEnv).process
    return setTimeout(() => services.spares.keep(wish, this.#likelyNext).catch(services.logFault), afterMs).unref()
  }

  /** What the first prompt needs to know, beside Cline: the model's facts, and whether the sandbox works. */
  #findOut(): Promise<ModelFacts> {
    const { turn, setup, resources } = this
    this.#findingOut ??= Promise.all([
      this.#lookUp(setup.process.launch.model),
      turn.parent ? undefined : resources.checkSandbox(setup),
    ]).then(([facts]) => facts)
    return this.#findingOut
  }

  #lookUp(model: string | undefined): Promise<ModelFacts> {
    const { launch, settings, callerEnv } = this.setup.process
    const signIn = knownMethod(this.services.layout, 'login', settings)
    return lookUpModel(launch.route, model, callerEnv, { binary: this.binary, signIn })
  }

  #equipment(): Equipment {
    const { turn, setup } = this
    const { route, model } = setup.process.launch
    // A command of this turn may have changed what Cline would load.
    const assets = this.#prompts++ ? setup.selectAssets() : setup.assets
    const { questions = !turn.submission.unattended } = turn.submission
    const depth = this.services.store.sessions.get(turn.session.id).facts.agent?.depth ?? 0
    const provider =
      route.via === 'login' ? knownMethod(this.services.layout, 'login', setup.settings) : route.provider.clineId
    return {
      assets,
      hostTools: hostTools({
        provider,
        model,
        questions,
        agents: !turn.parent || depth < LIMITS.agentDepth ? assets.agents : undefined,
      }),
      mcp: this.resources.mcp.offers,
      withheldTools: assets.nativeAgentTools,
      providerSearch: providerTools(turn.authority.policy()).search,
    }
  }

  async #open(equipment: Equipment, images?: { turnId: string; files: Attachment[] }): Promise<Connection> {
    const { services, turn, freshOnly } = this
    const { session, signal } = turn
    await session.closeCline()
    signal.throwIfAborted()
    // A new process loads the workspace's hooks, and a command of this turn may have written one.
    if (this.model)
      requireTrust(this.setup.session.cwd, this.setup.callerEnv, { clineVersion: this.setup.process.version })
    turn.setStage('starting')
    for (const warning of this.model ? [] : equipment.assets.warnings)
      turn.record(notice('warning', 'skill_skipped', warning))
    const cline = new LiveCline(services, this.setup.process, this.binary, equipment)
    session.cline = cline
    if (freshOnly) {
      if (images?.files.length) throw cannot(freshOnly, 'send an image')
      const { permissionMode } = turn.submission.options
      const fresh = await cline.openFresh(
        this.#opening(),
        sessionFolders(services.layout, session.id).home,
        permissionMode === 'plan',
      )
      if (turn.authority.mode !== permissionMode) throw cannot(freshOnly, 'change its mode')
      services.store.sessions.update(session.id, { freshOnly })
      turn.record(
        notice(
          'warning',
          'fresh_only',
          `This session is fresh-only: it takes one prompt and cannot be resumed. ${freshOnly}`,
        ),
      )
      return fresh
    }
    if (equipment.mcp.length) await memoryOf(services, session.id).makeRoomForImages()
    const connection = await cline.open(this.#opening(), () => memoryOf(services, session.id).prepareLoad(images))
    services.secrets.add(loginTokens(services.layout))
    services.store.sessions.update(session.id, { nativeSessionId: connection.nativeSessionId })
    void connection.closed.then(() => session.closeCline(true, cline))
    return connection
  }

  #opening(): Opening {
    const { turn } = this
    const { authority, signal } = turn
    const chooseSignIn = async (methods: AuthMethod[]): Promise<string> => {
      const answer = await authority.requests.ask({ kind: 'sign-in', methods })
      signal.throwIfAborted()
      return answer && 'methodId' in answer ? answer.methodId : ''
    }
    return {
      signal,
      nativeId: this.services.store.sessions.get(turn.session.id).nativeSessionId,
      takesSlot: !turn.parent,
      onSpawned: () => void this.#findOut().catch(() => {}),
      onStage: (stage) => turn.setStage(stage ?? 'starting'),
      record: (event) => turn.record(event),
      chooseSignIn: authority.attended ? chooseSignIn : undefined,
    }
  }
}
