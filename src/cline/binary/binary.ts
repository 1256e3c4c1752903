import { statSync } from 'node:fs'
import { join, sep } from 'node:path'
import { ifExists } from '../../platform/files.js'
import { BINARY_IN_PACKAGE } from './platform-package.js'
import { PINNED_VERSION } from './versions.js'

export type Binary = {
  path: string
  source: 'managed' | 'system' | 'path'
  /** Changes whenever the file is replaced or written to. */
  fingerprint: string
}

export function binaryAt(path: string, source: Binary['source']): Binary | undefined {
  const file = ifExists(() => statSync(path, { bigint: true }))
  if (!file?.isFile()) return undefined
  // No program can set the change time, so even a copy that keeps the size and the dates shows.
  const fingerprint = [file.ino, file.size, file.mtimeNs, file.ctimeNs].map((part) => part.toString(36)).join('-')
  return { path, source, fingerprint }
}

export function isPinned({ source, path }: Binary): boolean {
  return source === 'managed' && path.endsWith(join(sep, PINNED_VERSION, BINARY_IN_PACKAGE))
}
