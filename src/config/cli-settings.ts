import { join, resolve } from 'node:path'
import { userHome } from '../platform/paths.js'
import type { Env } from '../protocol/api.js'
import { invalidConfig } from './document.js'
import { explain } from './fields.js'
import type { Fault, Layer } from './layers.js'
import { Cli, type CliConfig } from './schema.js'
import type { CliSettings } from './settings.js'

const OVERRIDES = { source: 'CLI_SOURCE', path: 'CLI_PATH', version: 'INSTALL_VERSION', autoInstall: 'AUTO_INSTALL' }
const SWITCHES = new Map([
  ...['1', 'true', 'yes', 'on'].map((word) => [word, true] as const),
  ...['0', 'false', 'no', 'off'].map((word) => [word, false] as const),
])

const variableOf = (name: string): string => `__ONEWORKS_PROJECT_ADAPTER_CLINE_${name}__`

const cliOf = (layer: Layer): CliConfig => layer.config.adapters?.cline?.cli ?? {}

const NEEDS_PATH = '"path" needs the path of a Cline binary too.'

export function cliFaults(layers: Layer[], env: Env): Fault[] {
  if (env[variableOf(OVERRIDES.path)] || env[variableOf(OVERRIDES.source)] || layers.some((layer) => cliOf(layer).path))
    return []
  const layer = layers.findLast((candidate) => cliOf(candidate).source)
  if (!layer || cliOf(layer).source !== 'path') return []
  return [{ document: layer.document, path: ['adapters', 'cline', 'cli', 'source'], message: NEEDS_PATH }]
}

export function cliSettings(layers: Layer[], cwd: string, env: Env): CliSettings {
  const cli: CliSettings = { source: 'managed', autoInstall: true, prepareOnInstall: false }
  for (const layer of layers) Object.assign(cli, withFullPaths(cliOf(layer), layer.folder, env))
  Object.assign(cli, withFullPaths(overridesIn(env), cwd, env))
  if (cli.source !== 'path' || cli.path) return cli
  throw invalidConfig(variableOf(OVERRIDES.source), NEEDS_PATH, `Set ${variableOf(OVERRIDES.path)}.`)
}

/** A bare `npmPath`, such as `npm10`, stays a name to look up on `PATH`. */
export function withFullPaths(cli: CliConfig, folder: string, env: Env): CliConfig {
  const full = (path: string): string =>
    /^~[/\\]/.test(path) ? join(userHome(env), path.slice(2)) : resolve(folder, path)
  return {
    ...cli,
    ...(cli.path && { source: cli.source ?? 'path', path: full(cli.path) }),
    ...(cli.npmPath && /[/\\]/.test(cli.npmPath) && { npmPath: full(cli.npmPath) }),
  }
}

function overridesIn(env: Env): CliConfig {
  const cli: CliConfig = {}
  for (const [key, name] of Object.entries(OVERRIDES)) {
    const text = env[variableOf(name)]?.trim()
    if (!text) continue
    const value = key === 'autoInstall' ? (SWITCHES.get(text.toLowerCase()) ?? text) : text
    const { data, error } = Cli.safeParse({ [key]: value }, { error: explain })
    if (error) throw invalidConfig(variableOf(name), error.issues[0]?.message ?? '', 'Correct or unset the variable.')
    Object.assign(cli, data)
  }
  return cli
}
