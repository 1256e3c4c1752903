import { accessSync, constants, existsSync, realpathSync, statSync } from 'node:fs'
import { createRequire } from 'node:module'
import { basename, delimiter, dirname, isAbsolute, join } from 'node:path'
import type { Env } from '../../protocol/api.js'
import { BINARY_IN_PACKAGE, PLATFORM_PACKAGE } from './platform-package.js'

/** Relative entries of `PATH` are skipped: they would let a project supply the program. */
export function findOnPath(name: string, env: Env): string | undefined {
  const names = process.platform === 'win32' ? [`${name}.exe`, `${name}.cmd`] : [name]
  const folders = (env.PATH ?? env.Path ?? '').split(delimiter).filter(isAbsolute)
  return folders.flatMap((folder) => names.map((file) => join(folder, file))).find(isExecutable)
}

export function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK)
    return statSync(path).isFile()
  } catch {
    return false
  }
}

/**
 * The `cline` npm package is a Node script that starts the real binary and passes no signal on to it.
 * Given that script, this finds the binary where the script would. Any other program is returned as it is.
 */
export function behindWrapper(program: string): string {
  const path = realpathSync.native(program)
  const folder = dirname(path)
  if (basename(folder) !== 'bin' || !dirname(folder).endsWith(join('node_modules', 'cline'))) return path
  const moduleFolders = createRequire(path).resolve.paths(PLATFORM_PACKAGE) ?? []
  const candidates = moduleFolders.map((modules) => join(modules, PLATFORM_PACKAGE, BINARY_IN_PACKAGE))
  return [join(folder, '.cline'), ...candidates].find((candidate) => existsSync(candidate)) ?? path
}
