import { existsSync } from 'node:fs'
import { isAbsolute, resolve } from 'node:path'
import type { Plugin } from '../config/settings.js'

/** The file of a plugin that is given as a path; undefined for a package. */
export function pluginFile({ id, folder }: Plugin): string | undefined {
  const file = resolve(folder, id)
  return id.startsWith('.') || isAbsolute(id) || (/\.[cm]?[jt]s$/.test(id) && existsSync(file)) ? file : undefined
}
