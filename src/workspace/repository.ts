import type { Stats } from 'node:fs'
import { join, resolve } from 'node:path'
import { userHome } from '../platform/paths.js'
import { nearestFolderWith } from '../platform/project.js'
import type { Env } from '../protocol/api.js'
import type { Contents } from './contents.js'
import { readSettings, statOf, toBytes, toText } from './file-names.js'
import { outputOf, userGit } from './git.js'
import { GitIndex } from './git-index.js'

const MAX_PACKED_REFS_BYTES = 16 * 1024 * 1024
/** About 2,500 files. */
const LARGE_INDEX_BYTES = 256 * 1024

/** What checkpoints read of a git repository. Nothing here writes to it or runs a program that it names. */
export class Repository {
  /** The size of each index entry's blob, or -1. Unset while nothing is borrowed. */
  #blobSizes: Int32Array | undefined

  private constructor(
    /** The checkout's top folder. */
    readonly top: string,
    readonly gitFolder: string,
    readonly commonFolder: string,
    readonly index: GitIndex,
    /** The files of patterns that hold for the whole checkout, weakest first. */
    readonly excludeFiles: string[],
    readonly attributeFiles: string[],
  ) {}

  static async at(top: string, env: Env): Promise<Repository | undefined> {
    const gitFolder = gitFolderOf(top)
    if (!statOf(`${gitFolder}/HEAD`)) return undefined
    const common = resolve(gitFolder, readSettings(`${gitFolder}/commondir`).replace(/\r?\n$/, ''))
    const personal = await personalFiles(top, common, env)
    const index = await GitIndex.read(`${gitFolder}/index`)
    const excludes = [personal.excludes, `${common}/info/exclude`]
    return new Repository(top, gitFolder, common, index, excludes, [personal.attributes, `${common}/info/attributes`])
  }

  get objects(): string {
    return toText(`${this.commonFolder}/objects`)
  }

  /** Changes with a commit, a reset or a switch of branch. */
  head(): string {
    const head = readSettings(`${this.gitFolder}/HEAD`).trim()
    const ref = /^ref: (.*)/.exec(head)?.[1]
    if (!ref) return head
    const packed = (): string | undefined => {
      const refs = readSettings(`${this.commonFolder}/packed-refs`, MAX_PACKED_REFS_BYTES)
      const end = refs.indexOf(` ${ref}\n`)
      return end < 0 ? undefined : refs.slice(refs.lastIndexOf('\n', end) + 1, end)
    }
    const id = readSettings(`${this.commonFolder}/${ref}`).trim() || packed()
    return `${ref} ${id ?? readSettings(`${this.gitFolder}/reftable/tables.list`)}`
  }

  tracks(path: string, isFolder: boolean): boolean {
    const relative = path.slice(this.top.length + 1)
    return this.index.find(relative) >= 0 || (isFolder && this.index.hasBelow(relative))
  }

  /** Finds out which of the index's blobs exist, unless the checkout is so small that a copy is cheaper and safer. */
  async lendTo(contents: Contents, copyUpTo: { files: number; bytes: number }): Promise<void> {
    const { index } = this
    const count = index.paths.length
    const bytes = (): number => index.paths.reduce((sum, _, entry) => sum + index.sizeOf(entry), 0)
    if (count <= copyUpTo.files && bytes() <= copyUpTo.bytes) return
    this.#blobSizes = await contents.sizesIn(this.objects, count, (entry) => index.idOf(entry))
  }

  /**
   * The blob that may hold this file's bytes. One of another size went through a conversion of line ends or the like.
   * Unless it is `certain`, the file has to be hashed to know.
   */
  blobFor(path: string, stats: Stats): { id: string; certain: boolean } | undefined {
    if (!this.#blobSizes) return undefined
    const entry = this.index.find(path.slice(this.top.length + 1))
    if (this.#blobSizes[entry] !== stats.size) return undefined
    return { id: this.index.idOf(entry), certain: this.index.vouchesFor(entry, stats) }
  }
}

/** Whether `root` is in a checkout so large that a person would notice the first look at it. */
export function hasLargeIndex(root: string): boolean {
  const top = nearestFolderWith(root, ['.git'])
  return Boolean(top && (statOf(`${gitFolderOf(toBytes(top))}/index`)?.size ?? 0) >= LARGE_INDEX_BYTES)
}

function gitFolderOf(top: string): string {
  const pointer = /^gitdir: (.*)/.exec(readSettings(`${top}/.git`))?.[1]
  return pointer ? resolve(top, pointer) : `${top}/.git`
}

/** Git is asked only when a config file might move these from their usual places. */
async function personalFiles(top: string, common: string, env: Env): Promise<{ excludes: string; attributes: string }> {
  const folder = toBytes(join(env.XDG_CONFIG_HOME || join(userHome(env), '.config'), 'git'))
  const configs = [toBytes(env.GIT_CONFIG_GLOBAL ?? join(userHome(env), '.gitconfig')), `${folder}/config`]
  const moved = [...configs, `${common}/config`].some((file) => /include|(es)file/i.test(readSettings(file)))
  const args = ['config', '-z', '--type=path', '--get-regexp', '^core\\.(excludes|attributes)file$']
  const output = moved ? await outputOf(userGit(toText(top), args, env)).catch(() => '') : ''
  const set = new Map(output.split('\0').map((line) => line.split('\n') as [string, string]))
  return {
    excludes: resolve(top, set.get('core.excludesfile') ?? `${folder}/ignore`),
    attributes: resolve(top, set.get('core.attributesfile') ?? `${folder}/attributes`),
  }
}
