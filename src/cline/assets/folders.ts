import { readdirSync, realpathSync, statSync } from 'node:fs'
import { basename, join } from 'node:path'
import { OneworksError } from '../../protocol/errors.js'

export const MARKDOWN = /\.(md|markdown|txt)$/i
const MOST_ENTRIES = 5000

/** What a path leads to. A broken link, a loop of links and a closed folder are all nothing, to Cline too. */
export function kindOf(path: string): 'file' | 'folder' | 'other' | undefined {
  try {
    const stats = statSync(path, { throwIfNoEntry: false })
    return stats && (stats.isFile() ? 'file' : stats.isDirectory() ? 'folder' : 'other')
  } catch {
    return undefined
  }
}

/** Hidden entries too. */
export function entriesOf(folder: string): string[] {
  if (kindOf(folder) !== 'folder') return []
  let names: string[]
  try {
    names = readdirSync(folder)
  } catch {
    return []
  }
  if (names.length > MOST_ENTRIES) throw tooMany(folder)
  return names.sort().map((name) => join(folder, name))
}

export function isVisible(path: string): boolean {
  return !basename(path).startsWith('.')
}

/** The files in a folder and in those of its subfolders that `enter` accepts. Links are followed, each target once. */
export function filesBelow(root: string, enter: (folder: string) => boolean = isVisible): string[] {
  const seen = new Set<string>()
  let count = 0
  const walk = (folder: string): string[] => {
    const entries = entriesOf(folder)
    if (!entries.length) return []
    const real = realpathSync.native(folder)
    if (seen.has(real)) return []
    seen.add(real)
    count += entries.length
    if (count > MOST_ENTRIES) throw tooMany(root)
    return entries.flatMap((entry) => (kindOf(entry) !== 'folder' ? [entry] : enter(entry) ? walk(entry) : []))
  }
  return walk(root)
}

function tooMany(folder: string): OneworksError {
  const message = `${folder} holds too much: the limit is ${MOST_ENTRIES} files.`
  return new OneworksError('limit_exceeded', message, 'Move out what is not meant for the model.')
}
