import { statSync } from 'node:fs'
import { join } from 'node:path'
import { secretsAmong } from '../exec/environment.js'
import { checkSandbox, Sandbox, type SandboxState } from '../exec/sandbox/index.js'
import { Shell } from '../exec/shell.js'
import { type HookEventName, type Hooks, startHooks } from '../hooks/bridge.js'
import { pluginFile } from '../hooks/plugin-files.js'
import { McpConnections } from '../mcp/connections.js'
import { storedSecrets } from '../mcp/sign-in-store.js'
import { mcpVariables } from '../mcp/variables.js'
import { abortable } from '../platform/abort.js'
import { makePrivateFolder, remove } from '../platform/files.js'
import { findMarked, killMarked, MARKER } from '../platform/marked-processes.js'
import { userHome } from '../platform/paths.js'
import { OneworksError } from '../protocol/errors.js'
import type { SessionEvent } from '../protocol/events.js'
import { notice } from '../protocol/notice.js'
import { describeJob } from '../tools/jobs.js'
import { explain } from '../tools/run-commands.js'
import { Checkpoints } from '../workspace/index.js'
import { noteForModel, sessionFolders } from './belongings.js'
import type { Services } from './services.js'
import type { Setup } from './setup.js'

/** What a session owns between two dormant spells: jobs, the sandbox, hooks and MCP connections. All outlive any Cline. */
export class Resources {
  readonly shell: Shell
  readonly mcp: McpConnections
  readonly checkpoints: Checkpoints
  /** Private files that end with these resources. */
  readonly folder: string
  /** Undefined while the config turns the sandbox off. */
  sandboxState: SandboxState | undefined
  pluginFiles: string[] = []
  readonly #marker: string
  readonly #sandbox: Sandbox
  #hooks: { key: string; marker: string; started: Promise<Hooks>; running?: Hooks; begun?: boolean } | undefined

  /** `record` takes what happens between turns too, such as a job ending. */
  constructor(
    private readonly services: Services,
    private readonly sessionId: string,
    { settings, callerEnv, scrubbed }: Setup,
    private readonly record: (event: SessionEvent) => void,
  ) {
    const { layout, reaper, secrets, store } = services
    const folders = sessionFolders(layout, sessionId)
    this.#marker = reaper.newMarker()
    // The next owner of the home finds the marker by this folder, should this one die without cleaning up.
    this.folder = makePrivateFolder(join(layout.launches, this.#marker))
    // A proxy's password is scrubbed, but the sandbox's own proxy cannot do without it.
    const proxies = Object.entries(callerEnv).filter((entry): entry is [string, string] => /_proxy$/i.test(entry[0]))
    const env = { ...scrubbed.env, ...Object.fromEntries(proxies), [MARKER]: `${this.#marker}sandbox-` }
    this.#sandbox = new Sandbox({
      folder: join(this.folder, 'sandbox'),
      agentHome: folders.home,
      userHome: userHome(callerEnv),
      layout,
      env,
    })
    this.shell = new Shell({
      ...{ outputFolder: folders.output, marker: `${this.#marker}command-`, sandbox: this.#sandbox, reaper, secrets },
      onJob: (job, command) => {
        record({ type: 'job', job })
        if (job.status !== 'running')
          noteForModel(store, sessionId, secrets.redact([describeJob(job), ...explain(command, '', [])].join(' ')))
      },
    })
    this.mcp = new McpConnections(record)
    this.checkpoints = new Checkpoints({ folder: folders.checkpoints, root: settings.project, env: callerEnv })
  }

  get runningJobs(): number {
    return this.shell.jobs.filter(({ status }) => status === 'running').length
  }

  /** Whether closing would end something that a command started, be it a job or a daemon that left its group. */
  get inUse(): boolean {
    return this.runningJobs > 0 || findMarked(`${this.#marker}command-`).length > 0
  }

  /** Brings hooks and MCP servers into line with a turn's setup, replacing only what has changed. */
  async update(setup: Setup, withMcp: boolean, signal: AbortSignal): Promise<void> {
    const { settings, callerEnv, scrubbed, session } = setup
    await this.#updateHooks(setup, signal)
    const options = withMcp ? session.options : { excludeMcpServers: Object.keys(settings.mcpServers) }
    const childEnv = { ...scrubbed.env, HOME: userHome(callerEnv), [MARKER]: `${this.#marker}mcp-` }
    const { layout, secrets } = this.services
    secrets.add(storedSecrets(layout.mcpAuth))
    const connecting = this.mcp.update({
      servers: settings.mcpServers,
      options,
      cwd: session.cwd,
      callerEnv,
      childEnv,
      secrets: secretsAmong(mcpVariables(settings.mcpServers), callerEnv),
      authFolder: layout.mcpAuth,
      promptsFolder: layout.mcpPrompts,
      onSecrets: (values) => secrets.add(values),
    })
    await abortable(connecting, signal)
  }

  /** A machine's first proof takes a while, so it is apart from `update`, and goes on while Cline starts. */
  async checkSandbox({ settings, callerEnv }: Setup): Promise<void> {
    this.sandboxState = settings.sandbox.enabled ? await checkSandbox(this.services.layout, callerEnv) : undefined
  }

  handles(event: HookEventName): boolean {
    return this.#hooks?.running?.handles(event) ?? false
  }

  /** Returns why a hook blocked, if one did. */
  async hook(event: HookEventName, input: object, signal: AbortSignal): Promise<string | undefined> {
    const hooks = this.#hooks?.running
    if (!hooks?.handles(event)) return undefined
    const over = { blocked: 'The turn is over.', warning: undefined }
    const { blocked, warning } = await abortable(hooks.run(event, this.services.secrets.redact(input)), signal).catch(
      () => over,
    )
    if (warning) this.record(notice('warning', 'hook_failed', warning))
    return blocked
  }

  /** Resolves once none of the session's processes is left, and never rejects. */
  async close(reason: string, force: boolean): Promise<void> {
    const closing = [
      this.shell.close(force).then(() => this.#sandbox.close()),
      this.#closeHooks(reason),
      this.mcp.close(),
      this.checkpoints.rest(),
    ]
    await Promise.all(closing.map((work) => work.catch(this.services.logFault)))
    await killMarked(this.#marker)
      .then(() => remove(this.folder))
      .catch(this.services.logFault)
  }

  async #updateHooks(
    { settings: { plugins }, session, scrubbed, callerEnv, process }: Setup,
    signal: AbortSignal,
  ): Promise<void> {
    const { sessionId } = this
    this.pluginFiles = plugins.flatMap((plugin) => pluginFile(plugin) ?? [])
    const key = JSON.stringify([
      plugins,
      this.pluginFiles.map((path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs),
    ])
    if (this.#hooks?.key === key && this.#hooks.begun) return
    await this.#closeHooks('restart')
    const marker = `${this.#marker}hooks-`
    const env = { ...scrubbed.env, HOME: userHome(callerEnv), [MARKER]: marker }
    this.#hooks = { key, marker, started: startHooks({ plugins, cwd: session.cwd, sessionId, env }) }
    this.#hooks.running = await abortable(this.#hooks.started, signal)
    const source = this.services.store.sessions.get(sessionId).nativeSessionId ? 'resume' : 'startup'
    const blocked = await this.hook('SessionStart', { source, model: process.launch.model ?? null }, signal)
    if (blocked) throw new OneworksError('hook_blocked', `A hook blocked the session: ${blocked}`)
    this.#hooks.begun = true
  }

  async #closeHooks(reason: string): Promise<void> {
    const hooks = this.#hooks
    this.#hooks = undefined
    if (!hooks) return
    if (hooks.begun) await hooks.running?.run('SessionEnd', { reason })
    // A plugin that hangs as it loads would otherwise be waited for.
    if (!hooks.running) await killMarked(hooks.marker)
    await hooks.started.then(
      (started) => started.close(),
      () => {},
    )
  }
}
