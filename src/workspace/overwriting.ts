import { accessSync, closeSync, constants, ftruncateSync, openSync, type PathLike, writeSync } from 'node:fs'
import { attempt } from '../platform/attempt.js'

/**
 * Whether a file is to be overwritten rather than replaced. Where its group has more rights than others, and not just as a
 * new file's would, those bits may be the mask of an access list, which Node can neither see nor copy. A replacement
 * would lose the list, and give the mask to the group.
 */
export function keepsItsInode(path: PathLike, mode: number): boolean {
  const isUsual = [0o666, 0o777].some((full) => (mode & 0o777) === (full & ~process.umask()))
  return !isUsual && ((mode >> 3) & ~mode & 7) !== 0 && attempt(() => accessSync(path, constants.W_OK) ?? true) === true
}

/** Grows the file before it changes any byte, so that a full disk stops it while the old contents are whole. */
export function overwrite(path: PathLike, size: number, bytes: Buffer, onGrown?: () => void): void {
  const file = openSync(path, 'r+')
  const put = (from: number, to: number): void => {
    for (let at = from; at < to; ) at += writeSync(file, bytes, at, to - at, at)
  }
  try {
    try {
      put(size, bytes.length)
    } catch (error) {
      ftruncateSync(file, size)
      throw error
    }
    onGrown?.()
    put(0, Math.min(size, bytes.length))
    ftruncateSync(file, bytes.length)
  } finally {
    closeSync(file)
  }
}
