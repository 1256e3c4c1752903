import type { ChildProcess } from 'node:child_process'
import type { FSWatcher } from 'node:fs'
import { join } from 'node:path'
import type { Rights } from '../../permissions/rights.js'
import { makePrivateFolder } from '../../platform/files.js'
import { OneworksError } from '../../protocol/errors.js'
import { realPath } from './disk.js'
import { findSystem } from './enclosure.js'
import { blockedByEvidence } from './evidence.js'
import { Launcher } from './launcher.js'
import { censusOf, setAside, watchForRedirect } from './planted.js'
import {
  type Blocked,
  type Enclosed,
  type Enclosure,
  killGroup,
  type Program,
  type SandboxOptions,
  type Started,
} from './program.js'
import { checkSandbox, forgetProof } from './proof.js'
import { type Finding, Scan } from './scan.js'
import { repositoriesOf, rootsToScan, type View, viewOf } from './view.js'

/** A session moves between a few guards, as its mode changes and its commands are allowed in different ways. */
const MOST_SCANS = 6
/** After this long a command runs beside the user's own work, and a new file can no longer be taken for its doing. */
const ANSWERABLE_MS = { foreground: 120_000, background: 5000 }

/** Starts a session's commands, each with the rights that it was granted. */
export class Sandbox {
  #enclosure: Enclosure | undefined
  #closed = false
  readonly #scans = new Map<string, Scan>()
  readonly #gitWatchers = new Map<string, FSWatcher | undefined>()
  #lastRedirect: Blocked | undefined
  readonly #options: SandboxOptions
  readonly #launcher: Launcher

  constructor(options: SandboxOptions) {
    this.#options = { ...options, userHome: realPath(options.userHome) ?? options.userHome }
    this.#launcher = new Launcher(options.folder, options.env)
  }

  /** Does the slow part of the first command ahead of time. A failure shows when a command starts. */
  prepare(rights: Rights): void {
    const warm = async (): Promise<void> => {
      const enclosure = await this.#proven()
      const findings = enclosure && (await this.#findings(rights))
      if (findings && rights.reach === 'confined' && !this.#closed) {
        await enclosure.prepare(viewOf(rights, findings, this.#options.env, this.#options))
      }
    }
    void this.#launcher.prepare()
    warm().catch(() => {})
  }

  /**
   * Without `rights` a command runs as the user would run it, and still shares the session's loopback. So does an open
   * one where the sandbox does not work; a confined one is refused there.
   */
  async start(given: Program, rights: Rights | null): Promise<Started> {
    // The links on the way to the workspace do not exist inside the sandbox.
    const program = rights?.reach === 'confined' ? { ...given, cwd: realPath(given.cwd) ?? given.cwd } : given
    const enclosure = rights && (await this.#proven())
    if (!enclosure) {
      if (rights?.reach === 'confined') {
        throw new OneworksError(
          'sandbox_failed',
          'The sandbox does not work on this machine.',
          'Run `oneworks doctor`.',
        )
      }
      const running = await (this.#enclose()?.open(program) ?? this.#launcher.start(program))
      return { ...running, blocked: async () => undefined }
    }
    const findings = await this.#findings(rights)
    const view = viewOf(rights, findings, program.env, this.#options)
    const mayWrite = rights.reach === 'open' || rights.write
    const watchForPlanted = mayWrite ? this.#plantedWatch(program, rights, findings, view) : undefined
    const { child, outputs, discards, observed } = await this.#spawn(enclosure, program, view, rights)
    const planted = watchForPlanted?.(child)
    const power = rights.reach === 'open' ? 'open' : mayWrite || discards ? 'write' : 'none'
    let verdict: Promise<Blocked | undefined> | undefined
    const judge = async (exitCode: number | null, output: string): Promise<Blocked | undefined> => {
      const [moved, seen] = await Promise.all([planted, observed(exitCode, output)])
      const blocked = moved ?? seen ?? blockedByEvidence({ ...this.#options, program, view, exitCode, output, power })
      // What a failed try has left running would get in the way of the next attempt.
      if (blocked && !mayWrite) killGroup(child)
      return blocked
    }
    return { child, outputs, blocked: (exitCode, output) => (verdict ??= judge(exitCode, output)) }
  }

  /** The caller ends the commands, by their process groups and the marker. */
  async close(): Promise<void> {
    this.#closed = true
    for (const scan of this.#scans.values()) scan.release()
    this.#scans.clear()
    for (const watcher of this.#gitWatchers.values()) watcher?.close()
    await this.#enclosure?.close()
  }

  async #spawn(enclosure: Enclosure, program: Program, view: View, rights: Rights): Promise<Enclosed> {
    this.#requireOpen()
    if (rights.reach === 'open') {
      return { ...(await enclosure.open(program, view)), discards: false, observed: async () => undefined }
    }
    return enclosure.confine(program, view, rights).catch((error: unknown) => {
      if (error instanceof OneworksError && error.code === 'sandbox_failed') forgetProof(this.#options.layout)
      throw error
    })
  }

  /** Notes the protected files now. The function that it returns deals with those that a child then adds. */
  #plantedWatch(program: Program, rights: Rights, findings: Finding[], view: View) {
    const { agentHome, userHome } = this.#options
    // A write that was announced a moment ago may not have happened yet.
    const since = Date.now() - 1000
    const before = censusOf(rights, findings, view.repositories, view.working)
    const shelf = join(agentHome, 'set-aside')
    const earlierRedirect = this.#lastRedirect
    for (const { gitDir, common } of rights.reach === 'confined' && !this.#closed ? view.repositories : []) {
      if (gitDir !== common || this.#gitWatchers.has(gitDir)) continue
      const watcher = watchForRedirect(gitDir, shelf, (blocked) => {
        this.#lastRedirect = blocked
      })
      this.#gitWatchers.set(gitDir, watcher)
    }
    return async (child: ChildProcess): Promise<Blocked | undefined> => {
      await new Promise((resolve) => {
        const timer = setTimeout(resolve, ANSWERABLE_MS[program.background ? 'background' : 'foreground']).unref()
        for (const event of ['exit', 'error']) child.once(event, () => resolve(clearTimeout(timer)))
      })
      try {
        const now = await this.#findings(rights)
        const after = censusOf(rights, now, repositoriesOf(rights, now, userHome), view.working)
        const redirect = this.#lastRedirect === earlierRedirect ? undefined : this.#lastRedirect
        return setAside(before, after, since, shelf, program.cwd) ?? redirect
      } catch (error) {
        return {
          what: 'write',
          detail: `The sandbox could not check what the command wrote: ${(error as Error).message}`,
        }
      }
    }
  }

  async #proven(): Promise<Enclosure | undefined> {
    const { layout, env, userHome, folder, agentHome } = this.#options
    if (!(await checkSandbox(layout, { ...env, HOME: userHome })).working) return undefined
    const enclosure = this.#enclose()
    for (const path of [folder, agentHome]) makePrivateFolder(path)
    return enclosure
  }

  #enclose(): Enclosure | undefined {
    this.#requireOpen()
    if (this.#enclosure) return this.#enclosure
    const system = findSystem(this.#options.env.PATH, this.#options.userHome)
    this.#enclosure = 'enclose' in system ? system.enclose(this.#options, this.#launcher) : undefined
    return this.#enclosure
  }

  #findings(rights: Rights): Promise<Finding[]> {
    const roots = rootsToScan(rights)
    const key = Scan.keyOf(rights.guard, roots)
    const scan = this.#scans.get(key) ?? Scan.acquire(rights.guard, roots)
    const findings = scan.current()
    this.#scans.delete(key)
    this.#scans.set(key, scan)
    for (const [oldest, unused] of this.#scans) {
      if (this.#scans.size <= (this.#closed ? 0 : MOST_SCANS)) break
      this.#scans.delete(oldest)
      unused.release()
    }
    return findings
  }

  #requireOpen(): void {
    if (this.#closed) throw new OneworksError('cancelled', 'The session has stopped.')
  }
}
