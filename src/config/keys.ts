import * as z from 'zod'
import { OneworksError } from '../protocol/errors.js'
import { type KeyPath, valueAt } from './document.js'
import { nearestKey } from './fields.js'
import { Config, SECTION_NAMES } from './schema.js'
import type { Settings } from './settings.js'

/** The JSON Schema of a config file, for editors. */
export function configJsonSchema(): object {
  return { title: 'oneworks-cline configuration', ...z.toJSONSchema(Config, { io: 'input', target: 'draft-7' }) }
}

/** Refuses a dotted key that is not ours, naming the nearest one. */
export function checkKey(path: string[]): void {
  const keys = keysOf(configJsonSchema(), [])
  const key = path.join('.')
  if (keys.includes(key) || (['mcpServers', 'plugins'].includes(path[0] ?? '') && path.every(Boolean))) return
  const nearest = keys.find((candidate) => candidate.endsWith(`.${key}`)) ?? nearestKey(key, keys)
  throw new OneworksError('usage', `There is no setting "${key}".`, `The nearest is ${nearest}.`)
}

function keysOf(schema: unknown, path: KeyPath): string[] {
  return Object.entries(valueAt(schema, ['properties']) ?? {}).flatMap(([name, child]) => [
    [...path, name].join('.'),
    ...keysOf(child, [...path, name]),
  ])
}

/** The merged settings, under the keys that the files use. */
export function asConfig(settings: Settings): object {
  const { project: _, mcpServers, plugins, ...rest } = settings
  const entries = Object.entries(rest)
  const cline = Object.fromEntries(entries.filter(([key]) => !SECTION_NAMES.includes(key)))
  const config = { adapters: { cline }, ...Object.fromEntries(entries.filter(([key]) => SECTION_NAMES.includes(key))) }
  const withoutFolder = <T extends object>(entry: T): T => ({ ...entry, folder: undefined })
  const servers = Object.entries(mcpServers).map(([name, server]) => [name, withoutFolder(server)])
  return { ...config, mcpServers: Object.fromEntries(servers), plugins: plugins.map(withoutFolder) }
}
