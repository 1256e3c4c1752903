import { chmodSync, mkdirSync, statSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { attempt } from '../../platform/attempt.js'
import { readText, within } from './disk.js'
import type { Namespaces } from './namespaces.js'

/** `view` shows the folder `lower`, and what is written there lands in `upper` alone. */
export type Layer = { name: string; lower: string; upper: string; view: string }

/** Overlays that take writes in place of the real folders. Where the kernel refuses one, there is none. */
export class Layers {
  #count = 0
  readonly #refused = new Set<string>()
  readonly #awaitingRefresh = new Set<string>()
  readonly #kept = new Map<string, Promise<Layer | undefined>>()

  constructor(private readonly namespaces: Namespaces) {}

  /** An empty layer for one command. `discard` it afterwards. */
  async take(folder: string): Promise<Layer | undefined> {
    const layer = this.#refused.has(folder) ? undefined : await this.#mount(folder)
    if (!layer) this.#refused.add(folder)
    return layer
  }

  discard({ name }: Layer, keepFiles: boolean): void {
    void this.namespaces.ask('unmount', name).then((done) => done && !keepFiles && this.namespaces.ask('remove', name))
  }

  /** The session's own layer over one of the user's caches. */
  keep(folder: string): Promise<Layer | undefined> {
    const layer = this.#kept.get(folder) ?? this.#mount(folder)
    this.#kept.set(folder, layer)
    return layer
  }

  /** An overlay remembers which files were missing below it. This makes the kept ones look again. */
  refresh(): void {
    for (const [folder, kept] of this.#kept) {
      // One that has not begun serves this request too, or a busy machine would fall ever further behind.
      if (this.#awaitingRefresh.has(folder)) continue
      this.#awaitingRefresh.add(folder)
      const refreshed = kept
        .finally(() => this.#awaitingRefresh.delete(folder))
        .then((layer) => layer && this.namespaces.ask('refresh', layer.name).then(() => layer))
      this.#kept.set(folder, refreshed)
    }
  }

  async #mount(lower: string): Promise<Layer | undefined> {
    const stats = attempt(() => statSync(lower))
    // An overlay would show an empty folder where another file system is mounted.
    if (!stats?.isDirectory() || mountPoints().some((path) => path !== lower && within(path, lower))) return undefined
    const name = `layers/${++this.#count}`
    const [upper = '', view = '', work = '', link = ''] = ['upper', 'view', 'work', 'lower'].map((part) =>
      join(this.namespaces.folder, name, part),
    )
    for (const folder of [upper, view, work]) mkdirSync(folder, { recursive: true })
    chmodSync(upper, stats.mode)
    // Through a link, the mount's options need no escaping.
    symlinkSync(lower, link)
    return (await this.namespaces.ask('mount', name)) ? { name, lower, upper, view } : undefined
  }
}

function mountPoints(): string[] {
  return readText('/proc/self/mounts')
    .split('\n')
    .map((line) =>
      (line.split(' ')[1] ?? '').replace(/\\(\d{3})/g, (_, code) => String.fromCharCode(Number.parseInt(code, 8))),
    )
}
