import { mkdirSync, symlinkSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { BIN } from './cline-cache.js'

/** A sandbox's environment in which a shell finds `oneworks`, as after a global install. */
export function withOneworksOnPath(box: { root: string; env: Record<string, string | undefined> }) {
  const folder = join(box.root, 'bin')
  mkdirSync(folder)
  symlinkSync(BIN, join(folder, 'oneworks'))
  return { ...box.env, PATH: `${folder}${delimiter}${box.env.PATH}` }
}
