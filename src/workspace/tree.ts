import type { Stats } from 'node:fs'
import { readdir } from 'node:fs/promises'
import { layoutOf, oneworksHome } from '../platform/paths.js'
import { realFolder } from '../platform/project.js'
import { OneworksError } from '../protocol/errors.js'
import type { Allowance, Contents } from './contents.js'
import { below, namesIn, onDisk, readSettings, statOf, toBytes } from './file-names.js'
import { FolderRules } from './folder-rules.js'
import { outputOf } from './git.js'
import { writeStampIndex } from './git-index.js'
import { due, pause } from './pace.js'
import type { Repository } from './repository.js'
import { ageOf, type Entry, type Folder, hasStamp, type Sighting, sighting } from './tree-entry.js'
import { same, unkept } from './version.js'

const MAX_ENTRIES = 500_000
/** Such a folder takes too long to list in one go. */
const LARGE_FOLDER_BYTES = 128 * 1024
/** From this many files on, starting git to compare their stamps is quicker than doing it here. */
const WORTH_GIT = 1000
const LARGE = 2500
/** Checkouts up to these sizes are copied. A nested one is more likely to be deleted along with its objects. */
const COPIED = { files: 300, bytes: 2 * 1024 * 1024 }
const COPIED_IF_NESTED = { files: 5000, bytes: 32 * 1024 * 1024 }

type Look = { allowance: Allowance; found: Sighting[] | undefined }

/** The state of every path under a root that is not ignored, and a quick way to learn what has changed since. */
export class Tree {
  /** The ignore rules have changed. An entry keeps the verdict that it first got, so only a new tree follows them. */
  outdated = false
  /** Ends a look that is under way, after which the tree is of no use. */
  abandoned = false
  readonly repositories = new Map<string, Repository>()
  readonly ignoredFolders = new Set<string>()
  readonly #root: string
  readonly #ours: Set<string>
  readonly #excludes = new Map<string, string>()
  #top: Entry | undefined
  #above: FolderRules | undefined
  #size = 0
  #withGit = false
  #oldStamps = 0

  constructor(
    private readonly root: string,
    private contents: Contents,
    /** Where `speedUp` writes. */
    private stampFile = '',
  ) {
    this.#root = toBytes(root)
    const ours = [contents.folder, layoutOf(oneworksHome(contents.env)).root]
    this.#ours = new Set(ours.map((folder) => toBytes(realFolder(folder))))
  }

  /** The commit that each repository is at, by its top folder. */
  heads(): Map<string, string> {
    return new Map([...this.repositories].map(([top, repository]) => [top, repository.head()]))
  }

  /** The folders in which git keeps the blobs that this tree borrows. */
  get objects(): string[] {
    return [...new Set([...this.repositories.values()].map((repository) => repository.objects))]
  }

  /** Whether a look takes long enough for a person to notice. */
  get isLarge(): boolean {
    return this.#size >= LARGE
  }

  /** Makes it another session's, which gets the stored contents that it refers to, and no others. */
  async moveTo(contents: Contents, stampFile: string): Promise<void> {
    const stored = await this.contents.storedIds()
    const folders = this.#top?.folder && stored.size ? [this.#top.folder] : []
    for (const { entries } of folders) {
      for (const { id, folder } of entries.values()) {
        if (folder) folders.push(folder)
        else if (stored.delete(id)) contents.link(this.contents, id)
        if (due()) await pause()
      }
    }
    this.#ours.add(toBytes(realFolder(contents.folder)))
    this.contents = contents
    this.stampFile = stampFile
  }

  /** What changed since the last look. The first finds nothing. */
  async look(allowance: Allowance): Promise<Sighting[]> {
    const look: Look = { allowance, found: this.#top && [] }
    const suspects = this.#withGit ? this.#askGit() : []
    this.#above ??= await FolderRules.above(this.root, this.contents.env)
    this.#oldStamps = 0
    this.#top = await this.#check('', this.#top, this.#above, look)
    await this.#checkSuspects(await suspects, look)
    for (const [file, text] of this.#excludes) this.outdated ||= readSettings(file) !== text
    return look.found ?? []
  }

  /** Hands the files that have not changed lately to git, which compares their stamps on all cores. */
  async speedUp(): Promise<void> {
    const owner = this.#oldStamps >= WORTH_GIT && statOf(this.#root)
    if (!owner) return
    const files: [string, Entry][] = []
    for (const file of this.entries()) {
      if (!file[1].folder && !file[1].ignored && (file[1].age === 'old' || file[1].age === 'with git')) files.push(file)
      if (due()) await pause()
    }
    await writeStampIndex(this.stampFile, files, owner)
    for (const [, entry] of files) entry.age = 'with git'
    this.#withGit = true
    this.#oldStamps = 0
  }

  /** Every path, in git's order. */
  *entries(path = '', folder = this.#top?.folder): Generator<[string, Entry]> {
    const keys = [...(folder?.entries ?? [])].map(([name, entry]) => (entry.folder ? `${name}/` : name))
    for (const key of keys.sort()) {
      const name = key.endsWith('/') ? key.slice(0, -1) : key
      const entry = folder?.entries.get(name)
      if (entry) yield [below(path, name), entry]
      if (entry?.folder) yield* this.entries(below(path, name), entry.folder)
    }
  }

  /** Undefined if git cannot tell, which makes every file a suspect. */
  async #askGit(): Promise<string[] | undefined> {
    const variables = { GIT_WORK_TREE: this.root, GIT_INDEX_FILE: this.stampFile }
    try {
      if (!statOf(toBytes(this.stampFile))) return undefined
      const output = await outputOf(this.contents.git(['diff-files', '--name-only', '-z'], variables))
      return output.split('\0').slice(0, -1)
    } catch {
      return undefined
    }
  }

  async #checkSuspects(suspects: string[] | undefined, look: Look): Promise<void> {
    for (const path of suspects ?? [...this.entries()].map(([path]) => path)) {
      const names = path.split('/')
      const name = names.pop() ?? ''
      const folder = names.reduce((parent, next) => parent?.entries.get(next)?.folder, this.#top?.folder)
      const entry = folder?.entries.get(name)
      if (!folder || entry?.age !== 'with git') continue
      entry.age = 'old'
      await this.#checkIn(folder, name, path, look)
    }
  }

  async #checkIn(folder: Folder, name: string, path: string, look: Look): Promise<void> {
    if (due()) await pause()
    if (this.abandoned) throw new OneworksError('usage', 'The look at the files was abandoned.')
    const old = folder.entries.get(name)
    const entry = await this.#check(path, old, folder.rules, look)
    if (!entry) folder.entries.delete(name)
    else if (entry !== old) folder.entries.set(name, entry)
  }

  async #check(path: string, old: Entry | undefined, rules: FolderRules, look: Look): Promise<Entry | undefined> {
    const absolute = below(this.#root, path)
    const now = Date.now()
    let stats: Stats | undefined
    try {
      stats = statOf(absolute)
    } catch {
      return old
    }
    if (old && stats && old.age !== 'fresh' && hasStamp(old, stats)) {
      old.age = ageOf(stats, now)
      if (old.folder) await this.#visit(path, old.folder, [], look)
      else if (old.age === 'old' && !old.ignored) this.#oldStamps++
      return old
    }
    if (old?.folder && !stats?.isDirectory()) await this.#forget(this.entries(path, old.folder), look)
    if (stats?.isDirectory() && this.#ours.has(absolute)) return undefined
    const entry = stats && (await this.#read(path, stats, old, rules, look, now))
    this.#size += Number(Boolean(entry)) - Number(Boolean(old))
    if (this.#size > MAX_ENTRIES) {
      throw new OneworksError('limit_exceeded', `The project has more than ${MAX_ENTRIES} files that are not ignored.`)
    }
    if (entry?.ignored && stats?.isDirectory()) this.ignoredFolders.add(path)
    else if (old?.ignored) this.ignoredFolders.delete(path)
    if (path && !same(old ?? null, entry ?? null)) look.found?.push(sighting(path, old, entry))
    return entry
  }

  async #read(
    path: string,
    stats: Stats,
    old: Entry | undefined,
    rules: FolderRules,
    look: Look,
    now: number,
  ): Promise<Entry> {
    const absolute = below(this.#root, path)
    const isFolder = stats.isDirectory()
    const isSpecial = !isFolder && !stats.isFile() && !stats.isSymbolicLink()
    let ignored = old ? old.ignored : Boolean(path) && (isSpecial || rules.ignores(absolute, isFolder))
    let folder: Folder | undefined
    if (isFolder && !ignored) {
      folder = await this.#list(path, stats, old?.folder, rules, look)
      // What a closed folder holds is unknown, and must not pass for new when it is opened.
      ignored = !folder
    }
    const lent = ignored || isFolder ? undefined : rules.repository?.blobFor(absolute, stats)
    let id = ignored ? unkept(stats).id : lent?.certain && !rules.mayBeFiltered(absolute) ? lent.id : undefined
    id ??= (await this.contents.keep(absolute, stats, look.allowance, lent?.id)).id
    const { mode, ctimeMs, ino, size } = stats
    const age = ageOf(stats, now)
    if (age === 'old' && !ignored && !isFolder) this.#oldStamps++
    return { mode, id, ctimeMs, mtime: Math.floor(stats.mtimeMs / 1000), ino, size, age, ignored, folder }
  }

  async #list(
    path: string,
    stats: Stats,
    old: Folder | undefined,
    above: FolderRules,
    look: Look,
  ): Promise<Folder | undefined> {
    const absolute = below(this.#root, path)
    let names: string[]
    try {
      names = stats.size > LARGE_FOLDER_BYTES ? await readdir(onDisk(absolute), 'latin1') : namesIn(absolute)
    } catch {
      return old
    }
    const rules = await above.enter(absolute, names, this.repositories.get(absolute))
    const { repository } = rules
    if (!names.includes('.git') && this.repositories.delete(absolute)) this.outdated = true
    if (repository && !this.repositories.has(repository.top)) {
      this.repositories.set(repository.top, repository)
      this.outdated ||= Boolean(old)
      for (const file of repository.excludeFiles) this.#excludes.set(file, readSettings(file))
      const holdsObjects = path && repository.commonFolder.startsWith(`${absolute}/`)
      await repository.lendTo(this.contents, holdsObjects ? COPIED_IF_NESTED : COPIED)
    }
    const ignoreText = names.includes('.gitignore') ? readSettings(`${absolute}/.gitignore`) : ''
    const folder = old ?? { entries: new Map(), rules, ignoreText }
    this.outdated ||= folder.ignoreText !== ignoreText
    folder.rules = rules
    if (old) await this.#dropUnlisted(path, old, new Set(names), look)
    await this.#visit(path, folder, names, look)
    return folder
  }

  /** Checks what is known to be in a folder, and then whichever of `names` are new. */
  async #visit(path: string, folder: Folder, names: string[], look: Look): Promise<void> {
    const ignoreFile = folder.entries.get('.gitignore')
    if (ignoreFile && readSettings(below(this.#root, below(path, '.gitignore'))) !== folder.ignoreText) {
      this.outdated = true
    }
    for (const [name, entry] of folder.entries) {
      if (entry.age !== 'with git') await this.#checkIn(folder, name, below(path, name), look)
    }
    for (const name of names) {
      if (name !== '.git' && !folder.entries.has(name)) await this.#checkIn(folder, name, below(path, name), look)
      else if (due()) await pause()
    }
  }

  /** Where case does not count, `lstat` still finds a file by the spelling that it had. */
  async #dropUnlisted(path: string, folder: Folder, names: Set<string>, look: Look): Promise<void> {
    for (const [name, entry] of folder.entries) {
      if (names.has(name)) continue
      folder.entries.delete(name)
      await this.#forget([[below(path, name), entry]], look)
      if (entry.folder) await this.#forget(this.entries(below(path, name), entry.folder), look)
    }
  }

  async #forget(entries: Iterable<[string, Entry]>, look: Look): Promise<void> {
    for (const [inner, entry] of entries) {
      this.#size--
      this.ignoredFolders.delete(inner)
      if (entry.folder) this.repositories.delete(below(this.#root, inner))
      look.found?.push(sighting(inner, entry, undefined))
      if (due()) await pause()
    }
  }
}
