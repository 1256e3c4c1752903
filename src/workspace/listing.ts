import { accessSync } from 'node:fs'
import type { Allowance, Contents } from './contents.js'
import { ancestorsOf, toBytes } from './file-names.js'
import { JsonLines } from './json-lines.js'
import { due, pause } from './pace.js'
import { Tree } from './tree.js'
import { type Change, same, type Version } from './version.js'

/** A path alone is gone, and one with an empty mode is ignored. A later row replaces an earlier one. */
type Row = [path: string, mode?: number, id?: string]

/** A tree's paths and versions on disk, so that another process can tell what has changed since. */
export class Listing {
  readonly #lines: JsonLines<Row[]>

  constructor(path: string) {
    this.#lines = new JsonLines(path)
  }

  async write(tree: Tree): Promise<void> {
    this.#lines.append([])
    function* rows(): Generator<Row> {
      for (const [path, entry] of tree.entries()) yield rowOf(path, entry, entry.ignored)
    }
    await this.#lines.appendAll(rows(), (batch) => batch)
  }

  amend(changes: (Change & { ignored?: boolean })[]): Promise<void> {
    return this.#lines.appendAll(changes, (batch) => batch.map((one) => rowOf(one.path, one.after, one.ignored)))
  }

  /** With `wasIgnored`, a path that is no longer ignored counts as added. It may have been there all along. */
  async changesIn(
    root: string,
    contents: Contents,
    allowance: Allowance,
  ): Promise<{ changes: (Change & { wasIgnored?: boolean })[]; tree: Tree }> {
    const listed = await this.#read()
    const ignored = new Set<string>()
    for (const [path, version] of listed) if (!version.mode && listed.delete(path)) ignored.add(path)
    const tree = new Tree(root, contents)
    await tree.look(allowance)
    const changes: (Change & { wasIgnored?: boolean })[] = []
    for (const [path, entry] of tree.entries()) {
      if (due()) await pause()
      if (entry.ignored) continue
      const before = listed.get(path) ?? null
      listed.delete(path)
      if (same(before, entry)) continue
      const wasIgnored = [path, ...ancestorsOf(path)].some((above) => ignored.has(above))
      changes.push({ path, before, after: { mode: entry.mode, id: entry.id }, wasIgnored })
    }
    // These are gone, or are ignored now.
    for (const [path, before] of listed) {
      const after = await contents.keepAt(toBytes(root), path, allowance)
      if (!same(before, after)) changes.push({ path, before, after })
      if (due()) await pause()
    }
    return { changes, tree }
  }

  async #read(): Promise<Map<string, Version>> {
    // Were it missing, every file would pass for new.
    accessSync(this.#lines.path)
    const listed = new Map<string, Version>()
    const lines = new JsonLines<Row[]>(this.#lines.path)
    for (let batch = lines.next(); batch; batch = lines.next()) {
      for (const [path, mode, id = ''] of batch.flat()) {
        if (mode === undefined) listed.delete(path)
        else listed.set(path, { mode, id })
      }
      if (due()) await pause()
    }
    return listed
  }
}

function rowOf(path: string, version: Version | null, ignored = false): Row {
  if (!version) return [path]
  return ignored ? [path, 0] : [path, version.mode, version.id]
}
