import { accessSync, constants, existsSync } from 'node:fs'
import { isAbsolute, join } from 'node:path'
import { attempt } from '../../platform/attempt.js'
import { ancestors, within } from './disk.js'

/** Finds a program that runs outside the sandbox. A folder in a project is passed over: a command may write there. */
export function findProgram(name: string, path: string | undefined, userHome: string): string | undefined {
  const inProject = (folder: string): boolean =>
    /\/(node_modules|\.?venv)\//.test(folder) ||
    [folder, ...ancestors(folder)].some(
      (above) => !within(userHome, above) && ['.git', '.oo'].some((mark) => existsSync(join(above, mark))),
    )
  const runs = (file: string): boolean =>
    existsSync(file) && attempt(() => accessSync(file, constants.X_OK) ?? true) === true
  const folder = (path ?? '/usr/bin:/bin')
    .split(':')
    .find((entry) => isAbsolute(entry) && runs(join(entry, name)) && !inProject(entry))
  return folder && join(folder, name)
}
