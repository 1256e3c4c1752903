import { randomUUID } from 'node:crypto'
import { existsSync, readdirSync, renameSync } from 'node:fs'
import { dirname, join, posix } from 'node:path'
import { ifExists, makePrivateFolder, remove } from '../platform/files.js'
import type { Allowance, Contents } from './contents.js'
import { below, named, statOf, toBytes } from './file-names.js'
import type { HostWrites } from './host-writes.js'
import type { Ledger, Noticed } from './ledger.js'
import { Listing } from './listing.js'
import { due, pause } from './pace.js'
import { Tree } from './tree.js'
import type { Sighting } from './tree-entry.js'
import { type Change, hasBytes, isKept } from './version.js'

const PREFIX = 'tree-'
/** After this many changes the listing is written anew. */
const MAX_AMENDMENTS = 200_000
/** A file's times come from a clock that lags by up to this. */
export const CLOCK_STEP_MS = 10
/** A person who waits for this long turns to other work. */
const SLOW_MS = 10_000

type Blame = { turn: number; held: { has(path: string): boolean }; others: HostWrites }

/** Follows the whole tree for a session's commands, and keeps a listing of it on disk in case the server dies. */
export class TreeWatch {
  /** The listing's path within the session's folder. */
  readonly listingName = join(`${PREFIX}${randomUUID()}`, 'listing.jsonl')
  tree: Tree
  readonly #listingPath: string
  readonly #listing: Listing
  #heads = new Map<string, string>()
  #lookedAt = 0
  #amendments = 0

  constructor(
    private readonly root: string,
    private readonly contents: Contents,
    private readonly ledger: Ledger,
  ) {
    this.#listingPath = join(contents.folder, this.listingName)
    this.#listing = new Listing(this.#listingPath)
    this.tree = new Tree(root, contents, `${this.#listingPath}.stamps`)
  }

  static removeFiles(folder: string): void {
    for (const name of ifExists(() => readdirSync(folder)) ?? [])
      if (name.startsWith(PREFIX)) remove(join(folder, name))
  }

  get outdated(): boolean {
    return this.tree.outdated || this.#amendments > MAX_AMENDMENTS || !existsSync(this.#listingPath)
  }

  async start(allowance: Allowance): Promise<void> {
    TreeWatch.removeFiles(this.contents.folder)
    await this.look(allowance)
    await this.#listing.write(this.tree)
  }

  /** In place of `start`: carries on from another session's watch of the same root, which is then of no use. */
  async takeOver(other: TreeWatch): Promise<void> {
    TreeWatch.removeFiles(makePrivateFolder(this.contents.folder))
    await other.tree.moveTo(this.contents, `${this.#listingPath}.stamps`)
    renameSync(dirname(other.#listingPath), dirname(this.#listingPath))
    this.tree = other.tree
    this.#amendments = other.#amendments
  }

  /** With a `turn`, what has changed is that turn's doing, apart from the paths that edits hold. Else it is the person's. */
  async look(allowance: Allowance, blame?: Blame): Promise<void> {
    const [since, heads, objects] = [this.#lookedAt, this.#heads, this.tree.objects]
    this.#lookedAt = Date.now()
    const sightings = await this.tree.look(allowance)
    this.#heads = this.tree.heads()
    if (blame) {
      if (due()) await pause()
      const seen = sightings.filter(({ path }) => !blame.held.has(path))
      const changes = await blame.others.takeOutOf(await this.#withDoubts(seen, since))
      await secure(changes, this.contents, [...objects, ...this.tree.objects])
      await this.ledger.writeAll(changes, (batch) => ({ type: 'changed', turn: blame.turn, changes: batch }))
      const made = seen.filter(({ ignored, before }) => ignored && !before).map(({ path }) => path)
      await this.ledger.writeAll(made, (ignored) => ({ type: 'made', ignored }))
      for (const text of this.#notCovered(seen, heads)) {
        if (!this.ledger.notes.get(blame.turn)?.has(text)) this.ledger.write({ type: 'noted', turn: blame.turn, text })
      }
    }
    this.#amendments += sightings.length
    await this.#listing.amend(sightings)
  }

  /** A file that is older than the call, and came from no place that undo puts back, may be the only copy. */
  async #withDoubts(sightings: Sighting[], since: number): Promise<Noticed[]> {
    const vacated = new Set<number | undefined>()
    for (const { before, was, is } of sightings) {
      if (due()) await pause()
      if (was !== is && isKept(before)) vacated.add(was)
    }
    const slow = this.#lookedAt - since >= SLOW_MS
    const changes: Noticed[] = []
    for (const { path, before, after, ignored, was, is } of sightings) {
      if (due()) await pause()
      if (ignored) continue
      const stats = hasBytes(after) && is !== was && !vacated.has(is) && statOf(below(toBytes(this.root), path))
      const movedIn = stats && stats.nlink === 1 && stats.birthtimeMs > 0 && stats.birthtimeMs < since - CLOCK_STEP_MS
      changes.push({ path, before, after, ...(movedIn ? { doubt: 'moved in' } : {}), ...(slow && { slow }) })
    }
    return changes
  }

  #notCovered(sightings: Sighting[], headsBefore: Map<string, string>): string[] {
    const notes: string[] = []
    const ignored = sightings.filter((sighting) => sighting.ignored).map(({ path }) => path)
    if (ignored.length) notes.push(`A command changed these ignored paths, which stay as they are: ${named(ignored)}.`)
    const unseen = [...this.tree.ignoredFolders].filter((folder) => !ignored.includes(folder))
    if (unseen.length) notes.push(`Any change by a command inside these ignored folders stays: ${named(unseen, 5)}.`)
    for (const top of new Set([...headsBefore.keys(), ...this.#heads.keys()])) {
      const [before, after] = [headsBefore.get(top), this.#heads.get(top)]
      if (before === after) continue
      const folder = posix.relative(toBytes(this.root), top)
      const where = folder && !folder.startsWith('..') ? ` in ${named([folder])}` : ''
      if (before && after) notes.push(`A command made a commit or moved HEAD${where}. Git's history stays as it is.`)
      else notes.push(`A command ${after ? 'created' : 'removed'} the git repository${where}, which is not covered.`)
    }
    return notes
  }
}

/** Copies the borrowed contents of changes into our own store. A version whose blob is gone is marked as not kept. */
export async function secure(changes: Change[], contents: Contents, objects: string[]): Promise<void> {
  const borrowed: [Change, 'before' | 'after', string][] = []
  for (const change of changes) {
    if (due()) await pause()
    for (const side of ['before', 'after'] as const) {
      const version = change[side]
      if (hasBytes(version) && isKept(version) && !contents.has(version.id)) borrowed.push([change, side, version.id])
    }
  }
  await contents.fetch([...new Set(borrowed.map(([, , id]) => id))], [...new Set(objects)])
  for (const [change, side, id] of borrowed) {
    if (due()) await pause()
    if (!contents.has(id)) change[side] = { mode: change[side]?.mode ?? 0, id: `?${id}` }
  }
}
