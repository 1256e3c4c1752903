import { mkdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { dirname } from 'node:path'
import { systemCode } from '../protocol/errors.js'

export function makePrivateFolder(path: string): string {
  mkdirSync(path, { recursive: true, mode: 0o700 })
  return path
}

/** Readers see the old contents or the new, never a part, and a full disk leaves the old. */
export function writeAtomically(
  path: string,
  contents: string | Uint8Array,
  { mode = 0o600, flush = false } = {},
): void {
  makePrivateFolder(dirname(path))
  const draft = `${path}.${process.pid}.tmp`
  try {
    writeFileSync(draft, contents, { mode, flush })
    renameSync(draft, path)
  } catch (error) {
    rmSync(draft, { force: true })
    throw error
  }
}

export function remove(path: string): void {
  rmSync(path, { recursive: true, force: true, maxRetries: 3 })
}

/** Runs a file operation, giving undefined when the path does not exist. Other faults still throw. */
export function ifExists<T>(operation: () => T): T | undefined {
  try {
    return operation()
  } catch (error) {
    if (systemCode(error) === 'ENOENT' || systemCode(error) === 'ENOTDIR') return undefined
    throw error
  }
}

export function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory()
  } catch {
    return false
  }
}

/** For JSON files that we or Cline wrote; the caller vouches for the type. */
export function readJson<T>(path: string): T | undefined {
  return ifExists(() => JSON.parse(readFileSync(path, 'utf8')) as T)
}
