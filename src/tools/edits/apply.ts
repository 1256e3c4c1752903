import * as fs from 'node:fs'
import { writeFile } from 'node:fs/promises'
import { dirname } from 'node:path'
import { systemCode } from '../../protocol/errors.js'
import { draftBeside, keepsItsInode, overwrite } from '../../workspace/index.js'
import { editFailed } from './failure.js'
import type { EditPlan, Step } from './plan.js'
import { inspect, isInPlace, isUntouched, statsOf } from './target.js'

type Undo = () => void

let queue: Promise<unknown> = Promise.resolve()

/**
 * Writes exactly the plan, or nothing. `stale` means that something on its way has changed, so it must be planned
 * again. Plans are applied one at a time, so that no two start from the same contents.
 */
export function applyEdit(plan: EditPlan): Promise<'applied' | 'stale'> {
  const result = queue.then(() => apply(plan))
  queue = result.catch(() => undefined)
  return result
}

async function apply({ cwd, steps: planned }: EditPlan): Promise<'applied' | 'stale'> {
  const isCurrent = (): boolean => {
    try {
      return isInPlace(cwd) && planned.every(({ target }) => isUntouched(target))
    } catch {
      return false
    }
  }
  // A time stamp misses a write within the same tick of the clock, so the contents are compared as well.
  if (!isCurrent()) return 'stale'
  for (const { target } of planned) {
    const now = target.bytes && (await inspect(target.path, target.follow).catch(() => undefined))
    if (target.bytes && !now?.bytes?.equals(target.bytes)) return 'stale'
  }

  const steps = planned.filter(({ target, bytes }) => !bytes || !target.bytes?.equals(bytes))
  const undos: Undo[] = []
  const removed: string[] = []
  try {
    // All that needs space comes first, and changes no file.
    const drafts: (string | undefined)[] = []
    for (const step of steps) drafts.push(step.bytes && (await draft(step, step.bytes, undos)))
    if (!isCurrent()) {
      rollBack(undos)
      return 'stale'
    }
    for (const [index, step] of steps.entries()) commit(step, drafts[index], undos, removed)
  } catch (error) {
    const outcome = rollBack(undos) ? 'No file was changed.' : 'Not all could be put back, so check the files.'
    throw editFailed(`The edit could not be written: ${(error as Error).message}. ${outcome}`)
  }
  await Promise.allSettled(removed.map((path) => fs.promises.unlink(path)))
  return 'applied'
}

/** Undefined when a new file cannot stand in for the old: it has hard links, an access list, another owner or a read-only folder. */
async function draft({ target, like }: Step, bytes: Buffer, undos: Undo[]): Promise<string | undefined> {
  const { stats } = target
  if (stats && (stats.nlink > 1 || keepsItsInode(target.real, Number(stats.mode)))) return undefined
  makeFolder(dirname(target.real), undos)
  const path = draftBeside(target.real)
  const discard = (): void => fs.rmSync(path, { force: true })
  undos.push(discard)
  try {
    await writeFile(path, bytes, { flag: 'wx', mode: like ? 0o600 : 0o666 })
    if (like) takeAfter(path, like, stats !== undefined)
    return path
  } catch (error) {
    if (!stats || !isDenial(error)) throw error
    discard()
    return undefined
  }
}

function commit({ target, bytes }: Step, drafted: string | undefined, undos: Undo[], removed: string[]): void {
  const { real, stats, bytes: before = Buffer.alloc(0) } = target
  if (!bytes) {
    const aside = draftBeside(real)
    fs.renameSync(real, aside)
    undos.push(() => fs.renameSync(aside, real))
    removed.push(aside)
  } else if (drafted) {
    fs.renameSync(drafted, real)
    undos.push(() => {
      if (!stats) return fs.unlinkSync(real)
      fs.writeFileSync(drafted, before, { flag: 'wx', mode: 0o600 })
      takeAfter(drafted, stats, true)
      fs.renameSync(drafted, real)
    })
  } else {
    overwrite(real, before.length, bytes, () => undos.push(() => overwrite(real, before.length, before)))
  }
}

/** The owner goes first, since changing it clears set-id bits. Someone else's file may still be moved. */
function takeAfter(path: string, like: fs.BigIntStats, mustOwn: boolean): void {
  try {
    fs.chownSync(path, Number(like.uid), Number(like.gid))
  } catch (error) {
    if (mustOwn || !isDenial(error)) throw error
  }
  fs.chmodSync(path, Number(like.mode) & 0o7777)
}

function makeFolder(path: string, undos: Undo[]): void {
  if (statsOf(path)) return
  makeFolder(dirname(path), undos)
  fs.mkdirSync(path)
  undos.push(() => fs.rmdirSync(path))
}

/** Whether everything is as it was. */
function rollBack(undos: Undo[]): boolean {
  let whole = true
  for (const undo of undos.toReversed()) {
    try {
      undo()
    } catch {
      whole = false
    }
  }
  return whole
}

/** EINVAL is an owner that a container cannot name. */
const isDenial = (error: unknown): boolean => /^(EACCES|EPERM|EINVAL|ENOTSUP)$/.test(systemCode(error) ?? '')
