import { type Dirent, type FSWatcher, readdirSync, statfsSync, statSync, watch } from 'node:fs'
import { basename } from 'node:path'
import { setImmediate as nextTurn } from 'node:timers/promises'
import type { Guard, Protection } from '../../permissions/rights.js'
import { attempt } from '../../platform/attempt.js'
import { within } from './disk.js'

/** `git` is an entry named `.git`, and `endpoint` a socket or a named pipe. */
export type Finding = { path: string; kind: Protection | 'git' | 'endpoint' }

type Folder = {
  path: string
  children: Map<string, Folder>
  watcher?: FSWatcher
  /** For a folder that cannot be watched: its identity and time when it was read. */
  stamp?: string
}

/** NFS, SMB, CIFS, 9P, FUSE and VirtualBox folders change without telling this kernel. */
const SILENT_FILE_SYSTEMS = new Set([0x6969, 0xfe534d42, 0xff534d42, 0x01021997, 0x65735546, 0x786f4256])
/** The kernel drops events, and Node does not say so, when 16,384 wait at once. */
const FLOOD = 4096
const SLICE_MS = 8
/** Some file systems round times, so a folder that changed this recently may change again under the same stamp. */
const SETTLED_MS = 2000

const scans = new Map<string, Scan>()
let burst = 0
let floods = 0

/** What a guard protects below its roots. The tree is read once; after that, only the folders that have changed. */
export class Scan {
  #users = 0
  #roots: Folder[] = []
  #identity = ''
  #floods = -1
  #watchable = false
  #sliceStart = 0
  #queue: Promise<unknown> = Promise.resolve()
  #next: Promise<Finding[]> | undefined
  readonly #stale = new Set<Folder>()
  readonly #unwatched = new Set<Folder>()
  readonly #findings = new Map<Folder, Finding[]>()

  private constructor(
    readonly key: string,
    private readonly guard: Guard,
    private readonly rootPaths: string[],
  ) {}

  static keyOf(guard: Guard, roots: string[]): string {
    return [guard.key, ...roots].join('\0')
  }

  /** Sessions with the same guard share one scan. Each `release`s it. */
  static acquire(guard: Guard, roots: string[]): Scan {
    const key = Scan.keyOf(guard, roots)
    const scan = scans.get(key) ?? new Scan(key, guard, roots)
    scans.set(key, scan)
    scan.#users++
    return scan
  }

  release(): void {
    if (--this.#users > 0) return
    scans.delete(this.key)
    void this.#queue.then(() => this.#forgetAll())
  }

  /** Includes every change that was made before the call. Callers share a refresh that has not begun. */
  current(): Promise<Finding[]> {
    if (this.#next) return this.#next
    const result = this.#queue.then(() => {
      this.#next = undefined
      return this.#refresh()
    })
    this.#next = result
    this.#queue = result.catch(() => this.#forgetAll())
    return result
  }

  async #refresh(): Promise<Finding[]> {
    // Two turns of the loop hold one full poll, which delivers the events that the kernel has queued.
    await nextTurn()
    await nextTurn()
    this.#sliceStart = performance.now()
    const identity = this.rootPaths.map((path) => attempt(() => statSync(path).ino)).join()
    if (this.#floods !== floods || identity !== this.#identity) {
      this.#forgetAll()
      this.#floods = floods
      this.#identity = identity
      const types = this.rootPaths.map((path) => attempt(() => statfsSync(path).type) ?? 0)
      // Other systems deliver events late.
      this.#watchable = process.platform === 'linux' && !types.some((type) => SILENT_FILE_SYSTEMS.has(type))
      this.#roots = this.rootPaths.map((path) => ({ path, children: new Map() }))
      for (const root of this.#roots) this.#stale.add(root)
    }
    for (const folder of this.#unwatched) {
      if (!folder.stamp || folder.stamp !== stampOf(folder.path)) this.#stale.add(folder)
      if (this.#sliceIsOver()) await this.#pause()
    }
    // Folders that change meanwhile wait for the next call, or a busy build would keep this one from ending.
    const pending = new Set(this.#stale)
    for (const folder of pending) {
      if (!this.#stale.delete(folder)) continue
      for (const added of await this.#read(folder)) {
        this.#stale.add(added)
        pending.add(added)
      }
    }
    return [...this.#findings.values()].flat()
  }

  /** Returns the subfolders that are new. */
  async #read(folder: Folder): Promise<Folder[]> {
    this.#follow(folder)
    const entries = attempt(() => readdirSync(folder.path, { withFileTypes: true }))
    // What cannot be listed can still be opened by name, or be made readable by its owner.
    const closed = !entries && attempt(() => statSync(folder.path).isDirectory())
    const findings: Finding[] = closed ? [{ path: folder.path, kind: 'hidden' }] : []
    const subfolders = new Map<string, Folder>()
    const added: Folder[] = []
    for (const entry of entries ?? []) {
      const path = folder.path === '/' ? `/${entry.name}` : `${folder.path}/${entry.name}`
      if (this.#judge(entry, path, findings)) {
        const known = folder.children.get(entry.name)
        const child = known ?? { path, children: new Map() }
        subfolders.set(entry.name, child)
        if (!known) added.push(child)
      }
      if (this.#sliceIsOver()) await this.#pause()
    }
    for (const [name, child] of folder.children) if (!subfolders.has(name)) this.#forget(child)
    folder.children = subfolders
    if (findings.length) this.#findings.set(folder, findings)
    else this.#findings.delete(folder)
    return added
  }

  /** Adds what there is to say about an entry, and returns whether to look inside it. */
  #judge(entry: Dirent, path: string, findings: Finding[]): boolean {
    const isFolder = entry.isDirectory()
    const protection = this.guard.protectionOf(path, isFolder)
    if (protection && protection !== 'skip') findings.push({ path, kind: protection })
    if (protection === 'hidden') return false
    if (entry.isSocket() || entry.isFIFO()) findings.push({ path, kind: 'endpoint' })
    if (entry.name === '.git') findings.push({ path, kind: 'git' })
    return isFolder && protection !== 'skip' && entry.name !== '.git' && !within(path, '/proc')
  }

  #follow(folder: Folder): void {
    if (this.#watchable && !folder.watcher) {
      // It fails when the user's watches have run out.
      folder.watcher = attempt(() =>
        watch(folder.path, { persistent: false }, (type, name) => this.#hear(folder, type, name)),
      )
      folder.watcher?.on('error', () => floods++)
    }
    if (folder.watcher) this.#unwatched.delete(folder)
    else {
      folder.stamp = stampOf(folder.path)
      this.#unwatched.add(folder)
    }
  }

  #hear(folder: Folder, type: string, name: string | null): void {
    if (burst++ === 0) {
      setImmediate(() => {
        burst = 0
      })
    }
    if (burst === FLOOD) floods++
    // The guard judges a few dot files, such as `.npmrc`, by what they hold.
    if (type !== 'rename' && !name?.startsWith('.')) return
    // Another folder may now have that name, and the watches below it follow the old one.
    const replaced = name === basename(folder.path) && this.#roots.includes(folder) ? folder : undefined
    const child = folder.children.get(name ?? '')
    for (const moved of [replaced, child]) if (moved) this.#unwatch(moved)
    this.#stale.add(folder)
  }

  #unwatch(folder: Folder): void {
    folder.watcher?.close()
    folder.watcher = undefined
    this.#stale.add(folder)
    for (const child of folder.children.values()) this.#unwatch(child)
  }

  #forget(folder: Folder): void {
    folder.watcher?.close()
    for (const collection of [this.#stale, this.#unwatched, this.#findings]) collection.delete(folder)
    for (const child of folder.children.values()) this.#forget(child)
  }

  #forgetAll(): void {
    for (const root of this.#roots.splice(0)) this.#forget(root)
    this.#floods = -1
  }

  #sliceIsOver(): boolean {
    return performance.now() - this.#sliceStart > SLICE_MS
  }

  async #pause(): Promise<void> {
    await nextTurn()
    this.#sliceStart = performance.now()
  }
}

function stampOf(path: string): string | undefined {
  const stats = attempt(() => statSync(path))
  return stats && Date.now() - stats.ctimeMs > SETTLED_MS ? `${stats.ino} ${stats.ctimeMs}` : undefined
}
