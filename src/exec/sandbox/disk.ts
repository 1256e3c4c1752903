import { readFileSync, realpathSync, statSync } from 'node:fs'
import { dirname } from 'node:path'
import { attempt } from '../../platform/attempt.js'

const LONGEST_TEXT = 4 << 20

/** Whether `path` is `folder` or lies below it. Both are absolute and normalised. */
export function within(path: string, folder: string): boolean {
  return path.startsWith(folder) && (path.length === folder.length || path[folder.length] === '/' || folder === '/')
}

export function withinAny(path: string, folders: string[]): boolean {
  return folders.some((folder) => within(path, folder))
}

/** The paths that lie below no other of them. */
export function outermost(paths: string[]): string[] {
  const all = new Set(paths)
  return [...all].filter((path) => !ancestors(path).some((folder) => all.has(folder)))
}

/** Nearest first, up to `/`. */
export function ancestors(path: string): string[] {
  const parent = dirname(path)
  return parent === path ? [] : [parent, ...ancestors(parent)]
}

/** Undefined for what does not exist. */
export function realPath(path: string): string | undefined {
  return attempt(() => realpathSync.native(path))
}

export function isFolder(path: string): boolean {
  return attempt(() => statSync(path).isDirectory()) ?? false
}

/** Empty for all but a small, regular file: a command could put a named pipe where a setting is read. */
export function readText(path: string): string {
  const stats = attempt(() => statSync(path, { throwIfNoEntry: false }))
  if (!stats?.isFile() || stats.size > LONGEST_TEXT) return ''
  return attempt(() => readFileSync(path, 'utf8')) ?? ''
}
