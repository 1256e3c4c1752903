import { join } from 'node:path'
import { makePrivateFolder } from '../platform/files.js'
import { tryLock } from '../platform/lock.js'
import { layoutOf, oneworksHome } from '../platform/paths.js'
import type { Env } from '../protocol/api.js'
import { OneworksError } from '../protocol/errors.js'

const PATIENCE_MS = 10_000
let held = false

/**
 * Runs a read, change and write of config files or trust records while no other process does. Each takes a few
 * milliseconds, so the wait blocks; a nested call runs under the lock that is held.
 */
export function withConfigLock<T>(env: Env, change: () => T): T {
  if (held) return change()
  const file = join(makePrivateFolder(layoutOf(oneworksHome(env)).root), 'config.lock')
  const deadline = Date.now() + PATIENCE_MS
  let release = tryLock(file)
  for (; !release; release = tryLock(file)) {
    if (Date.now() > deadline) {
      throw new OneworksError(
        'config_busy',
        'Another command is changing the config.',
        'Nothing was written. Try again.',
      )
    }
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2 + Math.random() * 8)
  }
  held = true
  try {
    return change()
  } finally {
    held = false
    release()
  }
}
