import { execFile } from 'node:child_process'
import { readdirSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'
import { attempt } from '../platform/attempt.js'
import { nearestFolderWith, repositoryRoot } from '../platform/project.js'
import { below, inFolder, smallText, stampOf, statOf } from './disk.js'
import { memo } from './memo.js'
import type { Places } from './places.js'

export type Repository = {
  checkout: string
  /** The main checkout, whose config also holds in a linked worktree. */
  main: string
  /** The checkout's own git folder, and the one that all worktrees share. Empty when `.git` points to a stranger. */
  gitFolders: string[]
  /** Files that git obeys or runs, wherever its settings put them. */
  controls: string[]
}

const GIT_TIMEOUT_MS = 10_000
const PATH_SETTINGS = '^(core\\.(hookspath|fsmonitor|worktree)|include(if\\..*)?\\.path)$'

type Known = { watched: string[]; stamp: string; repository: Repository }
const slotOf = memo((): { known?: Known } => ({}))

/** The repository that the workspace is in. Git is asked again only when one of its settings files has changed. */
export async function repositoryOf(places: Places): Promise<Repository | undefined> {
  const checkout = nearestFolderWith(places.cwd, ['.git'])
  if (!checkout) return undefined
  const slot = slotOf(`${checkout}\0${places.home}`)
  if (!slot.known || slot.known.stamp !== stampOf(slot.known.watched)) slot.known = await inspect(checkout, places)
  return slot.known.repository
}

async function inspect(checkout: string, places: Places): Promise<Known> {
  const pointer = smallText(join(checkout, '.git'))?.replace(/^gitdir: |\r?\n$/g, '')
  const own = places.real(resolve(checkout, pointer ?? '.git'))
  const common = places.real(resolve(own, smallText(join(own, 'commondir'))?.trim() ?? '.'))
  const watched = [
    ...(pointer ? [join(checkout, '.git')] : []),
    ...inFolder(common, ['config', 'hooks']),
    join(own, 'config.worktree'),
    ...inFolder(places.home, ['.gitconfig', '.config/git/config']),
  ]
  const before = stampOf(watched)
  const listing = await git(['config', '--null', '--show-origin', '--get-regexp', PATH_SETTINGS], checkout, places)

  const included: string[] = []
  const controls: string[] = []
  const hookFolders = [join(common, 'hooks')]
  const main = repositoryRoot(checkout)
  // Any folder can point at a repository, so the repository must name it in return.
  let named = pointer === undefined || main !== checkout
  for (const [, origin = '', key = '', value = ''] of (listing ?? '').matchAll(
    /file:([^\0]*)\0([^\n\0]*)\n([^\0]+)\0/g,
  )) {
    const from = (folder: string): string =>
      resolve(
        folder,
        value.replace(/^~(?=\/)/, () => places.home),
      )
    if (key === 'core.worktree') named ||= places.real(from(own)) === checkout
    else if (key === 'core.hookspath') hookFolders.push(from(checkout))
    else if (key !== 'core.fsmonitor') included.push(from(dirname(resolve(checkout, origin))))
    else if (value.includes('/')) controls.push(from(checkout))
  }
  for (const folder of hookFolders) {
    const names = (attempt(() => readdirSync(folder)) ?? []).filter((name) => !name.endsWith('.sample'))
    // A hook is often a link to a script in the project.
    controls.push(...inFolder(folder, names))
    // Husky's folder `_` holds stubs that run the scripts beside it.
    if (below(folder, checkout) === undefined) controls.push(basename(folder) === '_' ? dirname(folder) : folder)
    else controls.push(...inFolder(folder, ['pre-commit', 'commit-msg', 'post-commit', 'post-checkout', 'pre-push']))
  }
  const more = [...included, ...hookFolders.slice(1)]
  return {
    watched: [...watched, ...more],
    stamp: more.length ? `${before},${stampOf(more)}` : before,
    repository: {
      checkout,
      main,
      gitFolders: named && statOf(own)?.isDirectory() ? [...new Set([common, own])] : [],
      controls: [...new Set([...controls, ...included].map(places.real))].filter((path) => path !== '/dev/null'),
    },
  }
}

/** What a git command prints, or undefined when it fails. It runs nothing that the repository's settings name. */
export function git(args: string[], cwd: string, places: Places): Promise<string | undefined> {
  const env = { PATH: process.env.PATH, HOME: places.home, GIT_OPTIONAL_LOCKS: '0' }
  const settings = ['-c', 'safe.directory=*', '-c', 'core.fsmonitor=']
  return new Promise((done) => {
    const options = { cwd, env, timeout: GIT_TIMEOUT_MS, maxBuffer: 16 * 1024 * 1024 }
    execFile('git', [...settings, ...args], options, (error, output) => done(error ? undefined : output))
  })
}
