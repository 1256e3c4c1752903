import { lstatSync, mkdtempSync } from 'node:fs'
import { basename, join, relative } from 'node:path'
import { attempt } from '../../platform/attempt.js'
import { firstChange, firstStray, type Inspection } from './discarded.js'
import { within } from './disk.js'
import type { Launcher } from './launcher.js'
import type { Layer, Layers } from './layers.js'
import { type Mount, mountArguments, writeMount } from './mounts.js'
import type { Namespaces } from './namespaces.js'
import { killGroup } from './program.js'
import { systemCallFilter } from './system-calls.js'
import { FIRST_EXTRA, startWaitingShell, type WaitingShell } from './waiting-shell.js'

/** All that decides how a confined command's sandbox is built. */
export type Blueprint = {
  mounts: Mount[]
  /** The paths that mounts protect. They must exist. */
  guarded: string[]
  write: boolean
  /** The folders whose writes are thrown away. Undefined when they are mounted as they are. */
  discarded: string[] | undefined
}

/**
 * Equal exactly when a sandbox that was built earlier is still the one that would be built now. A mount is lost when
 * its file is replaced, and follows its folder when that is renamed, so the files' identities count too. Undefined
 * when one is gone.
 */
export function fingerprintOf(blueprint: Blueprint): string | undefined {
  const identity = (path: string, withTime: boolean): string | undefined => {
    const stats = attempt(() => lstatSync(path, { bigint: true, throwIfNoEntry: false }))
    return stats && `${stats.dev} ${stats.ino} ${withTime ? stats.ctimeNs : stats.mode}`
  }
  const identities = [
    ...blueprint.guarded.map((path) => identity(path, true)),
    ...blueprint.mounts.flatMap((mount) =>
      mount.kind === 'read' || mount.kind === 'write' ? [identity(mount.source, false)] : [],
    ),
  ]
  return identities.includes(undefined) ? undefined : JSON.stringify([blueprint, identities])
}

/** The sandbox of one confined command. */
export class Cell {
  private constructor(
    readonly shell: WaitingShell,
    private readonly namespaces: Namespaces,
    private readonly layers: Layers,
    private readonly taken: Layer[],
    /** Its root folder, when writes there are to be found. */
    private readonly root: { path: string; mountPoints: string[] } | undefined,
    /** Whether every write to its working folders is thrown away, rather than refused. */
    readonly discards: boolean,
  ) {}

  static async build(
    blueprint: Blueprint,
    namespaces: Namespaces,
    layers: Layers,
    launcher: Launcher,
    env: Record<string, string>,
  ): Promise<Cell> {
    const { discarded, guarded, write } = blueprint
    const taken = (await Promise.all((discarded ?? []).map((folder) => layers.take(folder)))).filter(
      (layer) => layer !== undefined,
    )
    const mounts = blueprint.mounts.map((mount) => {
      const layer = taken.find(({ lower }) => within(mount.path, lower))
      const isReal = mount.kind === 'read' && mount.source === mount.path
      return layer && isReal ? writeMount(mount.path, join(layer.view, relative(layer.lower, mount.path))) : mount
    })
    const here = discarded && mkdtempSync(namespaces.reach(`${namespaces.memory}/`))
    const skeleton = here ? { here, inside: join(namespaces.memory, basename(here)) } : undefined
    const filter = systemCallFilter()
    const identity = namespaces.identity(FIRST_EXTRA + (filter ? 1 : 0))
    const args = [
      ...identity.args,
      ...(filter ? ['--seccomp', String(FIRST_EXTRA)] : []),
      ...mountArguments(mounts, write ? guarded : [], skeleton),
    ]
    const bubblewrap = [...namespaces.enter('all'), namespaces.tools.bwrap]
    const shell = await startWaitingShell(launcher, bubblewrap, args, env, [
      ...(filter ? [filter] : []),
      ...identity.pipes,
    ])
    // Whoever runs a command in it listens again.
    shell.child.on('error', () => {})
    void identity.release(shell.child)
    const root = here ? { path: here, mountPoints: mounts.map(({ path }) => path) } : undefined
    return new Cell(shell, namespaces, layers, taken, root, discarded?.length === taken.length)
  }

  get waiting(): boolean {
    const { pid, exitCode, signalCode } = this.shell.child
    return pid !== undefined && exitCode === null && signalCode === null
  }

  /** Ends it before it has had a command. */
  abandon(): void {
    const { child, outputs } = this.shell
    for (const output of outputs) output.destroy()
    if (this.waiting) killGroup(child.once('exit', () => this.discard(false)))
    else this.discard(false)
  }

  /** The first file that its command has written to no effect. */
  async written(inspection: Omit<Inspection, 'reach'>): Promise<string | undefined> {
    for (const layer of this.taken) {
      const change = await firstChange(layer, { ...inspection, reach: (path) => this.namespaces.reach(path) })
      if (change) return change
    }
    return this.root && firstStray(this.root.path, this.root.mountPoints)
  }

  /** A process that is still running needs its files, which then go with the session. */
  discard(inUse: boolean): void {
    for (const layer of this.taken) this.layers.discard(layer, inUse)
    if (this.root && !inUse) void this.namespaces.ask('remove', `memory/${basename(this.root.path)}`)
  }
}
