import { createHash } from 'node:crypto'
import { type BigIntStats, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { OneworksError, systemCode } from '../protocol/errors.js'
import { formatBytes } from '../protocol/limits.js'

export const TRUST_LIMITS = { files: 20_000, bytes: 256 * 1024 * 1024 }

/** A file this fresh could change again within the same tick of the file system's clock. */
const SETTLED_MS = 3000
const hashes = new Map<string, { stamp: string; hash: string }>()

/** The hashes of a file or a whole folder, and where each link in it leads. A trust record holds its digest. */
export class Fingerprint {
  constructor(readonly description: unknown) {}
}

export function fingerprint(root: string): Fingerprint {
  const seen = new Set<string>()
  let files = 0
  let bytes = 0
  const describe = (path: string): unknown => {
    try {
      const real = realpathSync.native(path)
      if (seen.has(real)) return real
      seen.add(real)
      const stats = statSync(real, { bigint: true })
      const names = stats.isDirectory() ? readdirSync(real).sort() : []
      files += names.length
      bytes += stats.isFile() ? Number(stats.size) : 0
      if (files > TRUST_LIMITS.files || bytes > TRUST_LIMITS.bytes) throw tooLarge(root)
      return [real, stats.isFile() ? hashOf(real, stats) : names.map((name) => [name, describe(join(real, name))])]
    } catch (error) {
      if (error instanceof OneworksError || !systemCode(error)) throw error
      // What is missing or unreadable cannot run. Once it can be read, its fingerprint differs.
      return systemCode(error)
    }
  }
  return new Fingerprint(describe(root))
}

/** The change time is in the stamp because, unlike the modification time, no program can set it. */
function hashOf(path: string, stats: BigIntStats): string {
  const stamp = `${stats.ino} ${stats.size} ${stats.mtimeNs} ${stats.ctimeNs}`
  const known = hashes.get(path)
  if (known?.stamp === stamp) return known.hash
  const settled = Date.now() - Number(stats.ctimeMs) > SETTLED_MS
  const hash = createHash('sha256').update(readFileSync(path)).digest('hex')
  if (hashes.size > 2 * TRUST_LIMITS.files) hashes.clear()
  if (settled) hashes.set(path, { stamp, hash })
  return hash
}

function tooLarge(root: string): OneworksError {
  return new OneworksError(
    'limit_exceeded',
    `${root} is too large to check for trust: the limit is ${TRUST_LIMITS.files} files and ${formatBytes(TRUST_LIMITS.bytes)}.`,
    'Make it smaller, or move it out of the project.',
  )
}
