import { statSync } from 'node:fs'
import { resolve } from 'node:path'
import { ifExists } from '../platform/files.js'
import { OneworksError } from '../protocol/errors.js'
import type { RunFlags } from './flags.js'

/** Moves to `--cwd`. Relative paths keep the meaning that they had in the shell, where Tab completed them. */
export function enterFolders<Flags extends Pick<RunFlags, 'cwd' | 'addDir' | 'attach'>>(flags: Flags): Flags {
  const { env } = process
  const addDir = flags.addDir?.map((path) => folderAt(path, '--add-dir'))
  const attach = flags.attach?.map((path) => resolve(path))
  if (flags.cwd) {
    env.ONEWORKS_HOME &&= resolve(env.ONEWORKS_HOME)
    process.chdir(folderAt(flags.cwd, '--cwd'))
    env.PWD = process.cwd()
  }
  return { ...flags, addDir, attach }
}

function folderAt(path: string, flag: string): string {
  const found = ifExists(() => statSync(path))
  if (found?.isDirectory()) return resolve(path)
  const message = `${path} ${found ? 'is not a folder' : 'does not exist'}.`
  throw new OneworksError('usage', message, `Check the path after ${flag}.`)
}
