import { type BigIntStats, constants, lstatSync, realpathSync } from 'node:fs'
import { readFile } from 'node:fs/promises'
import { basename, dirname, join, relative } from 'node:path'
import { ifExists } from '../../platform/files.js'
import { editFailed } from './failure.js'

/** Cline's `read_files` stops at the same size. */
export const MAX_FILE_BYTES = 10_000_000

/** A path, and what was found there. */
export type Target = {
  /** Absolute, with its links unresolved. */
  path: string
  /** A write follows a link at the end of the path. A removal takes the link itself. */
  follow: boolean
  real: string
  /** The nearest folder above it that exists. */
  folder: Folder
  stats: BigIntStats | undefined
  /** Undefined unless it is a regular file within the size limit. */
  bytes: Buffer | undefined
}

export type Folder = { path: string; identity: string }

export const statsOf = (path: string): BigIntStats | undefined => ifExists(() => lstatSync(path, { bigint: true }))
export const identityOf = (stats: BigIntStats): string => `${stats.dev}:${stats.ino}`

export function folderAt(path: string): Folder | undefined {
  const stats = ifExists(() => statsOf(realpathSync.native(path)))
  return stats?.isDirectory() ? { path, identity: identityOf(stats) } : undefined
}

export const isInPlace = (folder: Folder): boolean => folderAt(folder.path)?.identity === folder.identity

export async function inspect(path: string, follow: boolean): Promise<Target> {
  const place = locate(path, follow)
  const stats = statsOf(place.real)
  // Should the file turn into a pipe just now, opening it must not wait for a writer.
  const flag = constants.O_RDONLY | constants.O_NONBLOCK
  const bytes = stats?.isFile() && stats.size <= MAX_FILE_BYTES ? await readFile(place.real, { flag }) : undefined
  return { path, follow, ...place, stats, bytes }
}

/** Whether the path still leads to the same file, and nothing has written to it. It reads no contents. */
export function isUntouched(target: Target): boolean {
  const stamp = (stats: BigIntStats | undefined): string | undefined =>
    stats && [identityOf(stats), stats.size, stats.mtimeNs, stats.mode, stats.uid, stats.gid, stats.nlink].join()
  return (
    isInPlace(target.folder) &&
    locate(target.path, target.follow).real === target.real &&
    stamp(statsOf(target.real)) === stamp(target.stats)
  )
}

function locate(path: string, follow: boolean): { real: string; folder: Folder } {
  const stats = statsOf(path)
  const end = stats && (follow || !stats.isSymbolicLink()) ? realPathOf(path) : path
  let above = dirname(end)
  while (!statsOf(above) && above !== dirname(above)) above = dirname(above)
  const folder = folderAt(realPathOf(above))
  if (!folder) throw editFailed(`${above} is not a folder, so nothing can be inside it. Choose another path.`)
  return { real: join(folder.path, relative(above, dirname(end)), basename(end)), folder }
}

function realPathOf(path: string): string {
  const real = ifExists(() => realpathSync.native(path))
  if (!real) throw editFailed(`${path} is a link to something that does not exist. Find where that has gone.`)
  return real
}
