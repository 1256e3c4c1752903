import { statSync } from 'node:fs'
import { ifExists } from '../../platform/files.js'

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
