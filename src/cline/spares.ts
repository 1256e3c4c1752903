import { isCi } from '../platform/ci.js'
import type { AcpAgent } from './acp/agent.js'
import { openBlankSession } from './acp/blank-session.js'
import { warmUp } from './acp/warm-up.js'
import { freshOnlyReason, gateProblem } from './binary/gate.js'
import { type Binary, installedBinary } from './binary/locate.js'
import { type Machine, startAgent } from './launcher.js'
import { type Equipment, type ProcessSpec, processKey, sessionKey } from './process-spec.js'

/** Gives the process that a new session would get now, and throws if such a session could not start. */
type Wish = () => ProcessSpec
type Wanted = { spec: ProcessSpec; binary: Binary; key: string }
type Spare = {
  key: string
  wish: Wish
  expiresAt: number
  state: 'starting' | 'ready' | 'taken'
  agent: Promise<AcpAgent>
  warmed: Promise<unknown>
}

/** The idle process of a session that only scripts have used. `take` parts it from that session. */
export type Leftover = { key: string; agent: AcpAgent; take(): void }

/** Cline keeps each conversation in memory for as long as it runs. */
const MOST_SESSIONS_IN_A_PROCESS = 10
/** Each holds about 200 MB. Two let someone work in two projects by turns. */
const MOST_SPARES = 2
const REVIEW_EVERY_MS = 3000

/** Cline processes that are ready for a session: one started ahead of time for each folder, and those that scripts left idle. */
export class Spares {
  readonly #byFolder = new Map<string, Spare>()
  readonly #leftovers = new Set<Leftover>()
  readonly #closing = new Set<Promise<void>>()
  readonly #timer = setInterval(() => this.review(), REVIEW_EVERY_MS).unref()
  #closed = false

  constructor(private readonly machine: Machine) {}

  get ready(): number {
    return [...this.#byFolder.values()].filter((spare) => spare.state === 'ready').length
  }

  /** Has a spare ready, if the config allows one. `likely` is what the next session will probably be given. */
  async keep(wish: Wish, likely?: Equipment): Promise<void> {
    const wanted = this.#wanted(wish)
    if (!wanted) return
    const { spec, binary, key } = wanted
    if (binary.source !== 'managed' && (await freshOnlyReason(binary, this.machine.layout, spec.callerEnv))) return
    const { cwd } = spec.launch
    const expiresAt = Date.now() + spec.settings.sessions.idleSeconds * 1000
    const existing = this.#byFolder.get(cwd)
    if (existing?.key === key) existing.expiresAt = expiresAt
    if (existing?.key === key || this.#closed) return
    this.#drop(cwd)
    for (const folder of [...this.#byFolder.keys()].slice(0, 1 - MOST_SPARES)) this.#drop(folder)
    const agent = startAgent(this.machine, spec, binary)
    const spare: Spare = { key, wish, expiresAt, state: 'starting', agent, warmed: agent }
    this.#byFolder.set(cwd, spare)
    spare.warmed = this.#warm(cwd, spare, wanted, likely).catch(() => this.#drop(cwd, spare))
  }

  /** Offers a process until the returned function is called. */
  offer(leftover: Leftover): () => void {
    if (leftover.agent.nativeIds.size < MOST_SESSIONS_IN_A_PROCESS) this.#leftovers.add(leftover)
    return () => this.#leftovers.delete(leftover)
  }

  /**
   * The spare if it is ready; else a leftover, which must have been started and equipped for exactly `key`, so that it
   * holds nothing that this session would not be given; else the spare that is starting, or a new process.
   */
  async take(spec: ProcessSpec, binary: Binary, wanted: { key: string; nativeId: string | null }): Promise<AcpAgent> {
    const found = this.#byFolder.get(spec.launch.cwd)
    const spare = found?.key === processKey(spec, binary) ? found : undefined
    for (const leftover of spare?.state === 'ready' || !spec.settings.sessions.spare ? [] : this.#leftovers) {
      const { key, agent } = leftover
      if (key !== wanted.key || agent.process.pid === null || agent.nativeIds.has(wanted.nativeId ?? '')) continue
      this.#leftovers.delete(leftover)
      leftover.take()
      return agent
    }
    if (spare) {
      this.#byFolder.delete(spec.launch.cwd)
      spare.state = 'taken'
      await spare.warmed
      const agent = await spare.agent
      if (agent.process.pid !== null) return agent
      await agent.launch.dispose()
    }
    return startAgent(this.machine, spec, binary)
  }

  /** Drops each spare that has expired, or whose binary, config or trust has changed. */
  review(): void {
    for (const [folder, { wish, key, expiresAt }] of this.#byFolder) {
      if (Date.now() > expiresAt || this.#wanted(wish)?.key !== key) this.#drop(folder)
    }
  }

  async clear(): Promise<void> {
    for (const folder of this.#byFolder.keys()) this.#drop(folder)
    await Promise.all(this.#closing)
  }

  async close(): Promise<void> {
    this.#closed = true
    clearInterval(this.#timer)
    await this.clear()
  }

  #wanted(wish: Wish): Wanted | undefined {
    if (this.#closed) return undefined
    try {
      const spec = wish()
      const { settings, callerEnv: env, version } = spec
      if (!settings.sessions.spare || isCi(env)) return undefined
      const binary = installedBinary(settings.cli, { layout: this.machine.layout, env, version })
      return binary && { spec, binary, key: processKey(spec, binary) }
    } catch {
      // The next prompt meets the same fault, and reports it.
      return undefined
    }
  }

  async #warm(folder: string, spare: Spare, { spec, binary }: Wanted, likely?: Equipment): Promise<void> {
    const agent = await spare.agent
    void agent.process.exited.then(() => this.#drop(folder, spare))
    if (gateProblem(binary, await agent.handshake, this.machine.layout)) throw new Error('This binary fails the gate.')
    await warmUp(agent, () => spare.state === 'starting')
    if (likely && spare.state === 'starting') await openBlankSession(agent, likely, sessionKey(spec, binary, likely))
    if (spare.state === 'starting') spare.state = 'ready'
  }

  #drop(folder: string, spare = this.#byFolder.get(folder)): void {
    if (!spare || this.#byFolder.get(folder) !== spare) return
    this.#byFolder.delete(folder)
    const closing = spare.agent
      .then(async (agent) => {
        await agent.close(true)
        await spare.warmed
        await agent.launch.dispose()
      })
      .catch(this.machine.logFault)
      .finally(() => this.#closing.delete(closing))
    this.#closing.add(closing)
  }
}
