import * as fs from 'node:fs'
import { copyFile } from 'node:fs/promises'
import { basename, dirname, join, relative } from 'node:path'
import { makePrivateFolder, readJson } from '../platform/files.js'
import { nearestFolderWith, realFolder } from '../platform/project.js'
import type { Env } from '../protocol/api.js'
import type { Restored } from '../protocol/changes.js'
import { OneworksError } from '../protocol/errors.js'
import { Allowance, Contents } from './contents.js'
import { ancestorsOf, below, named, namesIn, onDisk, statOf, toBytes, toText } from './file-names.js'
import { outputOf, userGit } from './git.js'
import { Listing } from './listing.js'
import { due, inQueue, pause } from './pace.js'
import { filesOf, removeDrafts, restore } from './restore.js'
import { type Plan, planRestore } from './restore-plan.js'
import { Tree } from './tree.js'
import { leftSentence } from './undo.js'
import { type Change, chainsOf, hasBytes, isKept } from './version.js'

export type Worktree = { path: string; origin: string; branch: string }

const SMALL_BYTES = 256 * 1024

/**
 * A branch, and a checkout of it at `path` that holds the files as they are now, committed or not. They are copied, so
 * no filter or hook of the repository runs. The `cwd` that comes back is the same subfolder in the new checkout.
 */
export async function createWorktree(options: {
  cwd: string
  path: string
  name: string
  env: Env
}): Promise<Worktree & { cwd: string }> {
  const { env } = options
  const origin = nearestFolderWith(realFolder(options.cwd), ['.git'])
  if (!origin) {
    const cause = `A worktree needs a git repository, and ${options.cwd} is not in one.`
    throw new OneworksError('usage', cause, 'Run `git init` and make a commit, or go without a worktree.')
  }
  makePrivateFolder(dirname(options.path))
  const path = join(realFolder(dirname(options.path)), basename(options.path))
  const worktree = { path, origin, branch: await inQueue(origin, () => addCheckout(origin, path, options.name, env)) }
  try {
    const { contents, base } = stateOf(worktree, env)
    const tree = new Tree(origin, contents)
    await tree.look(new Allowance())
    await copyFiles(tree, toBytes(origin), toBytes(path))
    await copyIndex(tree, worktree, env)
    await base.write(tree)
    const cwd = join(path, relative(origin, realFolder(options.cwd)))
    fs.mkdirSync(cwd, { recursive: true })
    return { ...worktree, cwd }
  } catch (error) {
    await removeWorktree(worktree, env)
    throw error
  }
}

/** Merges what has changed in the worktree since its start, or its last apply, into the files of the origin. */
export function applyWorktree(worktree: Worktree, env: Env): Promise<Restored> {
  return inQueue(worktree.origin, async () => {
    for (const folder of [worktree.path, worktree.origin]) {
      if (!fs.existsSync(folder)) throw new OneworksError('folder_missing', `The folder ${folder} is gone.`)
    }
    const { contents, base } = stateOf(worktree, env)
    const { changes, tree } = await changesOf(worktree, env)
    removeDrafts(toBytes(worktree.origin), changes)
    const { steps, left } = await planApply(worktree, changes, contents)
    await restore(toBytes(worktree.origin), steps, contents, () => {})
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

/** Deletes the checkout, whatever it holds. The branch goes too, unless it has commits that no other branch has. */
export async function removeWorktree({ path, origin, branch }: Worktree, env: Env): Promise<void> {
  const git = (...args: string[]): Promise<string> => outputOf(userGit(origin, args, env))
  await deleteFolder(toBytes(path))
  await inQueue(origin, async () => {
    try {
      await git('worktree', 'remove', '--force', '--force', path)
      const ref = `refs/heads/${branch}`
      const own = await git(
        'rev-list',
        '-1',
        ref,
        '--not',
        'HEAD',
        `--exclude=${branch}`,
        '--branches',
        '--remotes',
        '--',
      )
      if (!own) await git('branch', '-D', branch)
    } catch {
      // The repository is gone, or the person has tidied up already.
    }
  })
  await deleteFolder(toBytes(`${path}.base`))
}

/** Beside the checkout lies what it started from. */
function stateOf({ path, origin }: Worktree, env: Env): { contents: Contents; base: Listing } {
  return {
    contents: new Contents(`${path}.base`, env, origin),
    base: new Listing(join(`${path}.base`, 'listing.jsonl')),
  }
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

async function addCheckout(origin: string, path: string, name: string, env: Env): Promise<string> {
  const git = (...args: string[]): Promise<string> => outputOf(userGit(origin, args, env))
  const branches = (await git('for-each-ref', '--format=%(refname)', 'refs/heads')).toLowerCase().split('\n')
  await git('rev-parse', '--verify', 'HEAD').catch(() => {
    const hint = 'Make a first commit, or go without a worktree.'
    throw new OneworksError('usage', `A worktree needs a commit to start from, and ${origin} has none.`, hint)
  })
  const word = [...(name.match(/[\p{L}\p{N}_]+/gu)?.join('-') ?? 'session')].slice(0, 40).join('')
  // A branch's name cannot also be a folder of branches.
  const stem = `oneworks${branches.includes('refs/heads/oneworks') ? '-' : '/'}${word}`
  let branch = stem
  for (let n = 2; branches.includes(toBytes(`refs/heads/${branch}`).toLowerCase()); n++) branch = `${stem}-${n}`
  await git('worktree', 'add', '--no-checkout', '-b', branch, path, 'HEAD')
  return branch
}

async function copyFiles(tree: Tree, from: string, to: string): Promise<void> {
  const folders: [string, number][] = []
  for (const [path, { ignored }] of tree.entries()) {
    if (due()) await pause()
    const stats = ignored ? undefined : statOf(below(from, path))
    const [source, target] = [onDisk(below(from, path)), onDisk(below(to, path))]
    if (stats?.isDirectory()) {
      fs.mkdirSync(target)
      folders.push([below(to, path), stats.mode])
    } else if (stats?.isSymbolicLink()) fs.symlinkSync(fs.readlinkSync(source, 'buffer'), target)
    else if (stats && stats.size > SMALL_BYTES) await copyFile(source, target, fs.constants.COPYFILE_FICLONE)
    else if (stats) fs.copyFileSync(source, target)
  }
  for (const [folder, mode] of folders.reverse()) fs.chmodSync(onDisk(folder), mode)
}

/** With the origin's index, `git status` says the same in both. Its own repositories also hold what the base borrows. */
async function copyIndex(tree: Tree, worktree: Worktree, env: Env): Promise<void> {
  const from = tree.repositories.get(toBytes(worktree.origin))?.gitFolder
  const to = (
    await outputOf(userGit(worktree.origin, ['-C', worktree.path, 'rev-parse', '--absolute-git-dir'], env))
  ).slice(0, -1)
  for (const name of from ? namesIn(from) : []) {
    if (/^(index|sharedindex\.\w+)$/.test(name)) await copyFile(onDisk(`${from}/${name}`), onDisk(`${to}/${name}`))
  }
  makePrivateFolder(`${worktree.path}.base`)
  fs.writeFileSync(lendersFile(worktree), JSON.stringify(tree.objects))
}

function lendersFile({ path }: Worktree): string {
  return join(`${path}.base`, 'lenders.json')
}

/** One entry at a time, so that a large checkout does not fill the event loop, and read-only folders are no obstacle. */
async function deleteFolder(path: string): Promise<void> {
  const stats = statOf(path)
  if (due()) await pause()
  if (!stats?.isDirectory()) return stats && fs.unlinkSync(onDisk(path))
  if (~stats.mode & 0o700) fs.chmodSync(onDisk(path), 0o700)
  for (const name of namesIn(path)) await deleteFolder(below(path, name))
  fs.rmdirSync(onDisk(path))
}
