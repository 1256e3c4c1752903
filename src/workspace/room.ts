import type { Contents } from './contents.js'
import type { Ledger } from './ledger.js'
import { due, pause } from './pace.js'
import type { Tree } from './tree.js'
import type { Change } from './version.js'

export type Limits = { fileBytes: number; checkpointBytes: number; sessionBytes: number }

const MIB = 1024 * 1024
export const LIMITS: Limits = { fileBytes: 32 * MIB, checkpointBytes: 256 * MIB, sessionBytes: 1024 * MIB }

/**
 * Keeps a session's contents within its limit. What nothing refers to goes first. Then the oldest turns are forgotten,
 * but never the latest.
 */
export async function makeRoom(
  ledger: Ledger,
  contents: Contents,
  tree: Tree | undefined,
  limits: Limits,
): Promise<void> {
  if (ledger.storedBytes <= limits.sessionBytes - limits.checkpointBytes) return
  const wanted = new Set<string>()
  let size = 0
  const want = async (id: string): Promise<void> => {
    if (due()) await pause()
    if (!wanted.has(id)) size += contents.sizeOf(id)
    wanted.add(id)
  }
  for (const [, { id }] of tree?.entries() ?? []) await want(id)

  const byTurn = new Map<number, Change[]>()
  const file = (turn: number, change: Change): unknown => byTurn.get(turn)?.push(change) ?? byTurn.set(turn, [change])
  for (const change of ledger.changes) file(change.turn, change)
  for (const undo of ledger.undos) for (const step of undo.steps) file(undo.during, step)

  let { forgotten } = ledger
  for (const turn of [...byTurn.keys()].filter((turn) => turn > ledger.forgotten).sort((a, b) => b - a)) {
    const ids = (byTurn.get(turn) ?? []).flatMap(({ before, after }) => [before?.id ?? '', after?.id ?? ''])
    const added = ids.filter((id) => !wanted.has(id))
    for (const id of added) await want(id)
    if (size <= limits.sessionBytes / 2 || turn >= ledger.latestTurn) continue
    for (const id of added) wanted.delete(id)
    forgotten = turn
    break
  }
  ledger.write({ type: 'swept', forgotten, left: await contents.sweep(wanted) })
  await ledger.catchUp()
}
