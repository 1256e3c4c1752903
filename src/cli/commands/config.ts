import { parse, stringify } from 'yaml'
import { placeOf, valueAt } from '../../config/document.js'
import { type Edit, editConfig, sourceOf } from '../../config/edit.js'
import { asConfig, checkKey } from '../../config/keys.js'
import { describeFault, readLayer } from '../../config/layers.js'
import { configSources, ignoredKeys, loadSettings } from '../../config/load.js'
import type { LayerName } from '../../config/sources.js'
import { OneworksError, toProblem } from '../../protocol/errors.js'
import type { ConfigFlags } from '../flags.js'
import { printJson, printLine, printNote } from '../output.js'

export function listConfig(flags: ConfigFlags): void {
  printValue(contentsOf(flags.source), flags)
  if (flags.json) return
  for (const source of configSources(process.cwd(), process.env)) {
    if (flags.source && flags.source !== source.layer) continue
    const ignored = ignoredKeys(source)
    const remark = ignored.length ? ` (ignored: ${ignored.join(', ')})` : ''
    printNote(`${source.layer}: ${source.exists ? source.file : 'no file'}${remark}`)
  }
}

export function getConfig(key: string, flags: ConfigFlags): void {
  const path = key.split('.')
  const value = valueAt(contentsOf(flags.source, path), path)
  if (value == null) {
    checkKey(path)
    throw new OneworksError('not_set', `${key} is not set${flags.source ? ` in the ${flags.source} config` : ''}.`)
  }
  printValue(value, flags)
}

export function setConfig(key: string, text: string, flags: ConfigFlags): void {
  const path = key.split('.')
  checkKey(path)
  const set = (value: unknown): Edit => editConfig(process.cwd(), process.env, layerOf(flags), [{ path, value }])
  const value = parseValue(text)
  try {
    report(`Set ${key} in`, set(value), flags)
  } catch (error) {
    // A model id or a command may look like a number.
    if (typeof value === 'object' || !toProblem(error).message.includes('must be text')) throw error
    report(`Set ${key} in`, set(text), flags)
  }
}

export function unsetConfig(key: string, flags: ConfigFlags): void {
  const path = key.split('.')
  const sources = configSources(process.cwd(), process.env)
  const target = sourceOf(sources, layerOf(flags), [path])
  const holders = sources.filter((source) => valueAt(readLayer(source).document.value, path) !== undefined)
  if (holders.includes(target)) {
    const edit = editConfig(process.cwd(), process.env, target.layer, [{ path, value: undefined }])
    report(`Removed ${key} from`, edit, flags)
    return
  }
  checkKey(path)
  const elsewhere = holders.map(({ layer }) => ` To remove it from the ${layer} config, add --source ${layer}.`)
  printNote(`${key} is not set in the ${target.layer} config.${elsewhere.join('')}`)
  if (flags.json) printJson({ file: null, trusted: [] })
}

function layerOf(flags: ConfigFlags): LayerName {
  return flags.source ?? 'project'
}

/** One file as it stands, faults and all, or every layer merged, with the defaults. */
function contentsOf(layer: LayerName | undefined, path: string[] = []): unknown {
  if (!layer) return asConfig(loadSettings(process.cwd(), process.env))
  return readLayer(sourceOf(configSources(process.cwd(), process.env), layer, [path])).document.value
}

/** Lists, mappings, numbers and booleans are read as YAML. Anything else is text as typed, `#` and `:` included. */
function parseValue(text: string): unknown {
  if (!/^([[{].*|-?\d+(\.\d+)?|true|false)$/s.test(text)) return text
  try {
    return parse(text, { prettyErrors: false, logLevel: 'error' })
  } catch (error) {
    const hint = `Write a list as '["a", "b"]' and a mapping as '{key: value}'.`
    throw new OneworksError('usage', `The value does not parse: ${toProblem(error).message}`, hint)
  }
}

function printValue(value: unknown, flags: ConfigFlags): void {
  if (flags.json) printJson(value)
  else printLine(typeof value === 'string' ? value : stringify(value, { lineWidth: 0 }).trimEnd())
}

function report(action: string, { file, trusted, faults }: Edit, flags: ConfigFlags): void {
  if (flags.json) printJson({ file, trusted })
  else printNote(`${action} ${file}`)
  for (const reason of trusted) printNote(`Trusted: ${reason}`)
  for (const fault of faults) {
    printNote(`Still wrong: ${placeOf(fault.document, fault.path)}: ${describeFault(fault)}`, 'yellow')
  }
}
