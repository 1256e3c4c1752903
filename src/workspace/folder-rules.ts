import { dirname, relative } from 'node:path'
import { userHome } from '../platform/paths.js'
import { nearestFolderWith, realFolder } from '../platform/project.js'
import type { Env } from '../protocol/api.js'
import { readSettings, toBytes } from './file-names.js'
import { withoutProgramsIn } from './git.js'
import { PathPatterns } from './path-patterns.js'
import { Repository } from './repository.js'

/** Where no repository says what to ignore, these are left out: they are large, and can be made again. */
const IGNORED_OUTSIDE_GIT = 'node_modules/\n.venv/\n__pycache__/'
/** Other programs keep their caches and keys there, and change them at any time. */
const IGNORED_IN_HOME = '/.*/\n/Library/\n/AppData/'
const FILTERED = /\s(filter|working-tree-encoding)=/

/** What git would make of the entries of one folder. Paths are absolute. */
export class FolderRules {
  private constructor(
    private readonly env: Env,
    readonly repository: Repository | undefined,
    /** Strongest first. */
    private readonly ignored: PathPatterns[],
    private readonly filtered: PathPatterns[],
    /** An ignored folder is entered only for the tracked files in it. */
    private readonly inIgnoredFolder = false,
  ) {}

  /** The rules with which to `enter` the root. A repository above it counts, unless it ignores the root. */
  static async above(root: string, env: Env): Promise<FolderRules> {
    const isHome = root === realFolder(userHome(env))
    const defaults = new PathPatterns(toBytes(root), `${IGNORED_OUTSIDE_GIT}\n${isHome ? IGNORED_IN_HOME : ''}`)
    const outside = new FolderRules(withoutProgramsIn(root, env), undefined, [defaults], [])
    const top = nearestFolderWith(root, ['.git'])
    if (!top || top === root) return outside
    let rules = outside
    let folder = toBytes(top)
    for (const name of toBytes(relative(top, root)).split('/')) {
      rules = await rules.enter(folder, ['.git', '.gitignore', '.gitattributes'])
      folder = `${folder}/${name}`
      if (rules.ignores(folder, true)) return outside
    }
    return rules
  }

  /** The rules inside a folder that holds these names. */
  async enter(folder: string, names: string[], known?: Repository): Promise<FolderRules> {
    const repository = names.includes('.git') ? (known ?? (await Repository.at(folder, this.env))) : undefined
    const ignored = repository ? repository.excludeFiles.map((file) => ignoredBy(folder, file)).reverse() : this.ignored
    const filtered = repository ? repository.attributeFiles.map((file) => filteredBy(folder, file)) : this.filtered
    return new FolderRules(
      this.env,
      repository ?? this.repository,
      names.includes('.gitignore') ? [ignoredBy(folder, `${folder}/.gitignore`), ...ignored] : ignored,
      names.includes('.gitattributes') ? [filteredBy(folder, `${folder}/.gitattributes`), ...filtered] : filtered,
      !repository && dirname(folder) !== folder && this.#matches(folder, true),
    )
  }

  ignores(path: string, isFolder: boolean): boolean {
    return !this.repository?.tracks(path, isFolder) && this.#matches(path, isFolder)
  }

  /** Whether git may store other bytes for this file than it holds, even at the same size. */
  mayBeFiltered(path: string): boolean {
    return this.filtered.some((patterns) => patterns.verdict(path, false))
  }

  #matches(path: string, isFolder: boolean): boolean {
    if (this.inIgnoredFolder) return true
    for (const patterns of this.ignored) {
      const verdict = patterns.verdict(path, isFolder)
      if (verdict !== undefined) return verdict
    }
    return false
  }
}

function ignoredBy(folder: string, file: string): PathPatterns {
  return new PathPatterns(folder, readSettings(file))
}

/** A macro or a quoted pattern is taken to match everything. */
function filteredBy(folder: string, file: string): PathPatterns {
  const lines = readSettings(file).split('\n')
  const patterns = lines.filter((line) => FILTERED.test(line)).map((line) => line.trim().split(/[ \t]/)[0] ?? '')
  return new PathPatterns(folder, patterns.map((pattern) => (/^(\[attr\]|")/.test(pattern) ? '*' : pattern)).join('\n'))
}
