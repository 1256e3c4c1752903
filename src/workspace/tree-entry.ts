import type { Stats } from 'node:fs'
import type { FolderRules } from './folder-rules.js'
import type { Stamp } from './git-index.js'
import type { Change, Version } from './version.js'

export type Folder = { entries: Map<string, Entry>; rules: FolderRules; ignoreText: string }

/**
 * A stamp proves that nothing changed only if it was older than the clock's step when it was taken. Until then it is
 * `fresh`. Git may compare whole seconds, so it gets only stamps that are `old`, and has those that are `with git`.
 */
type Age = 'fresh' | 'settled' | 'old' | 'with git'
export type Entry = Version & Stamp & { age: Age; ignored: boolean; folder: Folder | undefined }

/** `was` and `is` are inodes, by which a file that was moved is known. */
export type Sighting = Change & { ignored: boolean; was?: number; is?: number }

export function hasStamp(entry: Entry, { ctimeMs, mtimeMs, ino, size, mode }: Stats): boolean {
  const sameTimes = entry.ctimeMs === ctimeMs && entry.mtime === Math.floor(mtimeMs / 1000)
  return sameTimes && entry.ino === ino && entry.size === size && entry.mode === mode
}

export function ageOf({ ctimeMs }: Stats, now: number): Age {
  if (now - ctimeMs > 2100) return 'old'
  // Some file systems count in whole seconds, or in twos.
  return now - ctimeMs > 20 && ctimeMs % 1000 ? 'settled' : 'fresh'
}

export function sighting(path: string, old: Entry | undefined, entry: Entry | undefined): Sighting {
  const version = (of?: Entry): Version | null => (of ? { mode: of.mode, id: of.id } : null)
  const ignored = (entry ?? old)?.ignored ?? false
  return { path, before: version(old), after: version(entry), ignored, was: old?.ino, is: entry?.ino }
}
