import { symlinkSync, writeFileSync } from 'node:fs'
import { devNull } from 'node:os'
import { delimiter, join } from 'node:path'
import { copyGitSettings, copyNpmSettings, toolchainVariables } from '../../exec/toolchains.js'
import { makePrivateFolder, remove } from '../../platform/files.js'
import { killMarked, MARKER } from '../../platform/marked-processes.js'
import type { Layout } from '../../platform/paths.js'
import { noProxyFor, proxyFor } from '../../platform/proxy.js'
import type { Env } from '../../protocol/api.js'
import type { Effort } from '../../protocol/modes.js'
import type { ToolOffer } from '../../tools/tool.js'
import { type Binary, isPinned } from '../binary/binary.js'
import { loginFile } from '../login-store.js'
import { Relay } from '../relay/relay.js'
import type { Route } from './route.js'
import { globalSettings, modelSettings, providerSettings, STABLE_HISTORY, SUBAGENT_TOOLS } from './settings-files.js'
import { ToolEndpoint, type ToolServer } from './tool-endpoint.js'

/** All that is fixed when a Cline process starts. Two equal specs give interchangeable processes. */
export type LaunchSpec = {
  binary: Binary
  cwd: string
  /** Where Cline keeps this project's sessions. */
  nativeFolder: string
  /** Already scrubbed. */
  env: Record<string, string>
  route: Route
  model?: string
  /** Only where no relay sets it for each prompt. */
  effort?: Effort
  telemetry: 'off' | 'inherit'
  /** No code of the user's or of the workspace's runs inside it: no hook, no plugin, and none of Cline's own commands. */
  plain?: boolean
}

/** What a process offers the model, beside reading and searching. */
export type Tools = {
  /** None: Cline keeps its own. */
  hostTools: ToolOffer[]
  mcp: ToolServer[]
  /** Those of Cline's own that the model must not get. */
  withheldTools: string[]
  providerSearch: boolean
}

/**
 * Fewer garbage collections while Cline loads, and no optimising compiler, which takes a sixth of the CPU time of a start
 * and pays only at thousands of chunks a second. Its runtime exits on an option that it does not know.
 */
export const RUNTIME_OPTIONS = { BUN_JSC_largeHeapSize: String(64 << 20), BUN_JSC_useDFGJIT: '0' }
const HOST_SERVER = 'oneworks'
export const REPLACED_TOOLS = [
  'run_commands',
  'editor',
  'apply_patch',
  'fetch_web_content',
  'ask_question',
  ...SUBAGENT_TOOLS,
]
/** Cline loads rules from below these. */
const OTHER_HOME = /^OneDrive/i

/** The private folder, relay and environment of one Cline process. Disposing of it leaves nothing behind. */
export class Launch {
  readonly folder: string
  /** `CLINE_DIR`: settings, skills and rules. */
  readonly clineDir: string
  readonly relay: Relay | undefined
  readonly endpoint = new ToolEndpoint()
  /** The names of the MCP servers that it was equipped with. */
  servers: { host: string | undefined; users: string[] } = { host: undefined, users: [] }
  /** Cline runs hooks that it finds in its home, so no command of the host's may be able to write there. */
  readonly #home: string
  /** Complete once `prepare` has returned. */
  env: Record<string, string> = {}

  constructor(
    readonly spec: LaunchSpec,
    readonly marker: string,
    private readonly layout: Layout,
    /** Unscrubbed. It is read for the user's proxy, toolchains and git identity, and never handed on. */
    private readonly callerEnv: Env,
  ) {
    this.folder = join(layout.launches, marker)
    this.clineDir = join(this.folder, 'config')
    this.#home = join(this.folder, 'home')
    const { route } = spec
    this.relay =
      route.via === 'relay' ? new Relay(route.baseUrl, route.credential, callerEnv, route.provider) : undefined
  }

  async prepare(): Promise<void> {
    const { route, nativeFolder, telemetry } = this.spec
    for (const folder of [this.clineDir, this.#home, nativeFolder]) makePrivateFolder(folder)
    this.#write('config/global.json', globalSettings(telemetry, SUBAGENT_TOOLS))
    await this.endpoint.listen()
    const switches = { ...this.#switches(), ...(await this.#configureProvider()) }
    // A proxy's password is a secret like any other, but without the relay Cline cannot do without it.
    const proxies = (route.via === 'relay' ? [] : (['http', 'https'] as const)).flatMap((scheme) => {
      const proxy = proxyFor(scheme, this.callerEnv)
      return proxy ? [`${scheme}_proxy`, `${scheme.toUpperCase()}_PROXY`].map((name) => [name, proxy]) : []
    })
    const forCline = { ...(Object.fromEntries(proxies) as Record<string, string>), ...switches }
    const noProxy = noProxyFor(this.callerEnv)
    this.env = {
      ...toolchainVariables(this.callerEnv),
      GIT_CONFIG_GLOBAL: join(this.folder, 'gitconfig'),
      NPM_CONFIG_USERCONFIG: join(this.folder, 'npmrc'),
      ...Object.fromEntries(Object.entries(this.spec.env).filter(([name]) => !OTHER_HOME.test(name))),
      ...forCline,
      ...this.#withoutGit(),
      ...{ NO_PROXY: noProxy, no_proxy: noProxy, HOME: this.#home, USERPROFILE: this.#home, [MARKER]: this.marker },
    }
    const hidden = Object.keys(forCline).filter((name) => this.spec.env[name] !== forCline[name])
    this.#write('shell.sh', `unset ${hidden.join(' ')} \${!CLINE_@}\n`)
  }

  /** For a run in which Cline keeps its own tools: they work in `home`, with the user's git and npm settings. */
  async allowCommands(home: string): Promise<void> {
    remove(this.#home)
    symlinkSync(makePrivateFolder(home), this.#home, 'junction')
    writeFileSync(join(this.folder, 'shell.sh'), `export HOME='${home.replaceAll("'", "'\\''")}'\n`, { flag: 'a' })
    copyNpmSettings(this.callerEnv, join(this.folder, 'npmrc'))
    await copyGitSettings(this.callerEnv, this.spec.cwd, join(this.folder, 'gitconfig'))
  }

  /** Cline reads this at the first prompt or load, so a process that is already running can still take it. */
  equip({ hostTools, mcp, withheldTools, providerSearch }: Tools): void {
    const users = mcp.map(({ name }) => name)
    let name = HOST_SERVER
    while (users.some((taken) => taken === name || taken.startsWith(`${name}__`))) name += '1'
    const host = hostTools.length ? [{ name, tools: async () => hostTools }] : []
    this.servers = { host: host[0]?.name, users }
    const disabled = [...withheldTools, ...(host.length ? REPLACED_TOOLS : [])]
    this.#write('config/global.json', globalSettings(this.spec.telemetry, disabled, providerSearch))
    this.#write('config/mcp.json', this.endpoint.offer([...host, ...mcp]))
  }

  async dispose(): Promise<void> {
    await Promise.all([killMarked(this.marker), this.relay?.close(), this.endpoint.close()])
    remove(this.folder)
  }

  /**
   * Cline runs git 15 times for a first prompt and 6 times for each later one, and waits 50 ms after each run that prints
   * nothing. Only its own provider is told what it learns, so for the others it finds a `git` that cannot be started.
   */
  #withoutGit(): Record<string, string> {
    const { plain, route, env } = this.spec
    if (!plain || route.via !== 'relay' || route.provider.clineId.startsWith('cline')) return {}
    const folder = makePrivateFolder(join(this.folder, 'bin'))
    writeFileSync(join(folder, 'git'), '#!/dev/null/missing\n', { mode: 0o700 })
    return { PATH: [folder, env.PATH].filter(Boolean).join(delimiter) }
  }

  /** For Cline alone: `shell.sh` removes them from the agent's shell. docs/cline.md says why each is needed. */
  #switches(): Record<string, string> {
    const { binary, nativeFolder, model, telemetry } = this.spec
    return {
      CLINE_DIR: this.clineDir,
      // Only the sessions last. Cline's database and logs hold copies of prompts, and go with the process.
      CLINE_DATA_DIR: join(this.folder, 'data'),
      CLINE_SESSION_DATA_DIR: nativeFolder,
      CLINE_GLOBAL_SETTINGS_PATH: join(this.clineDir, 'global.json'),
      CLINE_MCP_SETTINGS_PATH: join(this.clineDir, 'mcp.json'),
      CLINE_HOOKS_LOG_PATH: devNull,
      CLINE_SESSION_BACKEND_MODE: 'local',
      CLINE_NO_AUTO_UPDATE: '1',
      ...STABLE_HISTORY,
      // Cline cuts the whole result of an MCP call at this, where its own command tool has 8,000 for each command.
      CLINE_MESSAGE_BUILDER_MAX_TOOL_RESULT_CHARS: '24000',
      ...(model ? { CLINE_MODEL: model } : {}),
      ...(telemetry === 'off' ? { CLINE_TELEMETRY_DISABLED: '1', E2E_TEST: 'true' } : {}),
      ...(isPinned(binary) ? RUNTIME_OPTIONS : {}),
      // A warm-up turn runs below this folder, and must not find a repository, and its hooks, above it.
      GIT_CEILING_DIRECTORIES: this.folder,
      // Bash reads BASH_ENV only when it does not take itself for a first, remote shell.
      BASH_ENV: join(this.folder, 'shell.sh').replace(/[$`\\]/g, '\\$&'),
      SHLVL: '1',
    }
  }

  async #configureProvider(): Promise<Record<string, string>> {
    const { route, model } = this.spec
    if (route.via === 'login') {
      makePrivateFolder(this.layout.login)
      return { CLINE_PROVIDER_SETTINGS_PATH: loginFile(this.layout) }
    }
    const { clineId, anyModel } = route.provider
    const baseUrl = this.relay ? await this.relay.listen() : route.baseUrl
    this.#write('config/providers.json', providerSettings(route, { baseUrl, standIn: this.relay?.standIn }))
    if (model && anyModel) this.#write('config/models.json', modelSettings(clineId, baseUrl, model))
    return {
      ...route.cloudVariables,
      CLINE_PROVIDER: clineId,
      CLINE_PROVIDER_SETTINGS_PATH: join(this.clineDir, 'providers.json'),
      // One space satisfies Cline's check for a key, and is not sent as one.
      CLINE_API_KEY: this.relay?.standIn ?? ' ',
      ...(baseUrl && clineId.startsWith('cline') ? { CLINE_API_BASE_URL: new URL(baseUrl).origin } : {}),
    }
  }

  #write(name: string, contents: string | object): void {
    writeFileSync(join(this.folder, name), typeof contents === 'string' ? contents : JSON.stringify(contents), {
      mode: 0o600,
    })
  }
}
