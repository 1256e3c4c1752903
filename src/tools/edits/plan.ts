import { accessSync, type BigIntStats, constants } from 'node:fs'
import { isAbsolute, relative, resolve, sep } from 'node:path'
import { systemCode } from '../../protocol/errors.js'
import type { FileDiff } from '../../protocol/events.js'
import { clipped, editFailed } from './failure.js'
import { type Operation, readInput } from './input.js'
import { pace } from './pace.js'
import { rewrite } from './rewrite.js'
import { type Folder, folderAt, identityOf, inspect, MAX_FILE_BYTES, type Target } from './target.js'
import type { EditToolName } from './tools.js'
import { creationDiff, removalDiff, withoutLineNumbers } from './unified-diff.js'

export type Step = {
  target: Target
  /** Undefined removes the target. */
  bytes: Buffer | undefined
  /** The file whose mode and owner the new contents take. */
  like?: BigIntStats | undefined
}

export type EditPlan = {
  diffs: FileDiff[]
  /** The absolute real paths that it writes or removes. */
  paths: string[]
  /** For the model, once the plan is applied. */
  summary: string
  cwd: Folder
  steps: Step[]
}

type Part = { diffs: FileDiff[]; steps: Step[]; summary: string }

const MAX_PLAN_BYTES = 5 * MAX_FILE_BYTES
const MAX_SUMMARY_DIFF_CHARS = 3000

/** Works out the exact bytes of an edit, and writes nothing. Throws `edit_failed` with words for the model. */
export async function planEdit(name: EditToolName, input: unknown, cwd: string): Promise<EditPlan> {
  try {
    const operations = readInput(name, input)
    const folder = folderAt(cwd)
    if (!folder) throw editFailed(`The working folder ${cwd} is gone: it was moved or deleted. Tell the user.`)
    const parts: Part[] = []
    let size = 0
    for (const operation of operations) {
      await pace()
      const part = await planOperation(operation, cwd)
      parts.push(part)
      for (const { target } of part.steps) size += target.bytes?.length ?? 0
      if (size > MAX_PLAN_BYTES)
        throw editFailed(`The files of one patch may hold ${MAX_PLAN_BYTES / 1e6} MB. Send it in parts.`)
    }
    const steps = parts.flatMap(({ steps }) => steps)
    checkDistinct(steps)
    return {
      diffs: parts.flatMap(({ diffs }) => diffs),
      paths: steps.map(({ target }) => target.real),
      summary: parts.map(({ summary }) => summary).join('\n'),
      cwd: folder,
      steps,
    }
  } catch (error) {
    if (!systemCode(error) || systemCode(error) === 'edit_failed') throw error
    throw editFailed(`The edit cannot be made: ${(error as Error).message}. Check the path and its permissions.`)
  }
}

/** Whether both remove and add the same lines in the same surroundings of the same files, wherever those now are. */
export function sameChange(a: EditPlan, b: EditPlan): boolean {
  const shown = ({ paths, diffs }: EditPlan): string =>
    JSON.stringify([paths, diffs.map(({ path, patch }) => [path, withoutLineNumbers(patch)])])
  // A diff shows only the start of a removed file, and nothing of a binary one.
  const removesTheSame = ({ target, bytes }: Step, index: number): boolean => {
    const other = b.steps[index]?.target
    if (bytes) return true
    return target.bytes ? other?.bytes?.equals(target.bytes) === true : target.stats?.mtimeNs === other?.stats?.mtimeNs
  }
  return shown(a) === shown(b) && a.steps.every(removesTheSame)
}

async function planOperation(operation: Operation, cwd: string): Promise<Part> {
  const { path } = operation
  const target = await inspect(absolute(path, cwd), operation.kind !== 'delete')
  checkKind(path, target)

  if (operation.kind === 'add' || operation.kind === 'create') {
    if (target.stats && (operation.kind === 'add' || target.stats.size > 0)) {
      const instead = operation.kind === 'add' ? 'Use "*** Update File: "' : 'Give old_text or insert_line'
      throw editFailed(`${path} already exists. ${instead} to change it.`)
    }
    const diffs = [{ path, patch: creationDiff(operation.text) }]
    return { diffs, steps: [write(target, Buffer.from(operation.text))], summary: `Created ${path}.` }
  }
  if (!target.stats)
    throw editFailed(
      `${path} does not exist. It may have been moved or deleted, so look for it before you create it anew.`,
    )
  if (operation.kind === 'delete') {
    const diffs = [{ path, patch: removalDiff(target.bytes) }]
    return { diffs, steps: [{ target, bytes: undefined }], summary: `Deleted ${path}.` }
  }
  if (!target.bytes) throw tooLarge(path)

  const { bytes, patch } = await rewrite(operation, target.bytes)
  const shown = patch ? `\n${clipped(patch, MAX_SUMMARY_DIFF_CHARS)}` : ''
  const moveTo = operation.kind === 'update' ? operation.moveTo : undefined
  const destination = moveTo ? await inspect(absolute(moveTo, cwd), true) : target
  if (!moveTo || destination.path === target.path) {
    const summary = patch ? `Edited ${path}.${shown}` : `${path} already reads that way, so nothing changed.`
    return { diffs: [{ path, patch }], steps: [write(target, bytes)], summary }
  }

  checkKind(moveTo, destination)
  if (destination.stats)
    throw editFailed(`${moveTo} already exists. Delete it in an earlier patch, or move ${path} somewhere else.`)
  return {
    diffs: [
      { path, patch: '' },
      { path: moveTo, patch },
    ],
    steps: [
      { target: await inspect(target.path, false), bytes: undefined },
      { target: destination, bytes, like: target.stats },
    ],
    summary: `Moved ${path} to ${moveTo}.${shown}`,
  }
}

function write(target: Target, bytes: Buffer): Step {
  // Renaming a draft over a read-only file would succeed.
  if (target.stats) accessSync(target.real, constants.W_OK)
  return { target, bytes, like: target.stats }
}

function absolute(path: string, cwd: string): string {
  if (path.includes('\0')) throw editFailed('The path holds a NUL character. Remove it.')
  if (/^~[/\\]/.test(path)) throw editFailed(`"~" is not expanded in ${path}. Give the absolute path.`)
  if (/[/\\]$/.test(path)) throw editFailed(`${path} names a folder. Give the path of a file.`)
  const resolved = resolve(cwd, path)
  if (!isAbsolute(path) && relative(cwd, resolved).split(sep)[0] === '..')
    throw editFailed(`${path} leads out of the working folder. Give the absolute path.`)
  return resolved
}

function checkKind(path: string, { stats }: Target): void {
  if (stats && !stats.isFile() && !stats.isSymbolicLink())
    throw editFailed(`${path} is ${stats.isDirectory() ? 'a folder' : 'a device, pipe or socket'}. Name a file.`)
}

/** Two steps for one file, under whatever names, would each start from its old contents. */
function checkDistinct(steps: Step[]): void {
  const seen = new Set<string>()
  for (const { target, bytes } of steps) {
    for (const key of [target.real, ...(bytes && target.stats ? [identityOf(target.stats)] : [])]) {
      if (seen.has(key)) throw editFailed(`The patch names ${target.path} twice. Put all its hunks in one section.`)
      seen.add(key)
    }
  }
}

function tooLarge(path: string): Error {
  return editFailed(`${path} is larger than ${MAX_FILE_BYTES / 1e6} MB. Change it with a command.`)
}
