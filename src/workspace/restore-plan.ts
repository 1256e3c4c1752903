import { constants } from 'node:fs'
import { posix } from 'node:path'
import { ifExists } from '../platform/files.js'
import { OneworksError } from '../protocol/errors.js'
import { Allowance, type Contents } from './contents.js'
import { ancestorsOf, below, named, namesIn, toText } from './file-names.js'
import { linesOf, MAX_TEXT_BYTES, merge } from './lines.js'
import { due, pause } from './pace.js'
import { type Change, hasBytes, isFile, isFolder, isKept, same, type Version } from './version.js'

export type PlanOptions = {
  /** Where there is a clash the wanted side wins. What it replaces is stored first. */
  force?: boolean
  /** These changes were begun before, so a path may be between being a file and being a folder. */
  resuming?: boolean
  /** Completes "… ${paths}." in the error. */
  clash: { cause: string; hint: string }
}

/** `left` has the paths that cannot be changed without losing something. */
export type Plan = { steps: Change[]; left: string[] }

const NEW_FOLDER: Version = { mode: constants.S_IFDIR | 0o755, id: '' }

/**
 * Works out what the disk must become so that these changes, in order for each path, are made on top of whatever is
 * there now. It changes nothing under `root`, and stores all that a step would replace.
 */
export async function planRestore(
  root: string,
  wanted: Map<string, Change[]>,
  contents: Contents,
  { force, resuming, clash }: PlanOptions,
): Promise<Plan> {
  const steps = new Map<string, Change>()
  const clashes = new Set<string>()
  const left: string[] = []
  const spellings = new Map<string, number>()
  for (const path of wanted.keys()) {
    if (due()) await pause()
    spellings.set(folded(path), (spellings.get(folded(path)) ?? 0) + 1)
  }
  const stepAt = async (path: string): Promise<Change> => {
    if (due()) await pause()
    const known = steps.get(path)
    if (known) return known
    const misspelt = [...ancestorsOf(path), path].some(
      (at) => (spellings.get(folded(at)) ?? 0) > 1 && !isListed(root, at),
    )
    const before = misspelt ? null : await contents.keepAt(root, path, new Allowance())
    const step = { path, before, after: before }
    steps.set(path, step)
    return step
  }
  const leave = (step: Change): void => {
    step.after = step.before
    if (force) left.push(step.path)
    else clashes.add(step.path)
  }

  for (const [path, changes] of wanted) {
    const step = await stepAt(path)
    for (const change of changes) {
      const between = resuming && !step.after && isFolder(change.before) !== isFolder(change.after)
      const result = between ? change.after : carry(change, step.after, contents)
      if (result === undefined && !force) clashes.add(path)
      step.after = result === undefined ? change.after : result
    }
    if (same(step.before, step.after)) continue
    if (!isKept(step.before)) leave(step)
    else if (hasBytes(step.after) && !contents.has(step.after.id)) {
      step.after = step.before
      left.push(path)
    }
  }

  for (const step of [...steps.values()]) {
    if (!step.after || same(step.before, step.after)) continue
    for (const path of ancestorsOf(step.path)) {
      const above = await stepAt(path)
      if (isFolder(above.after)) continue
      if (above.after && !(force && isKept(above.before))) leave(step)
      else above.after = isFolder(above.before) ? above.before : NEW_FOLDER
    }
  }

  await pause()
  const inOrder = [...steps.values()].sort((a, b) => (a.path < b.path ? -1 : 1))
  for (const step of inOrder.toReversed()) {
    if (!isFolder(step.before) || isFolder(step.after)) continue
    if (due()) await pause()
    const names = namesIn(below(root, step.path))
    if (names.every((name) => steps.get(below(step.path, name))?.after === null)) continue
    if (step.after) leave(step)
    else step.after = step.before
  }

  if (clashes.size) {
    throw new OneworksError(
      'clash',
      `Nothing was changed. ${clash.cause}: ${named([...clashes].sort(), 50)}.`,
      clash.hint,
    )
  }
  return { steps: inOrder.filter(({ before, after }) => !same(before, after)), left }
}

/** Makes a change to `current`, which may differ from what the change started from. Undefined for a clash. */
export function carry(
  { before, after }: Change,
  current: Version | null,
  contents: Contents,
): Version | null | undefined {
  if (same(current, before) || same(current, after)) return after
  // A folder holds no bytes of its own, so a difference in one is never worth a clash.
  if (isFolder(before) && isFolder(current)) return isFolder(after) ? current : after
  if (!hasBytes(before) && !hasBytes(after)) return current
  if (isFolder(after) && isFolder(current)) return current
  if (!before || !after || !current || ![before, after, current].every(isFile)) return undefined
  const mode = current.mode === before.mode ? after.mode : current.mode
  if (current.id === before.id || current.id === after.id) return { mode, id: after.id }
  if (before.id === after.id) return { mode, id: current.id }
  const [base, one, other] = [before, after, current].map(({ id }) => linesOf(contents.read(id, MAX_TEXT_BYTES)))
  const merged = base && one && other && merge(base, one, other)
  return merged === undefined ? undefined : { mode, id: contents.put(Buffer.from(merged, 'latin1')) }
}

/** On some file systems, names that are the same in this form reach one file. */
function folded(path: string): string {
  return /[^\0-\x7f]/.test(path) ? toText(path).normalize().toLowerCase() : path.toLowerCase()
}

function isListed(root: string, path: string): boolean {
  return ifExists(() => namesIn(below(root, posix.dirname(path))))?.includes(posix.basename(path)) ?? false
}
