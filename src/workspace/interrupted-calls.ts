import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { toProblem } from '../protocol/errors.js'
import type { Allowance, Contents } from './contents.js'
import { removeEditDrafts } from './edit-drafts.js'
import { below, statOf, toBytes } from './file-names.js'
import type { Call, Ledger, Noticed } from './ledger.js'
import { Listing } from './listing.js'
import { due, pause } from './pace.js'
import { secure } from './tree-watch.js'
import { type Change, hasBytes, same } from './version.js'

/** While a call runs, a file is touched this often. Its time says when the server died. */
const BEAT_MS = 20
const HEARTBEAT = 'alive'

export function startHeartbeat(folder: string): NodeJS.Timeout {
  const beat = (): void => {
    try {
      writeFileSync(join(folder, HEARTBEAT), '', { mode: 0o600 })
    } catch {
      // Without it, more of what the call changed is in doubt after a crash.
    }
  }
  return setInterval(beat, BEAT_MS).unref()
}

/**
 * Records what calls did that never ended. Some time may have passed since, so only what changed while the server lived
 * is certain to be theirs.
 */
export async function recover(
  calls: Call[],
  root: string,
  contents: Contents,
  ledger: Ledger,
  allowance: Allowance,
): Promise<void> {
  const lastBeat = statOf(toBytes(join(contents.folder, HEARTBEAT)))?.mtimeMs ?? 0
  const diedAt = Math.max(lastBeat, ...calls.map(({ at }) => at)) + BEAT_MS
  const found = new Map<string, Change>()
  const listing = calls.findLast((call) => call.listing)?.listing
  const turn = Math.max(...calls.map((call) => call.turn))
  const edited = calls.flatMap((call) => call.files ?? [])
  removeEditDrafts(
    toBytes(root),
    edited.map(([path]) => path),
  )
  try {
    if (listing) {
      const { changes, tree } = await new Listing(join(contents.folder, listing)).changesIn(root, contents, allowance)
      await secure(changes, contents, tree.objects)
      for (const { path, before, after, wasIgnored } of changes)
        if (!wasIgnored) found.set(path, { path, before, after })
    }
  } catch (error) {
    const text = `What a command did before the server stopped is not known: ${toProblem(error).message}`
    ledger.write({ type: 'noted', turn, text })
  }
  for (const [path, before] of edited) {
    const after = await contents.keepAt(toBytes(root), path, allowance)
    if (!same(before, after)) found.set(path, { path, before, after })
  }
  const changes: Noticed[] = []
  for (const change of found.values()) {
    if (due()) await pause()
    // Nothing says when a file was deleted, but to bring it back loses nothing.
    const changedAt = hasBytes(change.after) ? (statOf(below(toBytes(root), change.path))?.ctimeMs ?? 0) : 0
    changes.push(changedAt > diedAt ? { ...change, doubt: 'after a crash' } : change)
  }
  await ledger.writeAll(changes, (batch) => ({ type: 'changed', turn, changes: batch }))
  for (const { id } of calls) ledger.write({ type: 'ended', id, at: diedAt, stored: contents.takeAddedBytes() })
}
