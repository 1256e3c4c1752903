import { dirname } from 'node:path'
import type { Env } from '../protocol/api.js'
import type { OneworksError } from '../protocol/errors.js'
import { type ConfigDocument, invalidConfig, type KeyPath, parseConfig, placeOf } from './document.js'
import { explain } from './fields.js'
import { Config } from './schema.js'
import { slipsIn } from './slips.js'
import { type ConfigSource, configSources, type LayerName, readSource } from './sources.js'

export type Fault = { document: ConfigDocument; path: KeyPath; message: string }

/** One config file. `config` must not be used while there are `faults`. */
export type Layer = { name: LayerName; folder: string; document: ConfigDocument; config: Config; faults: Fault[] }

const REMEMBERED_FILES = 64
const remembered = new Map<string, { text: string; layer: Layer }>()

/** Each file is read every time, so nothing is stale; only text that has changed is parsed again. */
export function readLayer(source: ConfigSource): Layer {
  const text = readSource(source)
  const known = remembered.get(source.file)
  if (known?.text === text && known.layer.name === source.layer) return known.layer
  const layer = toLayer(source, text)
  if (remembered.size >= REMEMBERED_FILES) remembered.clear()
  remembered.set(source.file, { text, layer })
  return layer
}

export function readLayers(cwd: string, env: Env): Layer[] {
  return configSources(cwd, env)
    .filter((source) => source.exists)
    .map(readLayer)
}

export function toLayer({ layer, file }: ConfigSource, text: string): Layer {
  const document = parseConfig(file, text)
  const { data, error } = Config.safeParse(document.value, { error: explain })
  const faults = (error?.issues ?? []).flatMap((issue): Fault[] => {
    const path = issue.path as KeyPath
    if (issue.code !== 'unrecognized_keys') return [{ document, path, message: issue.message }]
    return issue.keys.map((key, index) => ({
      document,
      path: [...path, key],
      message: index ? 'unknown key.' : issue.message,
    }))
  })
  const slips = slipsIn(document).map((slip) => ({ document, ...slip }))
  return { name: layer, folder: dirname(file), document, config: data ?? {}, faults: [...slips, ...faults] }
}

export function describeFault({ path, message }: Fault): string {
  return `${path.join('.') || 'the file'}: ${message}`
}

export function faultError(fault: Fault): OneworksError {
  const hint = 'Edit that line, or use `oneworks config set` or `oneworks config unset`.'
  return invalidConfig(placeOf(fault.document, fault.path), describeFault(fault), hint)
}
