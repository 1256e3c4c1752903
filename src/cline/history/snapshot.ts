import { type FileHandle, open, rm } from 'node:fs/promises'
import { setTimeout as sleep } from 'node:timers/promises'
import { OneworksError, systemCode } from '../../protocol/errors.js'
import { formatBytes, LIMITS } from '../../protocol/limits.js'
import { inspect, READ_ONLY } from './source-file.js'

const CHUNK_BYTES = 1024 * 1024
const PAUSES_MS = [0, 10, 25, 50, 100, 200, 400, 800]

/**
 * Copies a SQLite database that Cline may be writing. SQLite itself must not open the source: even a read-only
 * connection rewrites the `-shm` file.
 */
export async function snapshotDatabase(source: string, copy: string): Promise<void> {
  for (const pause of PAUSES_MS) {
    if (pause) await sleep(pause)
    if (!isLocked(source) && (await copyIfStill(source, copy))) return
  }
  const hint = 'Let Cline finish, or close it, then try again.'
  throw isLocked(source)
    ? new OneworksError('history_locked', `${source} is locked by an unfinished write.`, hint)
    : new OneworksError('history_busy', `${source} kept changing while it was read.`, hint)
}

/** With a rollback journal beside it, the main file may hold half of a transaction. */
function isLocked(source: string): boolean {
  return Boolean(inspect(`${source}-journal`, 'file')?.size)
}

/**
 * Each file is read twice. The WAL, which changes far more often, is read inside the two readings of the main file:
 * if both pairs agree, there was a moment when both files held exactly these bytes.
 */
async function copyIfStill(source: string, copy: string): Promise<boolean> {
  const [wal, walCopy] = [`${source}-wal`, `${copy}-wal`]
  inspect(`${source}-shm`, 'file')
  try {
    await copyFile(source, copy)
    await copyFile(wal, walCopy)
    return (await isSame(wal, walCopy)) && (await isSame(source, copy)) && !isLocked(source)
  } catch (error) {
    // The last connection to close deletes the WAL.
    if (systemCode(error) === 'ENOENT') return false
    throw error
  }
}

async function copyFile(source: string, copy: string): Promise<void> {
  await rm(copy, { force: true })
  await withFile(copy, 'wx', async (target) => {
    for await (const chunk of chunksOf(source)) await target.writeFile(chunk)
  })
}

function isSame(source: string, copy: string): Promise<boolean> {
  return withFile(copy, 'r', async (copied) => {
    const buffer = Buffer.allocUnsafe(CHUNK_BYTES)
    for await (const chunk of chunksOf(source)) {
      const { bytesRead } = await copied.read(buffer, 0, chunk.length)
      if (!chunk.equals(buffer.subarray(0, bytesRead))) return false
    }
    return (await copied.read(buffer, 0, 1)).bytesRead === 0
  })
}

/** A missing file reads as empty. Each chunk is valid until the next. */
async function* chunksOf(path: string): AsyncGenerator<Buffer> {
  const size = inspect(path, 'file')?.size
  if (size === undefined) return
  if (size > LIMITS.historyDatabaseBytes) {
    const message = `${path} is ${formatBytes(size)}; the limit is ${formatBytes(LIMITS.historyDatabaseBytes)}.`
    throw new OneworksError('history_too_large', message, 'Delete old sessions in Cline, then try again.')
  }
  const buffer = Buffer.allocUnsafe(CHUNK_BYTES)
  const file = await open(path, READ_ONLY)
  try {
    for (let done = 0; done < size; done += CHUNK_BYTES) {
      const { bytesRead } = await file.read(buffer, 0, Math.min(CHUNK_BYTES, size - done), done)
      yield buffer.subarray(0, bytesRead)
    }
  } finally {
    await file.close()
  }
}

async function withFile<T>(path: string, flags: string, use: (file: FileHandle) => Promise<T>): Promise<T> {
  const file = await open(path, flags, 0o600)
  try {
    return await use(file)
  } finally {
    await file.close()
  }
}
