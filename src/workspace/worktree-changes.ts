import * as fs from 'node:fs'
import { readJson } from '../platform/files.js'
import type { Env } from '../protocol/api.js'
import type { Restored } from '../protocol/changes.js'
import { OneworksError } from '../protocol/errors.js'
import { Allowance, type Contents } from './contents.js'
import { ancestorsOf, named, toBytes, toText } from './file-names.js'
import { due, inQueue, pause } from './pace.js'
import { type BeforeWrite, filesOf, removeDrafts, restore } from './restore.js'
import { type Plan, planRestore } from './restore-plan.js'
import type { Tree } from './tree.js'
import { leftSentence } from './undo.js'
import { type Change, chainsOf, hasBytes, isKept } from './version.js'
import { lendersFile, stateOf, type Worktree } from './worktree.js'

/** Runs `work`, and makes what it changes a part of the worktree's start: neither to be applied nor to be missed. */
export async function prepareWorktree<T>(worktree: Worktree, env: Env, work: () => Promise<T>): Promise<T> {
  const earlier = new Set((await changesOf(worktree, env)).changes.map(({ path }) => path))
  try {
    return await work()
  } finally {
    const { changes } = await changesOf(worktree, env)
    await stateOf(worktree, env).base.amend(changes.filter(({ path }) => !earlier.has(path)))
  }
}

/** Merges what has changed in the worktree since its start, or its last apply, into the files of the origin. */
export function applyWorktree(worktree: Worktree, env: Env, beforeWrite?: BeforeWrite): Promise<Restored> {
  return inQueue(worktree.origin, async () => {
    for (const folder of [worktree.path, worktree.origin]) {
      if (!fs.existsSync(folder)) throw new OneworksError('folder_missing', `The folder ${folder} is gone.`)
    }
    const { contents, base } = stateOf(worktree, env)
    const { changes, tree } = await changesOf(worktree, env)
    removeDrafts(toBytes(worktree.origin), changes)
    const { steps, left } = await planApply(worktree, changes, contents)
    await restore({ root: worktree.origin, contents, beforeWrite }, steps, () => {})
    const stayed = new Set(left)
    await base.amend(changes.filter(({ path }) => !stayed.has(path)))

    const notCovered = left.length ? [leftSentence(left)] : []
    const ignored = await ignoredIn(tree)
    if (ignored.length) notCovered.push(`These are ignored, and stay in the worktree: ${named(ignored)}.`)
    return { files: filesOf(steps), notCovered }
  })
}

/** The paths whose changes would be lost with the worktree. Of its ignored files, only those `edited` count as work. */
export async function unappliedWork(worktree: Worktree, env: Env, edited: string[] = []): Promise<string[]> {
  if (!fs.existsSync(worktree.path)) return []
  const { contents } = stateOf(worktree, env)
  const { changes, tree } = await changesOf(worktree, env)
  const ignored: string[] = []
  const skipped = new Set(await ignoredIn(tree))
  for (const path of edited.map(toBytes).filter((path) => [path, ...ancestorsOf(path)].some((at) => skipped.has(at)))) {
    const here = await contents.keepAt(toBytes(worktree.path), path, new Allowance())
    const there = await contents.keepAt(toBytes(worktree.origin), path, new Allowance())
    if (hasBytes(here) && here.id !== there?.id) ignored.push(path)
  }
  const files = changes.filter(({ before, after }) => hasBytes(before) || hasBytes(after))
  // The person may have brought the changes over in another way, such as by merging the branch.
  const plan = await planApply(worktree, changes, contents).catch(() => undefined)
  const needed = plan && new Set([...plan.steps.map(({ path }) => path), ...plan.left])
  const unapplied = files.map(({ path }) => path).filter((path) => needed?.has(path) ?? true)
  return [...new Set([...unapplied, ...ignored])].sort().map(toText)
}

async function changesOf(worktree: Worktree, env: Env): Promise<{ changes: Change[]; tree: Tree }> {
  const { contents, base } = stateOf(worktree, env)
  const { changes, tree } = await base.changesIn(worktree.path, contents, new Allowance())
  const versions = changes.flatMap(({ before, after }) => [before, after])
  const ids = new Set(versions.flatMap((version) => (hasBytes(version) && isKept(version) ? [version.id] : [])))
  const borrowed: string[] = []
  for (const id of ids) {
    if (!contents.has(id)) borrowed.push(id)
    if (due()) await pause()
  }
  const lenders = readJson<string[]>(lendersFile(worktree)) ?? []
  await contents.fetch(borrowed, [...tree.objects, ...lenders])
  return { changes, tree }
}

async function ignoredIn(tree: Tree): Promise<string[]> {
  const ignored: string[] = []
  for (const [path, entry] of tree.entries()) {
    if (entry.ignored) ignored.push(path)
    if (due()) await pause()
  }
  return ignored
}

async function planApply({ origin }: Worktree, changes: Change[], contents: Contents): Promise<Plan> {
  const clash = {
    cause: `These files have changed in ${origin} too, in a way that clashes`,
    hint: 'Make the two versions agree where they clash, in either place, then apply again.',
  }
  return planRestore(toBytes(origin), await chainsOf(changes), contents, { resuming: true, clash })
}
