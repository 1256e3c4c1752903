import * as fs from 'node:fs'
import { copyFile, readFile } from 'node:fs/promises'
import { posix } from 'node:path'
import { OneworksError } from '../protocol/errors.js'
import { Allowance, type Contents } from './contents.js'
import { below, onDisk, statOf, toBytes, toText } from './file-names.js'
import { HostWrites } from './host-writes.js'
import { keepsItsInode, overwrite } from './overwriting.js'
import { due, pause } from './pace.js'
import { planRestore } from './restore-plan.js'
import { type Change, chainsOf, hasBytes, isFolder, isLink, reversed, same, type Version } from './version.js'

/** One name, so that what a crash leaves behind can be found. */
const DRAFT = '.oneworks-restoring'
const OWNER_MAY_WRITE = 0o700
const SMALL_BYTES = 256 * 1024

/** Told each absolute path just before it is changed. */
export type BeforeWrite = (path: string) => void
export type Destination = { root: string; contents: Contents; beforeWrite?: BeforeWrite }

/**
 * Carries out a plan's steps, which are in order of path. If one fails, those before it are taken back and `onReverted`
 * is called. Each file is replaced in one move, so a crash leaves it either as it was or as it should be.
 */
export async function restore(destination: Destination, steps: Change[], onReverted: () => void): Promise<void> {
  const [root, { contents }] = [toBytes(destination.root), destination]
  const begun = new Set<Change>()
  try {
    await perform(destination, steps, begun)
  } catch (error) {
    const clash = {
      cause: 'A failure could not be cleaned up, because these files changed meanwhile',
      hint: 'Try again.',
    }
    removeDrafts(root, steps)
    const back = await planRestore(root, await chainsOf([...begun].map(reversed)), contents, { resuming: true, clash })
    await perform(destination, back.steps, new Set())
    onReverted()
    throw error
  }
}

export function removeDrafts(root: string, steps: Change[]): void {
  for (const folder of new Set(steps.map(({ path }) => posix.dirname(below(root, path))))) {
    if (statOf(`${folder}/${DRAFT}`)) fs.unlinkSync(onDisk(`${folder}/${DRAFT}`))
  }
}

/** The files that steps change, for a person. Folders are named only if there is nothing else. */
export function filesOf(steps: Change[]): string[] {
  const files = steps.filter(({ before, after }) => hasBytes(before) || hasBytes(after))
  return (files.length ? files : steps).map(({ path }) => toText(path))
}

async function perform(destination: Destination, steps: Change[], begun: Set<Change>): Promise<void> {
  const [root, { contents, beforeWrite }] = [toBytes(destination.root), destination]
  /** A folder that is read-only is opened for the work, and gets its mode last. */
  const modes = new Map<string, number>()
  const openParent = (path: string): fs.Stats => {
    const parent = posix.dirname(path)
    const stats = fs.statSync(onDisk(parent))
    if ((stats.mode & OWNER_MAY_WRITE) === OWNER_MAY_WRITE) return stats
    fs.chmodSync(onDisk(parent), stats.mode | OWNER_MAY_WRITE)
    modes.set(parent, stats.mode)
    return stats
  }
  const expect = async (step: Change, version: Version | null): Promise<void> => {
    const found = await contents.keepAt(root, step.path, new Allowance())
    if (!same(found, version) && !(isFolder(found) && isFolder(version))) {
      const cause = `Nothing was changed, because ${toText(step.path)} is being written to.`
      throw new OneworksError('clash', cause, 'Try again.')
    }
    if (begun.has(step)) return
    begun.add(step)
    beforeWrite?.(toText(below(root, step.path)))
    HostWrites.announce(root, step, contents)
  }
  const goesFirst = ({ before, after }: Change): boolean => !!before && (!after || isFolder(before) !== isFolder(after))

  try {
    for (const step of steps.filter(goesFirst).reverse()) {
      if (due()) await pause()
      const path = below(root, step.path)
      await expect(step, step.before)
      openParent(path)
      if (isFolder(step.before)) fs.rmdirSync(onDisk(path))
      else fs.unlinkSync(onDisk(path))
      modes.delete(path)
    }
    for (const step of steps) {
      if (due()) await pause()
      const { after } = step
      if (!after) continue
      const path = below(root, step.path)
      const before = goesFirst(step) ? null : step.before
      const parent = openParent(path)
      if (isFolder(after)) {
        await expect(step, before)
        if (!before) fs.mkdirSync(onDisk(path))
        if (!before) handOver(path, parent)
        fs.chmodSync(onDisk(path), after.mode | OWNER_MAY_WRITE)
        modes.set(path, after.mode)
        continue
      }
      const stats = statOf(path)
      // With hard links, the other names may never have had the change that is taken back.
      if (
        stats?.isFile() &&
        stats.nlink === 1 &&
        stats.mode === after.mode &&
        keepsItsInode(onDisk(path), stats.mode)
      ) {
        const bytes = await readFile(contents.pathOf(after.id))
        await expect(step, before)
        overwrite(onDisk(path), stats.size, bytes)
        continue
      }
      const draft = `${posix.dirname(path)}/${DRAFT}`
      await write(draft, after, contents, stats ?? parent)
      await expect(step, before)
      fs.renameSync(onDisk(draft), onDisk(path))
    }
  } finally {
    for (const folder of [...modes.keys()].sort().reverse()) fs.chmodSync(onDisk(folder), modes.get(folder) ?? 0)
  }
}

async function write(path: string, version: Version, contents: Contents, owner: fs.Stats): Promise<void> {
  if (statOf(path)) fs.unlinkSync(onDisk(path))
  const bytes = contents.read(version.id, SMALL_BYTES)
  if (bytes && isLink(version)) fs.symlinkSync(bytes, onDisk(path))
  else if (bytes) fs.writeFileSync(onDisk(path), bytes, { flag: 'wx', mode: 0o600 })
  else
    await copyFile(
      contents.pathOf(version.id),
      onDisk(path),
      fs.constants.COPYFILE_EXCL | fs.constants.COPYFILE_FICLONE,
    )
  handOver(path, owner)
  if (!isLink(version)) fs.chmodSync(onDisk(path), version.mode & 0o7777)
}

/** Root, as in a container, must not leave the person with files that they cannot write. */
function handOver(path: string, { uid, gid }: fs.Stats): void {
  if (process.getuid?.() === 0 && uid !== 0) fs.lchownSync(onDisk(path), uid, gid)
}
