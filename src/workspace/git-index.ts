import { createHash } from 'node:crypto'
import type { Stats } from 'node:fs'
import { readFile, writeFile } from 'node:fs/promises'
import { onDisk, statOf } from './file-names.js'
import { due, pause } from './pace.js'

// The format is in gitformat-index(5). An entry starts with ten 32-bit numbers, then the blob's id, flags and the path.
const FIELD = { ctime: 0, mtime: 8, inode: 20, mode: 24, uid: 28, gid: 32, size: 36, id: 40, flags: 60, path: 62 }
const EMPTY_BLOB = Buffer.from('e69de29bb2d1d6434b8b29ae775ad8c2e48c5391', 'hex')

/** A repository's index as it was when it was read. It is never written. */
export class GitIndex {
  readonly paths: string[] = []
  readonly #offsets: number[] = []
  #bytes = Buffer.alloc(0)
  #writtenMs = 0

  /** An index that cannot be understood, such as one of SHA-256 ids, reads as empty. */
  static async read(file: string): Promise<GitIndex> {
    const index = new GitIndex()
    try {
      const stats = statOf(file)
      if (!stats?.isFile()) return index
      index.#writtenMs = stats.mtimeMs
      index.#bytes = await readFile(onDisk(file))
      await index.#parse()
      return index
    } catch {
      return new GitIndex()
    }
  }

  /** The entry's number, or -1. */
  find(path: string): number {
    const at = this.#firstFrom(path)
    return this.paths[at] === path ? at : -1
  }

  hasBelow(folder: string): boolean {
    return this.paths[this.#firstFrom(`${folder}/`)]?.startsWith(`${folder}/`) ?? false
  }

  idOf(entry: number): string {
    const start = (this.#offsets[entry] ?? 0) + FIELD.id
    return this.#bytes.toString('hex', start, start + 20)
  }

  sizeOf(entry: number): number {
    return this.#number(entry, FIELD.size)
  }

  /** Whether the file is provably as it was when git hashed it. */
  vouchesFor(entry: number, stats: Stats): boolean {
    const isAt = (field: number, ms: number): boolean =>
      Math.abs(this.#number(entry, field) * 1000 + this.#number(entry, field + 4) / 1e6 - ms) < 0.001
    return (
      stats.ctimeMs < this.#writtenMs &&
      isAt(FIELD.ctime, stats.ctimeMs) &&
      isAt(FIELD.mtime, stats.mtimeMs) &&
      this.#number(entry, FIELD.inode) === stats.ino >>> 0 &&
      this.sizeOf(entry) === stats.size
    )
  }

  #number(entry: number, field: number): number {
    return this.#bytes.readUInt32BE((this.#offsets[entry] ?? 0) + field)
  }

  #firstFrom(path: string): number {
    let [low, high] = [0, this.paths.length]
    while (low < high) {
      const middle = (low + high) >>> 1
      if ((this.paths[middle] ?? '') < path) low = middle + 1
      else high = middle
    }
    return low
  }

  async #parse(): Promise<void> {
    const bytes = this.#bytes
    const version = bytes.readUInt32BE(4)
    if (bytes.toString('latin1', 0, 4) !== 'DIRC' || version > 4) throw new RangeError('Not an index.')
    let path = ''
    for (let left = bytes.readUInt32BE(8), offset = 12; left > 0; left--) {
      const flags = bytes.readUInt16BE(offset + FIELD.flags)
      let start = offset + FIELD.path + (flags & 0x4000 ? 2 : 0)
      let shared = ''
      if (version === 4) {
        let dropped = -1
        do dropped = ((dropped + 1) << 7) | (bytes.readUInt8(start) & 0x7f)
        while (bytes.readUInt8(start++) & 0x80)
        shared = path.slice(0, path.length - dropped)
      }
      const end = bytes.indexOf(0, start)
      path = shared + bytes.toString('latin1', start, end)
      if (Math.min(path.length, 0xfff) !== (flags & 0xfff)) throw new RangeError('Not an index of SHA-1 ids.')
      this.paths.push(path)
      this.#offsets.push(offset)
      offset = version === 4 ? end + 1 : offset + ((end - offset + 8) & ~7)
      if (due()) await pause()
    }
  }
}

export type Stamp = { mode: number; ctimeMs: number; mtime: number; ino: number; size: number }

/** An index that holds only what `lstat` said of these files, which must be in order. */
export async function writeStampIndex(file: string, files: [string, Stamp][], owner: Stats): Promise<void> {
  const lengthOf = (path: string): number => (FIELD.path + path.length + 8) & ~7
  const bytes = Buffer.alloc(files.reduce((sum, [path]) => sum + lengthOf(path), 12))
  bytes.write('DIRC')
  bytes.writeUInt32BE(2, 4)
  bytes.writeUInt32BE(files.length, 8)
  const hash = createHash('sha1').update(bytes.subarray(0, 12))
  let [offset, hashed] = [12, 12]
  const put = (field: number, value: number): number => bytes.writeUInt32BE(value >>> 0, offset + field)
  for (const [path, { mode, ctimeMs, mtime, ino, size }] of files) {
    put(FIELD.ctime, ctimeMs / 1000)
    put(FIELD.mtime, mtime)
    put(FIELD.inode, ino)
    put(FIELD.mode, mode & 0o020000 ? 0o120000 : mode & 0o100 ? 0o100755 : 0o100644)
    put(FIELD.uid, owner.uid)
    put(FIELD.gid, owner.gid)
    put(FIELD.size, size)
    // Git takes a size of zero with any other id for a file that it must read again.
    bytes.set(EMPTY_BLOB, offset + FIELD.id)
    bytes.writeUInt16BE(Math.min(path.length, 0xfff), offset + FIELD.flags)
    bytes.write(path, offset + FIELD.path, 'latin1')
    offset += lengthOf(path)
    if (!due()) continue
    hash.update(bytes.subarray(hashed, offset))
    hashed = offset
    await pause()
  }
  await writeFile(file, [bytes, hash.update(bytes.subarray(hashed)).digest()], { mode: 0o600 })
}
