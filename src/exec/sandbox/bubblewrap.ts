import { type ChildProcess, execFile } from 'node:child_process'
import { mkdtempSync } from 'node:fs'
import { rm } from 'node:fs/promises'
import { basename, join } from 'node:path'
import { makePrivateFolder } from '../../platform/files.js'
import { confinedMounts } from './confined-mounts.js'
import { firstChange, firstStray } from './discarded.js'
import { blockedWrite, commandLine } from './evidence.js'
import { outermost, withinAny } from './folders.js'
import { type Layer, Layers } from './layers.js'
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
  spawnProgram,
} from './program.js'
import { StandIns } from './stand-ins.js'
import { systemCallFilter } from './system-calls.js'
import type { View } from './view.js'

/** How often a running try is checked for writes. */
const CHECK_MS = 1000

type Session = { namespaces: Namespaces; layers: Layers; network: Network }

/** The sandbox on Linux. */
export class Bubblewrap implements Enclosure {
  #session: Promise<Session> | undefined
  /** Marks this session's open commands, once there has been one. */
  readonly #owner: { id?: string } = {}
  readonly #standIns: StandIns

  constructor(
    private readonly tools: Tools,
    private readonly options: SandboxOptions,
  ) {
    this.#standIns = new StandIns(join(options.folder, 'stand-ins'), options.env)
  }

  async prepare(view: View, { write }: Confined): Promise<void> {
    const { layers } = await this.#started()
    layers.refresh()
    await Promise.all([
      ...view.caches.map((folder) => layers.keep(folder)),
      ...(write ? [] : outermost(view.working)).map((folder) => layers.prepare(folder)),
      this.#standIns.for(view, {}),
    ])
  }

  async confine(program: Program, view: View, rights: Confined): Promise<Enclosed> {
    const { namespaces, layers, network } = await this.#started()
    // An overlay does not follow changes below it, so what may go on running sees the real folders, read-only.
    const isTry = !rights.write && !program.background && !/(?<![&|<>])&(?![&>])/.test(commandLine(program))
    const folders = isTry ? outermost(view.working) : []
    const [taken, kept, substitution, connection] = await Promise.all([
      Promise.all(folders.map((folder) => layers.take(folder))).then(present),
      Promise.all(view.caches.map((folder) => layers.keep(folder))).then(present),
      this.#standIns.for(view, program.env),
      network.admit(program, rights),
    ])
    const layered = new Map([...taken, ...kept].map((layer) => [layer.lower, layer.view]))
    const input = { view, write: rights.write, layered, substitutes: substitution.files, standIns: this.#standIns }
    const mounts = confinedMounts({ ...input, ownSockets: namespaces.network('unix') }, this.options)
    const root = isTry ? mkdtempSync(namespaces.reach(`${namespaces.memory}/`)) : undefined
    const skeleton = root ? { here: root, inside: join(namespaces.memory, basename(root)) } : undefined
    const filter = systemCallFilter()
    const identity = namespaces.identity(filter ? 5 : 4)
    const args = [
      ...identity.args,
      ...(filter ? ['--seccomp', '4'] : []),
      ...mountArguments(mounts, rights.write ? protectedPaths(view) : [], skeleton),
    ]
    const env = { ...connection.env, ...substitution.env, TMPDIR: '/tmp' }
    const before = new Set(namespaces.processes())
    const child = this.#spawn(namespaces.enter('all'), args, { ...program, env }, [
      ...(filter ? [filter] : []),
      ...identity.pipes,
    ])
    void identity.release(child)
    connection.follow(child)

    const inspection = {
      reach: (path: string) => namespaces.reach(path),
      repositories: view.repositories,
      env: this.options.env,
    }
    const written = async (): Promise<string | undefined> => {
      for (const layer of taken) {
        const change = await firstChange(layer, inspection)
        if (change) return change
      }
      return (
        root &&
        firstStray(
          root,
          mounts.map(({ path }) => path),
        )
      )
    }
    const stoppedFor = isTry ? stopOnceItWrites(child, written) : undefined
    return {
      child,
      discards: isTry && taken.length === folders.length,
      async observed(exitCode, output) {
        const path = stoppedFor?.path ?? (await written())
        const inUse = namespaces.processes().some((pid) => !before.has(pid))
        for (const layer of taken) layers.discard(layer, inUse)
        if (root && !inUse) void rm(root, { recursive: true, force: true }).catch(() => {})
        const refused = await connection.refused(exitCode, output)
        return path ? blockedWrite(path, program.cwd) : refused
      },
    }
  }

  async open(program: Program, view?: View): Promise<ChildProcess> {
    this.#owner.id ??= crypto.randomUUID()
    const env = { ...program.env, [OWNER]: this.#owner.id }
    const session = await this.#session?.catch(() => undefined)
    await session?.network.share()
    const guarded = view ? protectedPaths(view) : []
    let child: ChildProcess
    if (!view || guarded.length === 0) child = spawnProgram({ ...program, env })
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
      child = this.#spawn([], [...powers, ...mountArguments(mounts, guarded)], {
        ...program,
        env: { ...env, ...substitution.env },
      })
    }
    // It may have added to the user's caches.
    return child.once(
      'exit',
      () =>
        void this.#session?.then(
          ({ layers }) => layers.refresh(),
          () => {},
        ),
    )
  }

  async close(): Promise<void> {
    const session = await this.#session?.catch(() => undefined)
    if (!session) return
    await Promise.all([session.network.close(), session.namespaces.close()])
    // Go and others make read-only folders, which their owner could not delete.
    const folders = [this.options.folder, join(this.options.agentHome, '.sandbox')]
    await new Promise((done) => execFile('/bin/chmod', ['-R', 'u+rwX', ...folders], { env: this.options.env }, done))
  }

  /** The arguments and the command stay off the command line, where the command's own `pkill -f` would match them. */
  #spawn(prefix: string[], args: string[], program: Program, extra: ('pipe' | Uint8Array)[] = []): ChildProcess {
    const quoted = program.argv.map((word) => `'${word.replaceAll("'", "'\\''")}'`).join(' ')
    const all = [...args, '--chdir', program.cwd, '--setenv', 'ONEWORKS_RUN', `unset ONEWORKS_RUN; exec ${quoted}`]
    const argv = [...prefix, this.tools.bwrap, '--args', '3', '/bin/sh', '-c', 'eval "$ONEWORKS_RUN"']
    return spawnProgram({ ...program, argv }, [Buffer.from(`${all.join('\0')}\0`), ...extra])
  }

  /** The namespaces are made for the first confined command, and again if something has killed their holder. */
  #started(): Promise<Session> {
    const earlier = this.#session?.catch(() => undefined)
    this.#session = (async () => {
      const session = await earlier
      if (session?.namespaces.alive) return session
      await Promise.all([session?.network.close(), session?.namespaces.close()])
      const { folder, env } = this.options
      const namespaces = new Namespaces(this.tools, mkdtempSync(join(makePrivateFolder(folder), 'namespaces-')), env)
      await namespaces.start().catch((error: unknown) => namespaces.close().then(() => Promise.reject(error)))
      return { namespaces, layers: new Layers(namespaces), network: new Network(namespaces, this.#owner, env) }
    })()
    return this.#session
  }
}

function protectedPaths(view: View): string[] {
  return [...view.hidden, ...view.readOnly, ...view.gitConfigs]
}

function present(layers: (Layer | undefined)[]): Layer[] {
  return layers.filter((layer) => layer !== undefined)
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
