import { type ChildProcess, execFile } from 'node:child_process'
import { mkdtempSync, realpathSync } from 'node:fs'
import { join } from 'node:path'
import { makePrivateFolder } from '../../platform/files.js'
import { MARKER } from '../../platform/marked-processes.js'
import { blockedWrite } from './blocked.js'
import { type Blueprint, Cell, fingerprintOf } from './cell.js'
import { confinedMounts } from './confined-mounts.js'
import { outermost, withinAny } from './disk.js'
import type { Launcher, Running } from './launcher.js'
import { Layers } from './layers.js'
import { commandLine } from './line.js'
import { hidingMounts, mountArguments, readMount, writeMount } from './mounts.js'
import { Namespaces, type Tools } from './namespaces.js'
import { Network, OWNER } from './network.js'
import {
  type Confined,
  type Enclosed,
  type Enclosure,
  killGroup,
  type Program,
  type SandboxOptions,
} from './program.js'
import { StandIns } from './stand-ins.js'
import { protectedPaths, type View } from './view.js'
import { startWaitingShell } from './waiting-shell.js'

/** How often a running try is checked for writes. */
const CHECK_MS = 1000
/** The next sandbox is built once a command's result is on its way. */
const SPARE_DELAY_MS = 10

type Session = {
  namespaces: Namespaces
  layers: Layers
  network: Network
  spare?: { fingerprint: string; cell: Promise<Cell | undefined> }
}

/** The sandbox on Linux. */
export class Bubblewrap implements Enclosure {
  #session: Promise<Session> | undefined
  /** Marks this session's open commands, once there has been one. */
  readonly #owner: { id?: string } = {}
  readonly #standIns: StandIns
  #spareTimer: NodeJS.Timeout | undefined
  #closed = false

  constructor(
    private readonly tools: Tools,
    private readonly options: SandboxOptions,
    private readonly launcher: Launcher,
  ) {
    this.#standIns = new StandIns(join(options.folder, 'stand-ins'), options.env)
  }

  async prepare(view: View): Promise<void> {
    const { layers } = await this.#started()
    layers.refresh()
    await Promise.all([...view.caches.map((folder) => layers.keep(folder)), this.#standIns.for(view, {})])
  }

  async confine(program: Program, view: View, { write, ...hosts }: Confined): Promise<Enclosed> {
    const session = await this.#started()
    const { namespaces, layers, network } = session
    const [kept, substitution, connection] = await Promise.all([
      Promise.all(view.caches.map((folder) => layers.keep(folder))),
      this.#standIns.for(view, program.env),
      network.admit(program, hosts),
    ])
    const caches = new Map(kept.flatMap((layer) => (layer ? [[layer.lower, layer.view] as const] : [])))
    const input = { view, write, caches, substitutes: substitution.files, standIns: this.#standIns }
    const mounts = confinedMounts({ ...input, ownSockets: namespaces.network('unix') }, this.options)
    // An overlay does not follow changes below it, so what may go on running sees the real folders, read-only.
    const isTry = !write && !program.background && !/(?<![&|<>])&(?![&>])/.test(commandLine(program))
    const sockets = mounts.flatMap((mount) => ('source' in mount && mount.source === '/dev/null' ? [mount.path] : []))
    const guarded = [...new Set([...protectedPaths(view), ...substitution.files.keys(), ...sockets])]
    const blueprint = { mounts, guarded, write, discarded: isTry ? outermost(view.working) : undefined }
    const env = { ...connection.env, ...substitution.env, TMPDIR: '/tmp' }

    const cell = await this.#cellFor(session, blueprint, env)
    const before = new Set(namespaces.processes())
    const { child, outputs } = cell.shell
    cell.shell.run({ ...program, env })
    connection.follow(child)
    const written = () => cell.written({ repositories: view.repositories, env: this.options.env })
    const stoppedFor = isTry ? stopOnceItWrites(child, written) : undefined
    return {
      child,
      outputs,
      discards: cell.discards,
      observed: async (exitCode, output) => {
        const path = stoppedFor?.path ?? (await written())
        const refused = await connection.refused(exitCode, output)
        cell.discard(namespaces.processes().some((pid) => !before.has(pid)))
        this.#buildSpare(session, blueprint, env)
        return path ? blockedWrite(path, program.cwd) : refused
      },
    }
  }

  async open(program: Program, view?: View): Promise<Running> {
    this.#owner.id ??= crypto.randomUUID()
    const env = { ...program.env, [OWNER]: this.#owner.id }
    const session = await this.#session?.catch(() => undefined)
    await session?.network.share()
    const guarded = view ? protectedPaths(view) : []
    let running: Running
    if (!view || guarded.length === 0) running = await this.launcher.start({ ...program, env })
    else {
      const substitution = await this.#standIns.for(view, env)
      const reopened = (paths: string[]): string[] => paths.filter((path) => withinAny(path, guarded))
      const mounts = [
        writeMount('/'),
        ...reopened(view.working).map((path) => writeMount(path)),
        ...reopened(view.readable).map((path) => readMount(path)),
        ...view.readOnly.map((path) => readMount(path)),
        ...hidingMounts(view, substitution.files),
      ]
      const powers = process.getuid?.() === 0 ? ['--cap-drop', 'CAP_SYS_ADMIN'] : []
      const shell = await startWaitingShell(
        this.launcher,
        [this.tools.bwrap],
        [...powers, ...mountArguments(mounts, guarded)],
        env,
      )
      shell.run({ ...program, env: { ...env, ...substitution.env } })
      running = shell
    }
    // It may have added to the user's caches.
    running.child.once('exit', async () => (await this.#session?.catch(() => undefined))?.layers.refresh())
    return running
  }

  async close(): Promise<void> {
    this.#closed = true
    clearTimeout(this.#spareTimer)
    const session = await this.#session?.catch(() => undefined)
    if (!session) return
    const spare = await session.spare?.cell
    spare?.abandon()
    await Promise.all([session.network.close(), session.namespaces.close()])
    // Go and others make read-only folders, which their owner could not delete.
    const folders = [this.options.folder, join(this.options.agentHome, '.sandbox')]
    await new Promise((done) => execFile('/bin/chmod', ['-R', 'u+rwX', ...folders], { env: this.options.env }, done))
  }

  /** The spare, if nothing has changed since it was built. */
  async #cellFor(session: Session, blueprint: Blueprint, env: Record<string, string>): Promise<Cell> {
    clearTimeout(this.#spareTimer)
    const { spare } = session
    session.spare = undefined
    const cell = await spare?.cell
    if (cell?.waiting && spare?.fingerprint === fingerprintOf(blueprint)) return cell
    cell?.abandon()
    return this.#build(session, blueprint, env)
  }

  /** Most commands need the same sandbox as the one before, and building it takes longer than they do. */
  #buildSpare(session: Session, blueprint: Blueprint, env: Record<string, string>): void {
    clearTimeout(this.#spareTimer)
    if (this.#closed) return
    this.#spareTimer = setTimeout(() => {
      const fingerprint = !session.spare && session.namespaces.alive && fingerprintOf(blueprint)
      if (fingerprint)
        session.spare = { fingerprint, cell: this.#build(session, blueprint, env).catch(() => undefined) }
    }, SPARE_DELAY_MS)
  }

  /** Until it has its command, a sandbox is the session's helper and no command's process. */
  #build({ namespaces, layers }: Session, blueprint: Blueprint, env: Record<string, string>): Promise<Cell> {
    return Cell.build(blueprint, namespaces, layers, this.launcher, {
      ...env,
      [MARKER]: this.options.env[MARKER] ?? '',
    })
  }

  /** The namespaces are made for the first confined command, and again if something has killed their holder. */
  #started(): Promise<Session> {
    const earlier = this.#session?.catch(() => undefined)
    this.#session = (async () => {
      const session = await earlier
      if (session?.namespaces.alive) return session
      await Promise.all([session?.network.close(), session?.namespaces.close()])
      const { folder, env } = this.options
      // Through `/proc`, a link on the way would lead back out of the namespace.
      const namespaces = new Namespaces(
        this.tools,
        mkdtempSync(join(realpathSync(makePrivateFolder(folder)), 'namespaces-')),
        env,
      )
      await namespaces.start().catch((error: unknown) => namespaces.close().then(() => Promise.reject(error)))
      return { namespaces, layers: new Layers(namespaces), network: new Network(namespaces, this.#owner, env) }
    })()
    return this.#session
  }
}

/** A try that keeps what it wrote will be run again with more rights, so a long build is not left to run twice. */
function stopOnceItWrites(child: ChildProcess, written: () => Promise<string | undefined>): { path?: string } {
  const result: { path?: string } = {}
  let seenBefore = false
  const timer = setInterval(async () => {
    const path = await written()
    if (path && seenBefore && child.exitCode === null && child.signalCode === null) {
      result.path = path
      killGroup(child)
    }
    seenBefore = path !== undefined
  }, CHECK_MS)
  for (const event of ['exit', 'error']) child.once(event, () => clearInterval(timer))
  return result
}
