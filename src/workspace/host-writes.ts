import type { Contents } from './contents.js'
import { below } from './file-names.js'
import type { Noticed } from './ledger.js'
import { due, pause } from './pace.js'
import { type Change, hasBytes, same } from './version.js'

type Write = Change & { contents: Contents }

/**
 * What this server wrote for others while a session's commands ran: another session's edit or undo, or an apply. A look
 * at the tree cannot tell who wrote a file, but these are known not to be the commands' doing.
 */
export class HostWrites {
  static readonly #listening = new Set<HostWrites>()
  /** By absolute path, in order. */
  readonly #writes = new Map<string, Write[]>()

  constructor(
    private readonly root: string,
    private readonly contents: Contents,
  ) {}

  /** `contents` holds both sides of the change. */
  static announce(root: string, change: Change, contents: Contents): void {
    const path = below(root, change.path)
    for (const listener of HostWrites.#listening) {
      if (listener.contents.folder === contents.folder || !path.startsWith(`${listener.root}/`)) continue
      listener.#writes.set(path, [...(listener.#writes.get(path) ?? []), { ...change, contents }])
    }
  }

  listen(): void {
    HostWrites.#listening.add(this)
  }

  stop(): void {
    HostWrites.#listening.delete(this)
    this.#writes.clear()
  }

  /** What is left of these changes: the parts before, between and after the writes that were announced. */
  async takeOutOf(changes: Noticed[]): Promise<Noticed[]> {
    if (!this.#writes.size) return changes
    const left: Noticed[] = []
    for (const change of changes) {
      if (due()) await pause()
      const path = below(this.root, change.path)
      const writes = this.#writes.get(path) ?? []
      this.#writes.delete(path)
      let { before } = change
      // An earlier look may have seen the first of them.
      for (const write of writes.slice(writes.findLastIndex(({ after }) => same(after, change.before)) + 1)) {
        if (!same(before, write.before)) left.push({ ...change, before, after: write.before })
        for (const side of [write.before, write.after]) if (hasBytes(side)) this.contents.link(write.contents, side.id)
        before = write.after
      }
      if (!same(before, change.after)) left.push({ ...change, before })
    }
    return left
  }
}
