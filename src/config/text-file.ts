import { readFileSync, statSync } from 'node:fs'
import { formatBytes, LIMITS } from '../protocol/limits.js'

/** The bytes of a config file, a rule or the like. Throws an error whose message says what is wrong with "it". */
export function readSmallFile(file: string): Buffer {
  const stats = statSync(file)
  if (!stats.isFile()) throw new Error('it is not a regular file')
  if (stats.size > LIMITS.configBytes) throw new Error(`it is over the limit of ${formatBytes(LIMITS.configBytes)}`)
  return readFileSync(file)
}

/** UTF-8, or the UTF-16 that a byte order mark announces. Anything else would be a guess, and is refused. */
export function decodeText(bytes: Buffer): string {
  const encoding = { fffe: 'utf-16le', feff: 'utf-16be' }[bytes.toString('hex', 0, 2)] ?? 'utf-8'
  try {
    const text = new TextDecoder(encoding, { fatal: true }).decode(bytes)
    if (!text.includes('\0')) return text
  } catch {
    // The message below names the cause.
  }
  throw new Error('it is not UTF-8 text; save it as UTF-8')
}
