import { existsSync, readdirSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'
import type { Protection, Rights } from '../../permissions/rights.js'
import { attempt } from '../../platform/attempt.js'
import { OneworksError } from '../../protocol/errors.js'
import { ancestors, isFolder, outermost, realPath, within, withinAny } from './disk.js'
import { installedFor } from './installed.js'
import type { SandboxOptions } from './program.js'
import { controlsOf, type Repository, repositoryAround, repositoryAt } from './repository.js'
import type { Finding } from './scan.js'

/** Each is a mount, and bubblewrap takes 9,000 arguments. */
const MOST_PROTECTED = 1500

/** The files as one command sees them. Paths are real and exist. Of two that cover a file, the deeper one holds. */
export type View = {
  /** `['/']` for an open command. */
  readable: string[]
  /** The workspace with its git folders: what a command that may write can change. */
  working: string[]
  caches: string[]
  /** Those of the above that stay in sight inside a hidden folder, as a worktree does inside our own. */
  opened: string[]
  hidden: string[]
  readOnly: string[]
  /** Git configs that are shown without their credentials. */
  gitConfigs: string[]
  /** Sockets and named pipes in the workspace. */
  endpoints: string[]
  /** Links on the way to a toolchain, by their own path. */
  links: Map<string, string>
  repositories: Repository[]
}

type Places = Pick<SandboxOptions, 'userHome' | 'layout'>

/** A confined command's folders are searched in any case, for sockets and repositories. */
export function rootsToScan({ guard, folders, reach }: Rights): string[] {
  const more =
    reach === 'open' ? [] : folders.filter((path) => !withinAny(path, guard.roots) && !path.includes('/.git'))
  return [...new Set([...guard.roots, ...more])]
}

export function repositoriesOf(rights: Rights, findings: Finding[], userHome: string): Repository[] {
  const found = [
    ...rights.folders.map((folder) => repositoryAround(folder, userHome)),
    ...findings.map(({ path, kind }) => (kind === 'git' ? repositoryAt(dirname(path)) : undefined)),
  ]
  return [...new Map(found.flatMap((entry) => (entry ? [[entry.checkout, entry] as const] : []))).values()]
}

export function viewOf(rights: Rights, findings: Finding[], env: Record<string, string>, places: Places): View {
  const { layout, userHome } = places
  const confined = rights.reach === 'confined'
  const repositories = repositoriesOf(rights, findings, userHome)
  const protections = protectionsOf(rights, findings, repositories)
  const pathsWith = (wanted: Protection): string[] =>
    existing(protections.flatMap(({ path, protection }) => (protection === wanted ? [path] : [])))
  const [guarded, frozen] = [pathsWith('hidden'), pathsWith('read-only')]
  // A copy of one that is a link would show whatever the link leads to.
  const configs = repositories
    .flatMap(controlsOf)
    .filter((path) => /\/config(\.worktree)?$/.test(path) && existing([path])[0] === path)
  const gitConfigs = configs.filter((path) => confined || guarded.includes(path))
  const ourHome = confined ? existing([layout.home]) : []
  const closed = [...guarded, ...ourHome]

  // A linked worktree's own git folder lies among those of the others, which are read-only.
  const gitDirs = rights.folders.flatMap((folder) => repositoryAround(folder, userHome)?.gitDir ?? [])
  const folders = existing([...rights.folders, ...gitDirs.filter((path) => withinAny(path, rights.folders))])
    // With the rest of the home out of sight, git would take it for deleted.
    .filter((path) => !guarded.includes(path) && !(basename(path) === '.git' && within(userHome, dirname(path))))
  const working = folders.filter(
    (path) => !withinAny(dirname(path), folders) || isUnder(dirname(path), [...closed, ...frozen], folders),
  )
  const named = existing([...rights.readable, env.GIT_CONFIG_GLOBAL ?? '', env.NPM_CONFIG_USERCONFIG ?? '']).filter(
    (path) => !guarded.includes(path) && (!withinAny(path, working) || isUnder(path, closed, working)),
  )
  const opened = [...working, ...named]

  const installed = confined ? installedFor(env, userHome) : { readable: ['/'], caches: [], secrets: [] }
  const links = new Map<string, string>()
  const admit = (spelled: string): string[] => {
    // A command could make a folder of the workspace lead anywhere.
    const [path] = withinAny(resolve(spelled), working) ? [] : existing([spelled])
    if (!path || within(userHome, path) || /^(\/private)?\/(tmp|var|run)$/.test(path)) return []
    if (path !== resolve(spelled)) links.set(resolve(spelled), path)
    return withinAny(path, [...closed, ...opened]) ? [] : [path]
  }
  const caches = outermost(installed.caches.flatMap(admit))
  const readable = [...(confined ? outermost([...new Set(installed.readable)].flatMap(admit)) : ['/']), ...named]

  const granted = [...readable, ...working, ...caches]
  const unseen = [...closed, ...existing(installed.secrets)].filter((path) => !gitConfigs.includes(path))
  const hidden = keepEffective(
    unseen.filter((path) => withinAny(path, granted)),
    opened,
  )
  const shown = (path: string): boolean => withinAny(path, granted) && !isUnder(path, hidden, opened)
  const changeable = (path: string): boolean => !confined || withinAny(path, [...working, ...caches])
  const readOnly = keepEffective(
    frozen.filter((path) => changeable(path) && shown(path)),
    working,
  )
  if (hidden.length + readOnly.length > MOST_PROTECTED) {
    throw new OneworksError(
      'limit_exceeded',
      `The sandbox would have to protect ${hidden.length + readOnly.length} separate files, and its limit is ${MOST_PROTECTED}.`,
      'Name their folder in a deny rule, as in Read(fixtures/**), or set sandbox.enabled to false.',
    )
  }
  return {
    readable,
    working,
    caches,
    opened,
    hidden,
    readOnly,
    gitConfigs: gitConfigs.filter(shown),
    endpoints: findings.flatMap(({ path, kind }) => (confined && kind === 'endpoint' && shown(path) ? [path] : [])),
    links,
    repositories: repositories.filter(({ common }) => shown(common)),
  }
}

/** All that has a mount or a rule of its own to keep a command from it. */
export function protectedPaths(view: View): string[] {
  return [...view.hidden, ...view.readOnly, ...view.gitConfigs]
}

function existing(paths: string[]): string[] {
  return [...new Set(paths.flatMap((path) => (existsSync(path) && realPath(path)) || []))]
}

/** All that the guard and the repositories ask for, whether or not it exists. */
export function protectionsOf(
  { guard, reach }: Rights,
  findings: Finding[],
  repositories: Repository[],
): { path: string; protection: Protection }[] {
  const inGit = repositories.flatMap(({ common }) =>
    (attempt(() => readdirSync(common, { withFileTypes: true })) ?? []).map((entry) => {
      const path = join(common, entry.name)
      return { path, kind: withinAny(path, guard.roots) ? guard.protectionOf(path, entry.isDirectory()) : undefined }
    }),
  )
  const roots = guard.roots.map((path) => ({ path, kind: guard.protectionOf(path, isFolder(path)) }))
  const controls = reach === 'confined' ? repositories.flatMap(controlsOf) : []
  return [
    ...guard.fixed,
    ...controls.map((path) => ({ path, protection: 'read-only' as const })),
    ...[...findings, ...inGit, ...roots].flatMap(({ path, kind }) =>
      kind === 'hidden' || kind === 'read-only' ? [{ path, protection: kind }] : [],
    ),
  ]
}

/** Drops the paths that a folder above them already covers. */
function keepEffective(paths: string[], opened: string[]): string[] {
  const all = [...new Set(paths)]
  return all.filter((path) => path === '/' || !isUnder(dirname(path), all, opened))
}

/** Whether one of `covers` holds for `path`, with no folder opened again in between. */
export function isUnder(path: string, covers: string[], opened: string[]): boolean {
  const nearest = [path, ...ancestors(path)].find((folder) => covers.includes(folder) || opened.includes(folder))
  return nearest !== undefined && covers.includes(nearest)
}
