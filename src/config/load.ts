import { projectRoot } from '../platform/project.js'
import type { Env } from '../protocol/api.js'
import { LIMITS } from '../protocol/limits.js'
import { cliFaults, cliSettings } from './cli-settings.js'
import { connectionFaults, connectionOf } from './connection.js'
import { type Fault, faultError, type Layer, readLayer, readLayers } from './layers.js'
import { approvedTools, serversOf } from './mcp-servers.js'
import { pluginsOf } from './plugins.js'
import { type Config, SECTION_NAMES } from './schema.js'
import type { Settings } from './settings.js'
import type { ConfigSource } from './sources.js'

export { parseMcpServers } from './mcp-servers.js'
export { type ConfigSource, configSources } from './sources.js'

const SESSION_DEFAULTS: Settings['sessions'] = {
  maxRequests: 500,
  maxLive: 16,
  idleSeconds: 600,
  silenceSeconds: 600,
  commandWaitSeconds: 120,
  spare: true,
}

/** The settings of the project at `cwd`, as its files are now. Throws `config_invalid`. Trust is not checked here. */
export function loadSettings(cwd: string, env: Env): Settings {
  return mergeLayers(readLayers(cwd, env), cwd, env)
}

/** The file's top-level keys that are not ours: those of One Works, or slips. */
export function ignoredKeys(source: ConfigSource): string[] {
  return Object.keys(readLayer(source).document.value ?? {}).filter(
    (key) => key !== '$schema' && !SECTION_NAMES.includes(key),
  )
}

export function faultsOf(layers: Layer[], env: Env): Fault[] {
  const faults = layers.flatMap((layer) => layer.faults)
  return faults.length ? faults : [...connectionFaults(connectionOf(layers)), ...cliFaults(layers, env)]
}

export function mergeLayers(layers: Layer[], cwd: string, env: Env): Settings {
  const [fault] = faultsOf(layers, env)
  if (fault) throw faultError(fault)
  const each = <T>(pick: (config: Config) => T | undefined): T[] =>
    layers.map((layer) => pick(layer.config)).filter((value) => value !== undefined)
  const last = <T>(pick: (config: Config) => T | undefined): T | undefined => each(pick).at(-1)
  const union = (pick: (config: Config) => string[] | undefined): string[] => [...new Set(each(pick).flat())]
  const { values } = connectionOf(layers)
  return {
    project: projectRoot(cwd),
    cli: cliSettings(layers, cwd, env),
    ...values,
    credentialEnv: [...(values.credentialEnv ?? [])],
    authTimeoutMs: last((config) => config.adapters?.cline?.authTimeoutMs),
    effort: last((config) => config.adapters?.cline?.effort),
    contextWindow: last((config) => config.adapters?.cline?.contextWindow),
    sandbox: { enabled: last((config) => config.sandbox?.enabled) ?? true },
    worktree: { setup: last((config) => config.worktree?.setup) },
    telemetry: last((config) => config.adapters?.cline?.telemetry) ?? 'off',
    passEnv: [...(last((config) => config.adapters?.cline?.passEnv) ?? [])],
    permissions: {
      defaultMode: last((config) => config.permissions?.defaultMode) ?? 'default',
      allow: union(allowRulesOf),
      ask: union((config) => config.permissions?.ask),
      deny: union((config) => config.permissions?.deny),
    },
    mcpServers: Object.fromEntries(layers.flatMap(({ config, folder }) => serversOf(config.mcpServers, folder))),
    plugins: layers.flatMap(pluginsOf),
    nativeHistoryImport: {
      maxFileSizeBytes: last((config) => config.nativeHistoryImport?.maxFileSizeBytes) ?? LIMITS.historyArtifactBytes,
    },
    sessions: Object.assign({ ...SESSION_DEFAULTS }, ...each((config) => config.sessions)),
  }
}

export function allowRulesOf({ permissions, mcpServers }: Config): string[] {
  return [...(permissions?.allow ?? []), ...approvedTools(mcpServers)]
}
