import { execFile } from 'node:child_process'
import { once } from 'node:events'
import { type AddressInfo, createServer } from 'node:net'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { makePrivateFolder } from '../../platform/files.js'
import { blockedConnection, showsNetworkFailure } from './blocked.js'
import { readText, realPath, withinAny } from './disk.js'
import { TOOL_FOLDERS } from './installed.js'
import type { Launcher, Running } from './launcher.js'
import { commandLine, onlyShows } from './line.js'
import { withoutProxy } from './network.js'
import type { Confined, Enclosed, Enclosure, Program, SandboxOptions } from './program.js'
import type { FilteringProxy } from './proxy.js'
import { withoutCredentials } from './repository.js'
import { seatbeltProfile } from './seatbelt-profile.js'
import { protectedPaths, type View } from './view.js'

export const SANDBOX_EXEC = '/usr/bin/sandbox-exec'

/** The sandbox on macOS. It can only allow or refuse: there are no mounts, no overlays and no second loopback. */
export class Seatbelt implements Enclosure {
  /** The process groups of the session's commands. */
  readonly #groups: number[] = []
  #proxy: Promise<{ proxy: FilteringProxy; port: number }> | undefined

  constructor(
    private readonly options: SandboxOptions,
    private readonly launcher: Launcher,
  ) {}

  async prepare(): Promise<void> {}

  async confine(program: Program, view: View, rights: Confined): Promise<Enclosed> {
    const { folder, agentHome, env: ourEnv } = this.options
    const made = (path: string): string => realPath(makePrivateFolder(path)) ?? path
    const [temp, home] = [
      made(join(folder, 'tmp')),
      made(rights.write ? join(agentHome, '.sandbox') : join(folder, 'try-home')),
    ]
    const proxied = rights.hosts.length ? await this.#startProxy() : undefined
    const pass = proxied?.proxy.admit(rights, { ...ourEnv, ...program.env })
    const foreignPorts = (await this.#foreignPorts()).filter((port) => port !== proxied?.port)
    const scratch = [temp, ...[...TOOL_FOLDERS, 'Library'].map((name) => made(join(home, name)))]
    // The user's caches are read-only, so tools fall back on private ones. Cargo works from a read-only one.
    const kept = Object.entries(withoutProxy(program.env)).filter(
      ([name, value]) => name === 'CARGO_HOME' || !withinAny(value, view.caches),
    )
    const env = { ...Object.fromEntries(kept), ...pass?.env, HOME: home, TMPDIR: temp }
    const running = await this.#spawn(
      { ...program, env },
      seatbeltProfile(hidingTokens(view), { write: rights.write, scratch, foreignPorts }),
    )
    return {
      ...running,
      discards: false,
      async observed(exitCode, output) {
        const host = pass?.refused()
        const failed = exitCode !== 0 && showsNetworkFailure(output) && !onlyShows(commandLine(program))
        return host || failed ? blockedConnection(host) : undefined
      },
    }
  }

  async open(program: Program, view?: View): Promise<Running> {
    const guarded = view && protectedPaths(view).length > 0
    return this.#spawn(program, guarded ? seatbeltProfile(hidingTokens(view)) : undefined)
  }

  async close(): Promise<void> {
    ;(await this.#proxy)?.proxy.close()
  }

  async #spawn(program: Program, profile: string | undefined): Promise<Running> {
    const argv = profile ? [SANDBOX_EXEC, '-p', profile, '--', ...program.argv] : program.argv
    const running = await this.launcher.start({ ...program, argv })
    if (running.child.pid) this.#groups.push(running.child.pid)
    return running
  }

  /** `netstat` lists every user's listeners, and `lsof` those of the session. */
  async #foreignPorts(): Promise<number[]> {
    const run = promisify(execFile)
    const lsof = ['-nP', '-a', '-iTCP', '-sTCP:LISTEN', '-Fn', '-g', this.#groups.slice(-500).join()]
    const [all, own] = await Promise.all([
      run('/usr/sbin/netstat', ['-an', '-p', 'tcp']),
      // It exits with 1 when a group has no listener.
      this.#groups.length ? run('/usr/sbin/lsof', lsof).catch((error: { stdout?: string }) => error) : { stdout: '' },
    ])
    const ours = new Set<string>(own.stdout?.match(/(?<=^n.*:)\d+$/gm))
    return [...new Set(all.stdout.match(/(?<=\.)\d+(?= +\S+ +LISTEN)/g))].filter((port) => !ours.has(port)).map(Number)
  }

  #startProxy(): Promise<{ proxy: FilteringProxy; port: number }> {
    this.#proxy ??= import('./proxy.js').then(async ({ FilteringProxy }) => {
      const server = createServer().listen(0, '127.0.0.1')
      await once(server, 'listening')
      return { proxy: new FilteringProxy(server), port: (server.address() as AddressInfo).port }
    })
    return this.#proxy
  }
}

/** No copy can be shown in its place, so a git config that holds a token is hidden, and git then asks for more. */
function hidingTokens(view: View): View {
  const secret = view.gitConfigs.filter((path) => withoutCredentials(readText(path)) !== readText(path))
  return { ...view, hidden: [...view.hidden, ...secret], readOnly: [...view.readOnly, ...view.gitConfigs] }
}
