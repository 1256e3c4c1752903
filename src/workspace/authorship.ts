import { readFileSync } from 'node:fs'
import { relative, sep } from 'node:path'
import { ancestorsOf, below, namesIn, onDisk, statOf, toBytes } from './file-names.js'
import { realPath } from './recorder.js'
import { CLOCK_STEP_MS } from './tree-watch.js'
import type { Place } from './undo.js'
import { same, type Version } from './version.js'

const MAX_MS = 25
const MAX_COMPARED_BYTES = 1024 * 1024

/** Whether the session created this, and all that it holds, and nobody else has changed it. False in any doubt. */
export function isSessionsOwn({ root, contents, ledger }: Place, absolute: string): boolean {
  const deadline = performance.now() + MAX_MS
  while (ledger.readOn()) if (performance.now() > deadline) return false
  const top = toBytes(relative(root, realPath(absolute)).split(sep).join('/'))
  /** What each path has become, or false if it was ever someone else's. */
  const made = new Map<string, Version | null | false>()
  for (const { path, before, after, doubt } of ledger.changes) {
    if (path !== top && !path.startsWith(`${top}/`)) continue
    const last = made.get(path) ?? null
    made.set(path, last !== false && !doubt && same(last, before) && after)
  }
  const duringACall = (time: number): boolean =>
    ledger.periods.some(([from, to]) => time >= from - CLOCK_STEP_MS && time <= to + 1)

  const isOwn = (path: string): boolean => {
    const file = below(toBytes(root), path)
    const [stats, version] = [statOf(file), made.get(path)]
    if (!stats || version === false || performance.now() > deadline) return false
    // A file that is older was moved here, and only its name is new.
    if (!duringACall(stats.birthtimeMs)) return false
    if (!version && ![path, ...ancestorsOf(path)].some((above) => ledger.madeIgnored.has(above))) return false
    if (stats.isDirectory()) return namesIn(file).every((name) => isOwn(below(path, name)))
    const kept = version && stats.isFile() && contents.read(version.id, MAX_COMPARED_BYTES)
    return kept ? kept.length === stats.size && kept.equals(readFileSync(onDisk(file))) : duringACall(stats.ctimeMs)
  }
  return isOwn(top)
}
