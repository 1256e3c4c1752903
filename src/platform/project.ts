import { existsSync, realpathSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { ifExists } from './files.js'

const MARKERS = ['.git', '.oo', '.oo.config.json', '.oo.config.yaml', '.oo.config.yml']

/** The folder's one true spelling, so that a symlinked path names the same project. It need not exist. */
export function realFolder(path: string): string {
  return ifExists(() => realpathSync.native(path)) ?? resolve(path)
}

export function nearestFolderWith(start: string, names: string[]): string | undefined {
  for (let folder = start; ; folder = dirname(folder)) {
    if (names.some((name) => existsSync(join(folder, name)))) return folder
    if (dirname(folder) === folder) return undefined
  }
}

export function projectRoot(cwd: string): string {
  const start = realFolder(cwd)
  return nearestFolderWith(start, MARKERS) ?? start
}
