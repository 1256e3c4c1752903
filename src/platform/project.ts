import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs'
import { basename, dirname, join, relative, resolve, sep } from 'node:path'
import { ifExists } from './files.js'

/** A config file whose extension has another case marks its project too, so that it is refused and not passed over. */
const EXTENSIONS = ['json', 'yaml', 'yml', 'JSON', 'YAML', 'YML', 'Json', 'Yaml', 'Yml']
const MARKERS = ['.git', '.oo', ...EXTENSIONS.map((extension) => `.oo.config.${extension}`)]

/** The folder's one true spelling, so that a symlinked path names the same project. It need not exist. */
export function realFolder(path: string): string {
  return ifExists(() => realpathSync.native(path)) ?? resolve(path)
}

export function nearestFolderWith(start: string, names: string[]): string | undefined {
  for (let folder = start; ; folder = dirname(folder)) {
    if (names.some((name) => existsSync(join(folder, name)))) return folder
    if (dirname(folder) === folder) return undefined
  }
}

/** The root of the project's files, in the checkout that `cwd` is in. */
export function projectRoot(cwd: string): string {
  const start = realFolder(cwd)
  const root = nearestFolderWith(start, MARKERS) ?? start
  const worktree = root === start ? undefined : worktreeAt(root)
  if (!worktree) return root
  // A marker that is not committed is in the main checkout alone.
  const twin = nearestFolderWith(join(worktree.main, relative(worktree.checkout, start)), MARKERS) ?? worktree.main
  const marked = join(worktree.checkout, relative(worktree.main, twin))
  return marked.startsWith(root + sep) ? marked : root
}

/**
 * What personal config, trust and the session list belong to: the same for every `git worktree` of a repository. It is
 * the project root as the main checkout has it, and so `projectRoot` everywhere but in a linked worktree.
 */
export function repositoryRoot(cwd: string): string {
  const project = projectRoot(cwd)
  const worktree = worktreeAt(project)
  return worktree ? join(worktree.main, relative(worktree.checkout, project)) : project
}

/** The linked worktree that a real folder is in, and its repository's main checkout. */
export function worktreeAt(folder: string): { checkout: string; main: string } | undefined {
  const checkout = nearestFolderWith(folder, ['.git'])
  const main = checkout && mainCheckoutOf(checkout)
  return main ? { checkout, main } : undefined
}

/** Any folder can claim to be a worktree, so the repository must name it in return. A bare one stands for itself. */
function mainCheckoutOf(checkout: string): string | undefined {
  const pointer = (file: string): string | undefined => {
    const stats = ifExists(() => statSync(file))
    if (!stats?.isFile() || stats.size > 5000) return undefined
    return realFolder(resolve(dirname(file), readFileSync(file, 'utf8').replace(/^gitdir: |\r?\n$/g, '')))
  }
  const gitFolder = pointer(join(checkout, '.git'))
  if (!gitFolder || pointer(join(gitFolder, 'gitdir')) !== join(checkout, '.git')) return undefined
  const common = pointer(join(gitFolder, 'commondir'))
  if (common !== dirname(dirname(gitFolder))) return undefined
  return basename(common) === '.git' ? dirname(common) : common
}
