import { execFile } from 'node:child_process'
import { existsSync, readdirSync, statSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { promisify } from 'node:util'
import { attempt } from '../../platform/attempt.js'
import { holdsCredential } from '../../platform/secrets.js'
import { ancestors, readText, realPath, within } from './disk.js'

/** `common` holds the config, the hooks and the objects. It differs from `gitDir` in a linked worktree. */
export type Repository = { checkout: string; gitDir: string; common: string }

/** What `git init` and `git clone` write, and an identity. None of it names a program. */
const INERT_SETTING =
  /^\s*($|[#;]|\[(core|user|extensions|(remote|branch) "[^"\]]*")\]\s*$|(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks|objectformat|name|email|fetch|remote|merge)\s*=[^\\]*$|url\s*=\s*(https:\/\/|\/|git@)[^\\]*$)/i

/** The repository whose `.git` is in `checkout`. A `.git` file counts only if the folder that it names points back. */
export function repositoryAt(checkout: string): Repository | undefined {
  const entry = join(checkout, '.git')
  const stats = attempt(() => statSync(entry, { throwIfNoEntry: false }))
  if (stats?.isDirectory()) {
    const gitDir = realPath(entry) ?? entry
    return existsSync(join(gitDir, 'HEAD')) ? { checkout, gitDir, common: gitDir } : undefined
  }
  const named = stats?.isFile() && /^gitdir: (.+?)\s*$/.exec(readText(entry))?.[1]
  const gitDir = named && realPath(resolve(checkout, named))
  if (!gitDir) return undefined
  const follow = (path: string | undefined): string | undefined => path && realPath(resolve(gitDir, path.trim()))
  if (follow(readText(join(gitDir, 'gitdir'))) === entry) {
    const common = follow(readText(join(gitDir, 'commondir')))
    return common === dirname(dirname(gitDir)) ? { checkout, gitDir, common } : undefined
  }
  const worktree = /^\s*worktree\s*=(.+)$/m.exec(readText(join(gitDir, 'config')))?.[1]
  return follow(worktree) === checkout ? { checkout, gitDir, common: gitDir } : undefined
}

/** The repository that a folder belongs to. One that holds the whole home is not opened for a folder in it. */
export function repositoryAround(folder: string, userHome: string): Repository | undefined {
  for (const checkout of [folder, ...ancestors(folder).filter((path) => !within(userHome, path))]) {
    const found = repositoryAt(checkout)
    if (found) return found
  }
  return undefined
}

/** The files of a repository that decide what git runs, or where it looks for such files. They need not exist. */
export function controlsOf({ checkout, gitDir, common }: Repository): string[] {
  const own = gitDir === common ? [] : ['commondir', 'gitdir', 'config.worktree'].map((name) => join(gitDir, name))
  const shared = [common, ...submoduleFolders(join(common, 'modules'))].flatMap((folder) =>
    ['config', 'config.worktree', 'commondir', 'hooks', 'worktrees'].map((name) => join(folder, name)),
  )
  return [...(gitDir === join(checkout, '.git') ? [] : [join(checkout, '.git')]), ...own, ...shared]
}

function submoduleFolders(folder: string): string[] {
  if (!existsSync(folder)) return []
  return (attempt(() => readdirSync(folder, { withFileTypes: true })) ?? []).flatMap((entry) => {
    const path = join(folder, entry.name)
    if (!entry.isDirectory()) return []
    return existsSync(join(path, 'HEAD')) ? [path, ...submoduleFolders(join(path, 'modules'))] : submoduleFolders(path)
  })
}

/** Whether a config or a hooks folder is as git itself makes them for a new repository. */
export function isInert(path: string): boolean {
  if (path.endsWith('/hooks'))
    return attempt(() => readdirSync(path).every((name) => name.endsWith('.sample'))) ?? false
  return (
    path.endsWith('/config') &&
    readText(path)
      .split('\n')
      .every((line) => INERT_SETTING.test(line))
  )
}

/** A git config with the same meaning for local work, and no token. */
export function withoutCredentials(config: string): string {
  return config
    .replace(/(https?:\/\/)[^/\s"]*@/gi, '$1')
    .replace(/(:\/\/[^/\s":@]*):[^/\s"]*@/g, '$1@')
    .replace(/^[ \t]*([\w-]+)[ \t]*=[ \t]*((?:.*\\\r?\n)*.*)$/gm, (line, name: string, value: string) =>
      /extraheader|helper|token|pass(word)?$|secret|apikey/i.test(name) || holdsCredential('', value.trim())
        ? ''
        : line,
    )
}

/** Runs `git ls-files` on an index. The one setting with which it would start a program is turned off. */
export async function listIndex(
  { checkout, gitDir }: Repository,
  args: string[],
  env: Record<string, string>,
): Promise<string> {
  const command = ['-c', 'core.fsmonitor=false', '--literal-pathspecs', '--git-dir', gitDir, 'ls-files', '-z', ...args]
  return (await promisify(execFile)('git', command, { cwd: checkout, env, maxBuffer: 1 << 29 })).stdout
}
