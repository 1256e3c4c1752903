import * as fs from 'node:fs'
import { copyFile } from 'node:fs/promises'
import { basename, dirname, join, relative } from 'node:path'
import { makePrivateFolder } from '../platform/files.js'
import { nearestFolderWith, realFolder } from '../platform/project.js'
import type { Env } from '../protocol/api.js'
import { OneworksError } from '../protocol/errors.js'
import { Allowance, Contents } from './contents.js'
import { below, namesIn, onDisk, statOf, toBytes } from './file-names.js'
import { outputOf, userGit } from './git.js'
import { Listing } from './listing.js'
import { due, inQueue, pause } from './pace.js'
import { Tree } from './tree.js'
import { isKept } from './version.js'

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
    const skipped = await copyFiles(tree, toBytes(origin), toBytes(path))
    await copyIndex(tree, worktree, env)
    await base.write(tree)
    await base.amend(skipped.map((path) => ({ path, before: null, after: null })))
    const cwd = join(path, relative(origin, realFolder(options.cwd)))
    fs.mkdirSync(cwd, { recursive: true })
    return { ...worktree, cwd }
  } catch (error) {
    await removeWorktree(worktree, env)
    throw error
  }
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
export function stateOf({ path, origin }: Worktree, env: Env): { contents: Contents; base: Listing } {
  return {
    contents: new Contents(`${path}.base`, env, origin),
    base: new Listing(join(`${path}.base`, 'listing.jsonl')),
  }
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

/** Returns the paths that could not be read, or have gone meanwhile. They must not pass for deleted later. */
async function copyFiles(tree: Tree, from: string, to: string): Promise<string[]> {
  const skipped: string[] = []
  const folders: [string, number][] = []
  for (const [path, entry] of tree.entries()) {
    if (due()) await pause()
    if (entry.ignored) continue
    const stats = isKept(entry) ? statOf(below(from, path)) : undefined
    const [source, target] = [onDisk(below(from, path)), onDisk(below(to, path))]
    if (!stats) skipped.push(path)
    else if (stats.isDirectory()) {
      fs.mkdirSync(target)
      folders.push([below(to, path), stats.mode])
    } else if (stats.isSymbolicLink()) fs.symlinkSync(fs.readlinkSync(source, 'buffer'), target)
    else if (stats.size > SMALL_BYTES) await copyFile(source, target, fs.constants.COPYFILE_FICLONE)
    else fs.copyFileSync(source, target)
  }
  for (const [folder, mode] of folders.reverse()) fs.chmodSync(onDisk(folder), mode)
  return skipped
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

export function lendersFile({ path }: Worktree): string {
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
