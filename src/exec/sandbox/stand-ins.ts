import { existsSync, lstatSync, mkdirSync, readdirSync, statSync, truncateSync, writeFileSync } from 'node:fs'
import { dirname, join, relative } from 'node:path'
import { attempt } from '../../platform/attempt.js'
import { digest } from '../../platform/digest.js'
import { OneworksError } from '../../protocol/errors.js'
import { isFolder, readText, within } from './disk.js'
import { listIndex, type Repository, withoutCredentials } from './repository.js'
import type { View } from './view.js'

const NOTICE = '# oneworks hides this file from commands. This is not its content.\n'
/** Git takes a hidden file's content from the index, so it never sees a change in it. */
const FILTER = { clean: 'git cat-file blob :0:%f', smudge: 'cat', required: 'true' }
const FILTER_SECTION = `\n[filter "oneworks-hidden"]\n${Object.entries(FILTER)
  .map(([name, value]) => `\t${name} = ${value}\n`)
  .join('')}`

const GIT_SETTINGS: [string, string][] = [
  ...Object.entries(FILTER).map(([name, value]): [string, string] => [`filter.oneworks-hidden.${name}`, value]),
  // `git gc` would write to the `info` folder, whose copy is read-only.
  ['repack.updateServerInfo', 'false'],
]

/** `files` maps a path to what is mounted over it. */
export type Substitution = { files: Map<string, string>; env: Record<string, string> }

/**
 * What git is shown in place of hidden files. It stops at a file that it cannot read, and would commit a missing one as
 * deleted. So a tracked file gets a stand-in of its size and mode, and the others are listed as ignored.
 */
export class StandIns {
  readonly #tracked = new Map<string, { key: string; paths: string[] }>()

  constructor(
    private readonly folder: string,
    private readonly env: Record<string, string>,
  ) {}

  async for(view: View, env: Record<string, string>): Promise<Substitution> {
    const files = new Map<string, string>()
    const ownerOf = (path: string): Repository | undefined =>
      view.repositories
        .filter(({ checkout }) => within(dirname(path), checkout))
        .sort((a, b) => b.checkout.length - a.checkout.length)[0]
    let filtered = false
    for (const repository of view.repositories) {
      const { checkout, common } = repository
      const hidden = view.hidden.filter((path) => ownerOf(path) === repository && !within(path, common))
      const info = join(common, 'info')
      if (hidden.length === 0) continue
      if (lstatSync(info, { throwIfNoEntry: false })?.isDirectory() === false) {
        const message = `${info} is not a plain folder, so the sandbox cannot keep hidden files out of a commit.`
        throw new OneworksError('sandbox_refused', message, 'Replace it with a folder.')
      }
      const tracked = await this.#trackedAmong(repository, hidden)
      for (const path of hidden) {
        const inside = tracked.filter((file) => within(file, path) && existsSync(file))
        if (inside.length) files.set(path, this.#blanks(path, inside))
      }
      filtered ||= tracked.length > 0
      const pattern = (path: string): string =>
        `/${relative(checkout, path)
          .replace(/[\\*?[]/g, '\\$&')
          .replace(/[\s"]/g, '?')}`
      const attributes = [
        // `git log -p` and `git grep` would print what was ever committed of it.
        ...hidden.map((path) => `${pattern(path)}${isFolder(path) ? '/**' : ''} -diff`),
        ...tracked.map((path) => `${pattern(path)} filter=oneworks-hidden -text -ident !working-tree-encoding`),
      ]
      files.set(info, this.#extended(files.get(info) ?? info, { exclude: hidden.map(pattern), attributes }))
    }
    for (const path of view.gitConfigs) {
      files.set(path, this.text(withoutCredentials(readText(path)) + (filtered ? FILTER_SECTION : '')))
    }
    return { files, env: files.size ? gitVariables(GIT_SETTINGS, Number(env.GIT_CONFIG_COUNT ?? 0)) : {} }
  }

  /** A file that holds this text. */
  text(contents: string): string {
    return this.#made(contents, (path) => writeFileSync(path, contents))
  }

  async #trackedAmong(repository: Repository, hidden: string[]): Promise<string[]> {
    const index = attempt(() => statSync(join(repository.gitDir, 'index')))
    if (!index) return []
    const key = [index.ino, index.ctimeMs, index.size, ...hidden].join('\0')
    const known = this.#tracked.get(repository.gitDir)
    if (known?.key === key) return known.paths
    // Where git cannot read the index, it cannot commit from it either.
    const listing = await listIndex(repository, ['--', ...hidden], this.env).catch(() => undefined)
    const paths = (listing ?? '').split('\0').flatMap((name) => (name ? [join(repository.checkout, name)] : []))
    if (listing !== undefined) this.#tracked.set(repository.gitDir, { key, paths })
    return paths
  }

  /** A file or a tree with the names, sizes and modes of `files`, and none of their content. */
  #blanks(root: string, files: string[]): string {
    const shapes = files.map((file) => {
      const { size, mode } = statSync(file)
      return { name: relative(root, file), size, mode, folder: isFolder(file) }
    })
    return this.#made(shapes, (path) => {
      for (const { name, size, mode, folder } of shapes) {
        const blank = join(path, name)
        mkdirSync(folder ? blank : dirname(blank), { recursive: true })
        if (folder) continue
        writeFileSync(blank, NOTICE.padEnd(Math.min(size, 1 << 16), '\n'), { mode: (mode & 0o777) | 0o600 })
        truncateSync(blank, size)
      }
    })
  }

  /** A copy of the plain files in a repository's `info` folder, with lines added. */
  #extended(info: string, additions: Record<string, string[]>): string {
    mkdirSync(info, { recursive: true })
    const present = readdirSync(info, { withFileTypes: true }).flatMap((entry) => (entry.isFile() ? [entry.name] : []))
    const texts = [...new Set([...present, ...Object.keys(additions)])].map((name) => ({
      name,
      text: [present.includes(name) ? readText(join(info, name)) : '', ...(additions[name] ?? []), ''].join('\n'),
    }))
    return this.#made(texts, (path) => {
      mkdirSync(path)
      for (const { name, text } of texts) writeFileSync(join(path, name), text)
    })
  }

  /** Named by content, since a running command may still have an older one mounted. */
  #made(content: unknown, make: (path: string) => void): string {
    const path = join(this.folder, digest(content, 20))
    if (!existsSync(path)) {
      mkdirSync(this.folder, { recursive: true })
      make(path)
    }
    return path
  }
}

/** Settings that hold for every repository, after the `first` that the environment already has. */
function gitVariables(settings: [name: string, value: string][], first: number): Record<string, string> {
  const variables = settings.flatMap(([name, value], index) => [
    [`GIT_CONFIG_KEY_${first + index}`, name],
    [`GIT_CONFIG_VALUE_${first + index}`, value],
  ])
  return { ...Object.fromEntries(variables), GIT_CONFIG_COUNT: String(first + settings.length) }
}
