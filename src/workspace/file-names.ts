import { lstatSync, readdirSync, readFileSync, type Stats, statSync } from 'node:fs'
import { ifExists } from '../platform/files.js'

// A file's name is bytes, and need not be UTF-8. So in this folder a path is a string with one character for each byte,
// which also sorts as git sorts. `toBytes` brings a path in, `toText` shows it, and `onDisk` hands it to the system.

const NOT_ASCII = /[^\0-\x7f]/
const MAX_SETTINGS_BYTES = 1024 * 1024
const MAX_NAMED = 10

export function toBytes(text: string): string {
  return Buffer.from(text).toString('latin1')
}

export function toText(path: string): string {
  return NOT_ASCII.test(path) ? Buffer.from(path, 'latin1').toString() : path
}

export function onDisk(path: string): string | Buffer {
  return NOT_ASCII.test(path) ? Buffer.from(path, 'latin1') : path
}

/** Joins two parts, of which either may be the empty path that stands for the root. */
export function below(folder: string, name: string): string {
  return folder && name ? `${folder}/${name}` : folder || name
}

/** The folders that lead to a relative path, outermost first. */
export function ancestorsOf(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index))
}

export function statOf(path: string): Stats | undefined {
  return ifExists(() => lstatSync(onDisk(path), { throwIfNoEntry: false }))
}

export function namesIn(folder: string): string[] {
  return readdirSync(onDisk(folder), 'latin1')
}

/** One of git's small files. Anything else in its place, such as a pipe, reads as empty. */
export function readSettings(path: string, maxBytes = MAX_SETTINGS_BYTES): string {
  try {
    const stats = statSync(onDisk(path), { throwIfNoEntry: false })
    return stats?.isFile() && stats.size <= maxBytes ? readFileSync(onDisk(path), 'latin1') : ''
  } catch {
    return ''
  }
}

/** A list of paths for a sentence. */
export function named(paths: string[], most = MAX_NAMED): string {
  const more = paths.length > most ? ` and ${paths.length - most} more` : ''
  return paths.slice(0, most).map(toText).join(', ') + more
}
