import type { ChildProcess } from 'node:child_process'
import type { AddressInfo } from 'node:net'
import { OneworksError } from '../../protocol/errors.js'
import { blockedConnection, showsNetworkFailure } from './blocked.js'
import { readText } from './disk.js'
import { Doorway } from './doorway.js'
import { commandLine, onlyShows } from './line.js'
import { listenersOf } from './listeners.js'
import { hostTable, Loopback } from './loopback.js'
import type { Namespaces } from './namespaces.js'
import type { Blocked, Confined, Program } from './program.js'
import type { FilteringProxy } from './proxy.js'

/** The variable by which the servers of a session's open commands are known. */
export const OWNER = 'ONEWORKS_SHELL'
const POLL_MS = 150
/** One listener may have replaced another, or a port that was taken may be free. */
const FULL_POLL_EVERY = 10

export type Connection = {
  /** The program's environment, with our proxy or none in place of the user's. */
  env: Record<string, string>
  follow(child: ChildProcess): void
  refused(exitCode: number | null, output: string): Promise<Blocked | undefined>
}

/** The network of a session's confined commands: a loopback, a proxy to the allowed hosts, and no route. */
export class Network {
  readonly #doorway: Doorway
  readonly #loopback: Loopback
  #proxy: Promise<FilteringProxy> | undefined
  #timer: NodeJS.Timeout | undefined
  #closed = false
  #running = 0
  #polls = 0
  #counts = ''

  constructor(
    private readonly namespaces: Namespaces,
    private readonly owner: { id?: string },
    private readonly env: Record<string, string>,
  ) {
    this.#doorway = new Doorway(namespaces, env)
    this.#loopback = new Loopback(namespaces, this.#doorway, () => owner.id && `${OWNER}=${owner.id}`)
  }

  /** Call before an open command starts, so that it finds the servers of confined ones. */
  async share(): Promise<void> {
    if (this.#timer) await this.#loopback.update()
  }

  async admit(program: Program, rights: Pick<Confined, 'hosts' | 'barredHosts'>): Promise<Connection> {
    if (this.owner.id) await this.#loopback.update()
    const pass = rights.hosts.length
      ? (await this.#startProxy()).admit(rights, { ...this.env, ...program.env })
      : undefined
    const before = this.#counters()
    // The counters are the session's. Beside a job or a process that was left running, they alone prove nothing.
    const crowded = this.#running === 0 && this.namespaces.processes().length > 0
    return {
      env: { ...withoutProxy(program.env), ...pass?.env },
      follow: (child) => this.#follow(child, program),
      refused: async (exitCode, output) => {
        const line = commandLine(program)
        const host = pass?.refused()
        if (host) return blockedConnection(host)
        const after = this.#counters()
        const named = outsideHost(`${line}\n${output}`)
        const likely = showsNetworkFailure(output) || outsideHost(line) || !crowded
        if (after.unroutable > before.unroutable && likely && !onlyShows(line)) return blockedConnection(named)
        if (after.refused === before.refused || onlyShows(line)) return undefined
        const ports = new Set(
          (exitCode === 0 && !showsNetworkFailure(output) ? line : `${line} ${output}`).match(/\d+/g),
        )
        const foreign = (await listenersOf(hostTable)).find(
          ({ port }) => ports.has(String(port)) && !this.#loopback.serves(port),
        )
        return foreign && blockedConnection(`port ${foreign.port} of this machine`)
      },
    }
  }

  async close(): Promise<void> {
    this.#closed = true
    clearTimeout(this.#timer)
    this.#doorway.close()
    await Promise.all([
      this.#loopback.close(),
      this.#proxy?.then(
        (proxy) => proxy.close(),
        () => {},
      ),
    ])
  }

  #follow(child: ChildProcess, { background }: Program): void {
    if (!background && child.pid) {
      this.#running++
      child.once('exit', () => this.#running--)
    }
    this.#timer ??= setTimeout(() => void this.#poll(), POLL_MS).unref()
  }

  /** The kernel does not announce a new listener. This runs for as long as a confined process does. */
  async #poll(): Promise<void> {
    const busy = (): boolean => this.#running > 0 || this.namespaces.processes().length > 0
    const wasBusy = busy()
    // The table of sockets is slow to read, and their number is not.
    const tables = [(name: string) => this.namespaces.network(name), ...(this.owner.id ? [hostTable] : [])]
    const counts = tables
      .flatMap((table) => ['sockstat', 'sockstat6'].map((name) => /TCP6?: inuse \d+/.exec(readText(table(name)))))
      .join()
    if (counts !== this.#counts || ++this.#polls % FULL_POLL_EVERY === 0) await this.#loopback.update()
    this.#counts = counts
    this.#timer =
      (wasBusy || busy()) && !this.#closed ? setTimeout(() => void this.#poll(), POLL_MS).unref() : undefined
  }

  #startProxy(): Promise<FilteringProxy> {
    this.#proxy ??= (async () => {
      const [{ FilteringProxy }, server] = await Promise.all([
        import('./proxy.js'),
        this.#doorway.listen('127.0.0.1', 0),
      ])
      if (!server) {
        this.#proxy = undefined
        throw new OneworksError('sandbox_failed', "The sandbox's proxy did not start.", 'Run the command again.')
      }
      this.#loopback.privatePort = (server.address() as AddressInfo).port
      return new FilteringProxy(server)
    })()
    return this.#proxy
  }

  /** How many connections found no route, and how many found no listener. */
  #counters(): { unroutable: number; refused: number } {
    const rows = readText(this.namespaces.network('snmp'))
      .split('\n')
      .map((row) => row.split(' '))
    const count = (name: string): number => {
      const header = rows.findIndex((row) => row.includes(name))
      return Number(rows[header + 1]?.[rows[header]?.indexOf(name) ?? -1] ?? 0)
    }
    const inVersion6 = /Ip6OutNoRoutes\s+(\d+)/.exec(readText(this.namespaces.network('snmp6')))?.[1] ?? 0
    return { unroutable: count('OutNoRoutes') + Number(inVersion6), refused: count('AttemptFails') }
  }
}

export function withoutProxy(env: Record<string, string>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(env).filter(([name]) => !/^(npm_config_)?((https?|all|no)_?)?proxy$/i.test(name)),
  )
}

function outsideHost(text: string): string | undefined {
  return /(?:https?:\/\/(?:[^/\s@]*@)?|resolve host:? |EAI_AGAIN )(?!localhost|127\.|0\.0\.0\.0)([\w-]+(?:\.[\w-]+)+)/.exec(
    text,
  )?.[1]
}
