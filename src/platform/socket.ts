import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { layoutOf } from './paths.js'

/** Where the server of a home listens. A unix socket's path must stay under about 100 bytes. */
export async function socketPath(home: string): Promise<string> {
  const inHome = join(layoutOf(home).root, 'server.sock')
  if (process.platform !== 'win32' && Buffer.byteLength(inHome) < 100) return inHome
  const name = `oneworks-${(await import('./digest.js')).digest(home, 16)}`
  return process.platform === 'win32' ? `\\\\.\\pipe\\${name}` : join(tmpdir(), name, 'server.sock')
}
