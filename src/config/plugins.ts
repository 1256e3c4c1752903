import { existsSync, statSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { readJson } from '../platform/files.js'
import { nearestFolderWith } from '../platform/project.js'
import type { Layer } from './layers.js'
import type { Config } from './schema.js'
import type { Plugin } from './settings.js'

type Entry = NonNullable<Config['plugins']>[number]

/** One Works supplies these itself, so a project names them without installing them. */
const PART_OF_ONE_WORKS =
  /^(@oneworks\/plugin-)?(logger|relay|standard-dev|cli-skills|chrome-devtools|channel-oneworks|demo(-extension)?|(cua|(external-)?browser)-driver|[a-z-]+-theme)$/

export function pluginsOf({ config, folder }: Layer): Plugin[] {
  return switchedOn(config).flatMap((entry) => {
    const id = hooksOf(entry, folder)
    return id === undefined ? [] : [{ id, folder, options: entry.options }]
  })
}

/** The One Works plugins that have nothing for us to run, such as themes. */
export function idlePlugins({ config, folder }: Layer): string[] {
  return switchedOn(config).flatMap((entry) => (hooksOf(entry, folder) === undefined ? [entry.id ?? ''] : []))
}

/** Where the package of that name is installed, as seen from `folder`. */
export function packageFolder(id: string, folder: string): string | undefined {
  if (/^[./]/.test(id)) return undefined
  const installed = join('node_modules', ...id.split('/').slice(0, id.startsWith('@') ? 2 : 1))
  const holder = nearestFolderWith(folder, [installed])
  return holder && join(holder, installed)
}

function switchedOn({ plugins = [] }: Config): Entry[] {
  return plugins.filter((plugin) => plugin.enabled !== false)
}

/**
 * The file or package that holds an entry's hooks, found as One Works finds it. Undefined only for what is plainly a
 * One Works plugin without any: an entry that is merely missing may be a guard, and must fail to load.
 */
function hooksOf({ id = '', scope }: Entry, folder: string): string | undefined {
  const local = resolve(folder, id)
  if (/^[./]/.test(id)) {
    if (!existsSync(local) || !statSync(local).isDirectory()) return id
    const file = ['hooks.js', 'hooks/index.js'].find((name) => existsSync(join(local, name)))
    if (file) return `${id.replace(/\/+$/, '')}/${file}`
    return scope || manifestOf(local).__oneWorksPluginManifest ? undefined : id
  }
  const isBuiltIn = PART_OF_ONE_WORKS.test(id)
  const name = [id, ...(isBuiltIn ? [] : [`@oneworks/plugin-${id}`])].find((each) => packageFolder(each, folder))
  if (!name) return isBuiltIn ? undefined : id
  const installed = packageFolder(name, folder) ?? ''
  const { exports = {}, __oneWorksPluginManifest: isTheirs } = manifestOf(installed)
  const hasHooks = exports?.['./hooks'] !== undefined || existsSync(join(installed, 'hooks.js'))
  return (scope || isTheirs) && !hasHooks ? undefined : name
}

function manifestOf(folder: string): { exports?: Record<string, unknown>; __oneWorksPluginManifest?: boolean } {
  try {
    return readJson(join(folder, 'package.json')) ?? {}
  } catch {
    // Loading the plugin reports it.
    return {}
  }
}
