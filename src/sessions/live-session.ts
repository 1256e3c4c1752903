import { statSync } from 'node:fs'
import { join } from 'node:path'
import type { Binary } from '../cline/binary/locate.js'
import type { Connection, TurnListener } from '../cline/connection.js'
import type { Launch } from '../cline/launch/launch.js'
import { type Hooks, startHooks } from '../hooks/bridge.js'
import { pluginFile } from '../hooks/plugin-files.js'
import { startMcpBridge } from '../mcp/bridge.js'
import { mcpVariables } from '../mcp/variables.js'
import { abortable } from '../platform/abort.js'
import { killMarked, MARKER } from '../platform/marked-processes.js'
import { OneworksError } from '../protocol/errors.js'
import type { SessionEvent } from '../protocol/events.js'
import { approvesAll, type PermissionMode } from '../protocol/modes.js'
import { notice } from '../protocol/notice.js'
import { connectAcp, connectFresh } from './connect.js'
import { cannot } from './fresh-only.js'
import { type Plan, processKey } from './plan.js'
import type { Services } from './services.js'
import type { Turn } from './turn.js'

type HookEvent = Parameters<Hooks['run']>[0]

/** All that runs for a session between two dormant spells: Cline, its hooks and its MCP servers. */
export class LiveSession {
  /** The agent's `$HOME`, which lasts as long as the session. */
  readonly home: string
  readonly pluginFiles: string[]
  connection: Connection | undefined
  /** Whether the model last heard that it is planning. Unknown until the first prompt. */
  toldOfPlanning: boolean | undefined
  readonly #key: string
  /** For hooks and MCP servers. Cline has its launch's. */
  readonly #marker: string
  readonly #cleanups: (() => Promise<unknown>)[] = []
  #launch: Launch | undefined
  #process: { pid: number | null } | undefined
  #hooks: Hooks | undefined
  #settleMcp: (() => void) | undefined
  #offersSubagents = false
  #closing: Promise<void> | undefined

  /** `record` takes what happens between turns too, such as an MCP server failing. */
  constructor(
    private readonly services: Services,
    readonly sessionId: string,
    readonly plan: Plan,
    private readonly binary: Binary,
    private readonly record: (event: SessionEvent) => void,
  ) {
    this.home = join(services.layout.homes, sessionId)
    this.pluginFiles = pluginFiles(plan)
    this.#key = sessionKey(plan, binary)
    this.#marker = services.reaper.newMarker()
  }

  /** Known from the moment that Cline starts, which is before it is connected. */
  get pid(): number | null {
    return this.#process?.pid ?? this.connection?.pid ?? null
  }

  /** Whether the running process still is what this plan would start. */
  fits(plan: Plan, binary: Binary, mode: PermissionMode): boolean {
    const alive = this.connection?.pid != null
    return (
      alive && this.#key === sessionKey(plan, binary) && this.#offersSubagents === this.#nothingCanRefuse(plan, mode)
    )
  }

  allowsSubagents(plan: Plan, mode: PermissionMode): boolean {
    return this.#offersSubagents && this.#nothingCanRefuse(plan, mode)
  }

  /** Rejects as soon as the turn is cancelled. Whatever it had started by then, `close` ends. */
  async open(turn: Turn, freshOnly: string | null): Promise<void> {
    const { services, plan, binary, sessionId } = this
    const { cwd } = plan.launch
    const mode = turn.submission.options.permissionMode
    const own = <T>(starting: Promise<T>, close: (started: T) => unknown): Promise<T> => {
      this.#cleanups.push(() => starting.then(close, () => {}))
      return abortable(starting, turn.signal)
    }
    await own(
      services.slots.acquire(plan.settings.sessions.maxLive, turn.signal, () => this.#wait(turn)),
      (release) => release(),
    )
    turn.stage = undefined

    const env = { ...plan.launch.env, [MARKER]: this.#marker }
    this.#hooks = await own(startHooks({ plugins: plan.settings.plugins, cwd, sessionId, env }), (hooks) =>
      hooks.close(),
    )
    if (freshOnly && this.#hooks.handles('PreToolUse')) throw cannot(freshOnly, 'let your PreToolUse hook block a tool')
    const source = services.store.sessions.get(sessionId).nativeSessionId ? 'resume' : 'startup'
    const blocked = await this.hook('SessionStart', { source, model: plan.launch.model ?? null }, turn)
    if (blocked) throw new OneworksError('hook_blocked', `A hook blocked the session: ${blocked}`)

    // Fresh-only plan mode could not ask before an MCP tool runs.
    const servers = plan.settings.mcpServers
    const options = freshOnly && mode === 'plan' ? { excludeMcpServers: Object.keys(servers) } : plan.session.options
    const bridge = startMcpBridge({
      servers,
      options,
      cwd,
      callerEnv: plan.callerEnv,
      childEnv: env,
      onStatus: this.record,
    })
    const mcp = await own(bridge, (started) => started.close())
    this.#settleMcp = () => mcp.settle()
    for (const warning of plan.assets.warnings) turn.record(notice('warning', 'skill_skipped', warning))

    this.#offersSubagents = this.#nothingCanRefuse(plan, mode)
    const outfit = { home: this.home, mcp: mcp.settings, subagents: this.#offersSubagents }
    const onProcess = (started: { pid: number | null }): void => {
      this.#process = started
    }
    const setUp = { services, sessionId, plan, binary, turn, outfit, own, onProcess }
    const { launch, connection } = await (freshOnly ? connectFresh(setUp, freshOnly) : connectAcp(setUp))
    this.#launch = launch
    this.connection = connection
  }

  async prompt(text: string, listener: TurnListener, turn: Turn): Promise<void> {
    const relay = this.#launch?.relay
    if (relay) relay.traffic = turn
    try {
      await this.connection?.prompt(text, listener)
    } finally {
      if (relay) relay.traffic = undefined
      this.settleMcp()
    }
  }

  /** Cline connects to MCP servers before it asks the model, so by its first word each has had its chance. */
  settleMcp(): void {
    const settle = this.#settleMcp
    this.#settleMcp = undefined
    settle?.()
  }

  /** Returns why a hook blocked, if one did. */
  async hook(event: HookEvent, input: object, turn: Turn): Promise<string | undefined> {
    if (!this.#hooks?.handles(event)) return undefined
    const running = this.#hooks.run(event, this.services.secrets.redact(input))
    const { blocked, warning } = await abortable(running, turn.signal).catch((error) => {
      if (turn.signal.aborted) return { blocked: 'The turn is over.', warning: undefined }
      throw error
    })
    if (warning) turn.record(notice('warning', 'hook_failed', warning))
    return blocked
  }

  /** Resolves once no process of this session is left. A forced call also hurries one that is under way. */
  close(reason: string, force: boolean): Promise<void> {
    if (force) void this.connection?.close(true)
    this.#closing ??= this.#close(reason, force)
    return this.#closing
  }

  async #close(reason: string, force: boolean): Promise<void> {
    const { logFault } = this.services
    await this.connection?.close(force)
    await this.#launch?.dispose().catch(logFault)
    if (this.connection && this.#hooks?.handles('SessionEnd'))
      await this.#hooks.run('SessionEnd', { reason }).catch(logFault)
    // A plugin that hangs as it loads would otherwise be waited for.
    if (!this.#hooks) await killMarked(this.#marker)
    for (const cleanup of this.#cleanups.reverse()) await cleanup().catch(logFault)
    await killMarked(this.#marker)
  }

  /** A sub-agent runs its tools unasked, so one is offered only where no call could be refused. */
  #nothingCanRefuse(plan: Plan, mode: PermissionMode): boolean {
    const denyRules = [
      ...plan.settings.permissions.deny,
      ...this.services.store.sessions.get(this.sessionId).rules.deny,
    ]
    return approvesAll(mode) && denyRules.length === 0 && !this.#hooks?.handles('PreToolUse')
  }

  #wait(turn: Turn): void {
    turn.stage = 'queued'
    const text = `Waiting for one of the ${this.plan.settings.sessions.maxLive} live sessions (sessions.maxLive) to finish its turn.`
    turn.record(notice('info', 'waiting_for_slot', text))
  }
}

function pluginFiles({ settings }: Plan): string[] {
  return settings.plugins.flatMap((plugin) => pluginFile(plugin) ?? [])
}

function sessionKey(plan: Plan, binary: Binary): string {
  const { settings, assets, callerEnv } = plan
  const { options } = plan.session
  const mcpValues = mcpVariables(settings.mcpServers).map((name) => callerEnv[name])
  const mcp = [settings.mcpServers, options.includeMcpServers, options.excludeMcpServers, mcpValues]
  const pluginTimes = pluginFiles(plan).map((path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs)
  return processKey(plan, binary) + JSON.stringify([assets, mcp, settings.plugins, pluginTimes, settings.authMethod])
}
