import { lstatSync } from 'node:fs'
import { join } from 'node:path'
import { OneworksError } from '../protocol/errors.js'
import { layoutOf } from './paths.js'

/** Where the server of a home listens. A unix socket's path must stay under about 100 bytes. */
export async function socketPath(home: string): Promise<string> {
  const inHome = join(layoutOf(home).root, 'server.sock')
  if (process.platform !== 'win32' && Buffer.byteLength(inHome) < 100) return inHome
  // Not TMPDIR: it can be long too, and may differ between two commands.
  const name = `oneworks-${(await import('node:crypto')).createHash('sha256').update(home).digest('hex').slice(0, 16)}`
  return process.platform === 'win32' ? `\\\\.\\pipe\\${name}` : join('/tmp', name, 'server.sock')
}

/** Commands send their environment over the socket, so nobody else may have made or be able to enter its folder. */
export function requireOwnFolder(folder: string): void {
  const stats = lstatSync(folder, { throwIfNoEntry: false })
  if (
    !stats ||
    !process.getuid ||
    !/^\/tmp\/oneworks-\w+$/.test(folder) ||
    (stats.uid === process.getuid() && (stats.mode & 0o77) === 0)
  )
    return
  throw new OneworksError(
    'socket_unsafe',
    `${folder} is not private to you.`,
    'Remove it, or use a shorter ONEWORKS_HOME.',
  )
}
