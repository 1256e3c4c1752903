import { AcpAgent } from '../cline/acp/agent.js'
import { freshOnlyReason, gateProblem } from '../cline/binary/gate.js'
import { type Binary, installedBinary } from '../cline/binary/locate.js'
import { Launch } from '../cline/launch/launch.js'
import { trustOf } from '../config/trust.js'
import { isCi } from '../platform/ci.js'
import type { Env } from '../protocol/api.js'
import { type Plan, type PlanInput, processKey } from './plan.js'
import type { Services } from './services.js'

type Needs = Pick<Services, 'layout' | 'reaper' | 'plan' | 'logFault'>
type Spare = {
  key: string
  session: PlanInput
  callerEnv: Env
  expiresAt: number
  state: 'starting' | 'ready' | 'taken'
  agent: Promise<AcpAgent>
  warmed: Promise<unknown>
}

/** Each holds about 200 MB. Two let someone work in two projects by turns. */
const MOST_SPARES = 2
const REVIEW_EVERY_MS = 3000

/** Cline processes that were started ahead of time, at most one a folder. A process is given out once and never comes back. */
export class Spares {
  readonly #byFolder = new Map<string, Spare>()
  readonly #closing = new Set<Promise<void>>()
  readonly #timer = setInterval(() => this.review(), REVIEW_EVERY_MS).unref()
  #closed = false

  constructor(private readonly needs: Needs) {}

  get ready(): number {
    return [...this.#byFolder.values()].filter((spare) => spare.state === 'ready').length
  }

  /** Has a spare ready for a session like this one, if the config allows and such a session could start. */
  async keep(session: PlanInput, callerEnv: Env): Promise<void> {
    const early = this.#wanted(session, callerEnv)
    const { layout } = this.needs
    if (early && early.binary.source !== 'managed' && (await freshOnlyReason(early.binary, layout, callerEnv))) return
    const wanted = early?.binary.source === 'managed' ? early : this.#wanted(session, callerEnv)
    if (!wanted) return
    const { plan, binary, key } = wanted
    const expiresAt = Date.now() + plan.settings.sessions.idleSeconds * 1000
    const existing = this.#byFolder.get(session.cwd)
    if (existing?.key === key) {
      existing.expiresAt = expiresAt
      return
    }
    this.#drop(session.cwd)
    for (const folder of [...this.#byFolder.keys()].slice(0, 1 - MOST_SPARES)) this.#drop(folder)
    const agent = this.start(plan, binary)
    const spare: Spare = { key, session, callerEnv, expiresAt, state: 'starting', agent, warmed: agent }
    this.#byFolder.set(session.cwd, spare)
    spare.warmed = this.#warm(spare, binary).catch(() => this.#drop(session.cwd, spare))
  }

  /** The spare for this plan, even one that is still starting, or else a new process. */
  async take(plan: Plan, binary: Binary): Promise<AcpAgent> {
    const spare = this.#byFolder.get(plan.launch.cwd)
    if (spare?.key !== this.#key(plan, binary)) return this.start(plan, binary)
    this.#byFolder.delete(plan.launch.cwd)
    spare.state = 'taken'
    await spare.warmed
    const agent = await spare.agent
    if (agent.process.pid !== null) return agent
    await agent.launch.dispose()
    return this.start(plan, binary)
  }

  /** A process for no session yet. */
  async start(plan: Plan, binary: Binary): Promise<AcpAgent> {
    return new AcpAgent(await this.prepare(plan, binary))
  }

  async prepare(plan: Plan, binary: Binary): Promise<Launch> {
    const launch = new Launch(
      { ...plan.launch, binary },
      this.needs.reaper.newMarker(),
      this.needs.layout,
      plan.callerEnv,
    )
    await launch.prepare().catch(async (error) => {
      await launch.dispose()
      throw error
    })
    return launch
  }

  /** Drops each spare that has expired, or whose binary, config or trust has changed. */
  review(): void {
    for (const [folder, { session, callerEnv, key, expiresAt }] of this.#byFolder) {
      if (Date.now() > expiresAt || this.#wanted(session, callerEnv)?.key !== key) this.#drop(folder)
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

  #wanted(session: PlanInput, callerEnv: Env): { plan: Plan; binary: Binary; key: string } | undefined {
    if (this.#closed || session.origin === 'demo' || isCi(callerEnv)) return undefined
    try {
      const plan = this.needs.plan(session, callerEnv)
      const where = { layout: this.needs.layout, env: callerEnv, version: session.options.clineVersion }
      const binary = plan.settings.sessions.spare ? installedBinary(plan.settings.cli, where) : undefined
      return binary && { plan, binary, key: this.#key(plan, binary) }
    } catch {
      // The next prompt meets the same fault, and reports it.
      return undefined
    }
  }

  /** Some versions load workspace files as they start, so a spare is only as good as the trust it started under. */
  #key(plan: Plan, binary: Binary): string {
    const { clineVersion } = plan.session.options
    return processKey(plan, binary) + trustOf(plan.launch.cwd, plan.callerEnv, { clineVersion }).digest
  }

  async #warm(spare: Spare, binary: Binary): Promise<void> {
    const agent = await spare.agent
    void agent.process.exited.then(() => this.#drop(spare.session.cwd, spare))
    if (gateProblem(binary, await agent.handshake, this.needs.layout)) throw new Error('This binary fails the gate.')
    if (spare.state === 'starting') await agent.warmUp()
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
      .catch(this.needs.logFault)
      .finally(() => this.#closing.delete(closing))
    this.#closing.add(closing)
  }
}
