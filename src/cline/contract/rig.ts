import { mkdtempSync, realpathSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { PROVIDERS } from '../../config/providers.js'
import { makePrivateFolder, remove } from '../../platform/files.js'
import { layoutOf } from '../../platform/paths.js'
import { Reaper } from '../../platform/reaper.js'
import type { Env } from '../../protocol/api.js'
import { type ScriptedModel, startScriptedModel } from '../../scripted-model/model.js'
import { type RefusingProxy, startRefusingProxy } from '../../scripted-model/refusing-proxy.js'
import { AcpAgent } from '../acp/agent.js'
import type { Binary } from '../binary/binary.js'
import { Launch, type LaunchSpec } from '../launch/launch.js'
import { NativeSessions } from '../native-sessions.js'
import type { RelayedTurn } from '../relay/relay.js'

export const RIG_MODEL = 'scripted/contract-model'
export const RIG_KEY = 'made-up-key-of-the-contract-checks'

/**
 * Launches a binary exactly as a session would, but with a temporary home and project, a scripted model, a made-up
 * key, and a proxy that refuses every other host. Of the caller's environment it takes only what finds programs.
 */
export class Rig {
  readonly root = realpathSync(mkdtempSync(join(tmpdir(), 'oneworks-rig-')))
  readonly project = makePrivateFolder(join(this.root, 'project'))
  readonly native = new NativeSessions(join(this.root, 'native'))
  /** Lets every request through as it is. */
  readonly relayed: RelayedTurn = {
    ...{
      effort: undefined,
      window: null,
      providerTools: { search: false, images: false },
      notesFolder: join(this.root, 'notes'),
    },
    ...{
      admit: () => undefined,
      onActivity() {},
      onWaiting() {},
      onFailure() {},
      onDiscard() {},
      onUsage() {},
      onProviderTool() {},
    },
  }
  readonly #reaper = new Reaper()
  readonly #launches: Launch[] = []
  #agent: AcpAgent | undefined
  #closed = false

  private constructor(
    private readonly binary: Binary,
    private readonly env: Record<string, string>,
    readonly model: ScriptedModel,
    readonly proxy: RefusingProxy,
  ) {}

  static async open(binary: Binary, { PATH = '', SystemRoot }: Env): Promise<Rig> {
    const [model, proxy] = await Promise.all([startScriptedModel(() => ({ text: 'Done.' })), startRefusingProxy()])
    return new Rig(binary, { PATH, ...(SystemRoot && { SystemRoot }), ...proxy.env }, model, proxy)
  }

  /** A launch that is prepared, and has no process yet. */
  async launch(change: Partial<LaunchSpec> = {}): Promise<Launch> {
    if (this.#closed) throw new Error('The rig is closed.')
    const { binary, env, root } = this
    const provider = PROVIDERS['openai-compatible']
    const spec: LaunchSpec = {
      ...{ binary, env, cwd: this.project, nativeFolder: this.native.folder, model: RIG_MODEL, telemetry: 'off' },
      route: { via: 'relay', provider, baseUrl: this.model.baseUrl, credential: RIG_KEY, cloudVariables: {} },
      ...change,
    }
    const launch = new Launch(spec, this.#reaper.newMarker(), layoutOf(root), { ...env, HOME: root, USERPROFILE: root })
    this.#launches.push(launch)
    await launch.prepare()
    return launch
  }

  /** A new `--acp` process. */
  async start(launch?: Launch): Promise<AcpAgent> {
    this.#agent = new AcpAgent(launch ?? (await this.launch()))
    return this.#agent
  }

  /** The latest process, whether or not it still runs. */
  async latest(): Promise<AcpAgent> {
    return this.#agent ?? this.start()
  }

  /** The latest process if it still runs, else a new one: a start costs far more than a check. */
  async running(): Promise<AcpAgent> {
    const agent = this.#agent?.process.pid ? this.#agent : await this.start()
    await agent.handshake
    return agent
  }

  /** Ends every process, and all that they started. The project and Cline's sessions stay. */
  async reset(): Promise<void> {
    await this.#agent?.close(true)
    await Promise.all(this.#launches.splice(0).map((launch) => launch.dispose()))
  }

  async close(): Promise<void> {
    this.#closed = true
    await this.reset()
    await Promise.all([this.model.close(), this.proxy.close()])
    this.#reaper.close()
    remove(this.root)
  }
}
