import { createHash, type Hash, randomUUID } from 'node:crypto'
import * as fs from 'node:fs'
import { chmod, copyFile, readdir, rm } from 'node:fs/promises'
import { delimiter, join } from 'node:path'
import { ifExists, makePrivateFolder } from '../platform/files.js'
import type { Env } from '../protocol/api.js'
import { ancestorsOf, below, onDisk, statOf } from './file-names.js'
import { type GitProcess, privateGit, withoutProgramsIn } from './git.js'
import { due, pause } from './pace.js'
import { unkept, type Version } from './version.js'

/** Up to this size a file is read in one call. */
const SMALL_BYTES = 1024 * 1024
const BLOCK_BYTES = 4096

/** How much one look at the tree may store. Large files get only half, so that they do not crowd out the source. */
export class Allowance {
  #spent = 0

  constructor(
    private readonly fileBytes = Infinity,
    private readonly totalBytes = Infinity,
  ) {}

  admits(size: number): boolean {
    return size <= this.fileBytes && this.#spent + size <= this.totalBytes / (size > SMALL_BYTES ? 2 : 1)
  }

  spend(size: number): void {
    this.#spent += Math.max(size, BLOCK_BYTES)
  }
}

/** The bytes of files, stored as they are under git's id for them. */
export class Contents {
  #addedBytes = 0
  readonly #store: string

  constructor(
    readonly folder: string,
    readonly env: Env,
    /** The project whose files these are. */
    private readonly root: string,
  ) {
    this.#store = join(folder, 'contents')
  }

  /** How much has been stored since the last call. */
  takeAddedBytes(): number {
    const added = this.#addedBytes
    this.#addedBytes = 0
    return added
  }

  pathOf(id: string): string {
    return join(this.#store, id)
  }

  has(id: string): boolean {
    return fs.existsSync(this.pathOf(id))
  }

  /** Undefined if it is larger than `maxBytes`, or not here. */
  read(id: string, maxBytes: number): Buffer | undefined {
    return ifExists(() => (fs.statSync(this.pathOf(id)).size > maxBytes ? undefined : fs.readFileSync(this.pathOf(id))))
  }

  put(bytes: Buffer, id = idOf(bytes)): string {
    if (this.has(id)) return id
    const draft = this.#draft()
    try {
      fs.writeFileSync(draft, bytes, { mode: 0o600 })
    } catch (error) {
      fs.rmSync(draft, { force: true })
      throw error
    }
    return this.#admit(draft, id, bytes.length)
  }

  /** Stores what is at `path`, unless its id turns out to be `lent`, which a repository holds. */
  async keep(path: string, stats: fs.Stats, allowance: Allowance, lent?: string): Promise<Version> {
    const { mode, size } = stats
    if (stats.isDirectory()) return { mode, id: '' }
    if (!stats.isFile() && !stats.isSymbolicLink()) return unkept(stats)
    try {
      if (size > SMALL_BYTES) {
        if (!allowance.admits(size)) return unkept(stats)
        const id = await idOfFile(onDisk(path), size)
        if (id === lent || this.has(id)) return { mode, id }
        allowance.spend(size)
        return { mode, id: await this.#copy(path) }
      }
      if (!lent && !allowance.admits(size)) return unkept(stats)
      const bytes = stats.isFile() ? fs.readFileSync(onDisk(path)) : fs.readlinkSync(onDisk(path), 'buffer')
      const id = idOf(bytes)
      if (id === lent) return { mode, id }
      allowance.spend(size)
      return { mode, id: this.put(bytes, id) }
    } catch {
      return unkept(stats)
    }
  }

  /** Stores what is at a path under `root`. Behind a link there is nothing, so nothing outside the root is reached. */
  async keepAt(root: string, path: string, allowance: Allowance): Promise<Version | null> {
    try {
      if (ancestorsOf(path).some((folder) => !statOf(below(root, folder))?.isDirectory())) return null
      const stats = statOf(below(root, path))
      return stats ? await this.keep(below(root, path), stats, allowance) : null
    } catch {
      return { mode: fs.constants.S_IFREG, id: '?' }
    }
  }

  git(args: string[], variables: Env): GitProcess {
    return privateGit(this.folder, args, withoutProgramsIn(this.root, this.env), variables)
  }

  /** The sizes of blobs in a repository's `objects` folder, with -1 for those it lacks. Without git it lacks all. */
  async sizesIn(objects: string, count: number, idAt: (at: number) => string): Promise<Int32Array> {
    const sizes = new Int32Array(count).fill(-1)
    const { child, ended } = this.#catFile([objects], '--batch-check=%(objectsize)')
    let [at, rest] = [0, '']
    child.stdout.setEncoding('latin1').on('data', (text: string) => {
      const lines = (rest + text).split('\n')
      rest = lines.pop() ?? ''
      for (const line of lines) sizes[at++] = line.length < 10 ? Number(line) : -1
    })
    for (let from = 0; from < count; from += 2000) {
      child.stdin.write(Array.from({ length: Math.min(2000, count - from) }, (_, n) => `${idAt(from + n)}\n`).join(''))
      if (due()) await pause()
    }
    child.stdin.end()
    await ended.catch(() => {})
    return sizes
  }

  /** Copies these blobs out of repositories, so that no `git gc` can take them. Those that are gone stay missing. */
  async fetch(ids: string[], objects: string[]): Promise<void> {
    if (!ids.length || !objects.length) return
    const { child, ended } = this.#catFile(objects, '--batch=%(objectsize)')
    child.stdin.end(`${ids.join('\n')}\n`)
    let header = ''
    let blob: { size: number; left: number; draft: string; hash: Hash } | undefined
    for await (const chunk of child.stdout as AsyncIterable<Buffer>) {
      for (let at = 0; at < chunk.length; ) {
        if (blob) {
          const part = chunk.subarray(at, at + blob.left)
          fs.appendFileSync(blob.draft, part, { mode: 0o600 })
          blob.hash.update(part)
          blob.left -= part.length
          at += part.length
          if (blob.left) continue
          this.#admit(blob.draft, blob.hash.digest('hex'), blob.size)
          blob = undefined
          if (due()) await pause()
          continue
        }
        const end = chunk.indexOf(10, at)
        header += chunk.toString('latin1', at, end < 0 ? undefined : end)
        if (end < 0) break
        at = end + 1
        const size = /^\d+$/.test(header) ? Number(header) : undefined
        header = ''
        if (size !== undefined) blob = { size, left: size, draft: this.#draft(), hash: hashFor(size) }
      }
    }
    await ended.catch(() => {})
  }

  /** Deletes all but these, and returns the size of what is left. */
  async sweep(wanted: Set<string>): Promise<number> {
    let left = 0
    for (const id of await this.storedIds()) {
      if (wanted.has(id)) left += this.sizeOf(id)
      else await rm(this.pathOf(id), { force: true })
      if (due()) await pause()
    }
    return left
  }

  /** Links these into the store under another folder, and returns their size. */
  async shareWith(folder: string, ids: Set<string>): Promise<number> {
    const other = new Contents(folder, this.env, this.root)
    for (const id of ids) {
      if (due()) await pause()
      if (id) other.link(this, id)
    }
    return other.takeAddedBytes()
  }

  async storedIds(): Promise<Set<string>> {
    return new Set(fs.existsSync(this.#store) ? await readdir(this.#store) : [])
  }

  /** Takes over bytes from another store, if they are there. */
  link(other: Contents, id: string): void {
    if (this.has(id) || !other.has(id)) return
    const draft = this.#draft()
    fs.linkSync(other.pathOf(id), draft)
    this.#admit(draft, id, other.sizeOf(id))
  }

  sizeOf(id: string): number {
    const stats = id && fs.statSync(this.pathOf(id), { throwIfNoEntry: false })
    return stats ? Math.max(stats.size, BLOCK_BYTES) : 0
  }

  /** The copy is what gets hashed, because the file may be changing. */
  async #copy(path: string): Promise<string> {
    const draft = this.#draft()
    try {
      await copyFile(onDisk(path), draft, fs.constants.COPYFILE_FICLONE)
      await chmod(draft, 0o600)
      const { size } = fs.statSync(draft)
      return this.#admit(draft, await idOfFile(draft, size), size)
    } finally {
      await rm(draft, { force: true })
    }
  }

  #draft(): string {
    if (!fs.existsSync(this.#store)) makePrivateFolder(this.#store)
    return this.pathOf(`draft-${randomUUID()}`)
  }

  #admit(draft: string, id: string, size: number): string {
    fs.renameSync(draft, this.pathOf(id))
    this.#addedBytes += Math.max(size, BLOCK_BYTES)
    return id
  }

  #catFile(objects: string[], format: string): GitProcess {
    const quoted = objects.map((folder) => `"${folder.replace(/["\\]/g, '\\$&')}"`)
    const variables = { GIT_ALTERNATE_OBJECT_DIRECTORIES: quoted.join(delimiter) }
    return this.git(['cat-file', '--buffer', format], variables)
  }
}

function hashFor(size: number): Hash {
  return createHash('sha1').update(`blob ${size}\0`)
}

function idOf(bytes: Buffer): string {
  return hashFor(bytes.length).update(bytes).digest('hex')
}

async function idOfFile(path: string | Buffer, size: number): Promise<string> {
  const hash = hashFor(size)
  for await (const chunk of fs.createReadStream(path, { highWaterMark: SMALL_BYTES })) hash.update(chunk)
  return hash.digest('hex')
}
