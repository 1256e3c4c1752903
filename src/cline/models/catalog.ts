import { open } from 'node:fs/promises'
import { parseObject } from '../../platform/lines.js'
import type { Model } from '../../protocol/values.js'
import type { Binary } from '../binary/binary.js'

/** In dollars for a million tokens. */
export type Prices = { input: number; output: number; cacheRead?: number; cacheWrite?: number }
export type CatalogModel = Model & { prices: Prices | null }

type Entry = {
  id: string
  name?: string
  contextWindow?: number
  maxInputTokens?: number
  capabilities?: string[]
  pricing?: Prices
}

/** How the catalog begins: `{version:…,providers:{"first provider":{"first model":{id:`. */
const START = /^,providers:\{"?[\w.-]+"?:\{"?[^{}]+:\{id:"/
const STEP = 4 << 20
const LONGEST_CATALOG = 8 << 20

const sections = new Map<string, Promise<CatalogModel[]>>()

/**
 * A provider's models, as Cline knows them. No command prints their windows or prices, so they are read from the table in
 * the binary's JavaScript, as data. Empty where there is no such table.
 */
export function catalogOf(binary: Binary, provider: string): Promise<CatalogModel[]> {
  const key = `${binary.fingerprint} ${provider}`
  const models = sections.get(key) ?? readCatalog(binary.path).then((text) => section(text, provider), noModels)
  sections.set(key, models)
  return models
}

const noModels = (): CatalogModel[] => []

async function readCatalog(path: string): Promise<string> {
  const file = await open(path)
  const buffer = Buffer.allocUnsafe(LONGEST_CATALOG)
  const read = async (from: number, length: number): Promise<Buffer> =>
    buffer.subarray(0, (await file.read(buffer, 0, length, from)).bytesRead)
  try {
    for (let from = 0; ; from += STEP) {
      // The extra bytes are for a start that lies across two steps.
      const bytes = await read(from, STEP + 256)
      if (bytes.length === 0) return ''
      for (let at = bytes.indexOf(',providers:{'); at !== -1; at = bytes.indexOf(',providers:{', at + 1)) {
        if (!START.test(bytes.toString('latin1', at, at + 256))) continue
        return (await read(from + at, LONGEST_CATALOG)).toString('latin1')
      }
    }
  } finally {
    await file.close()
  }
}

function section(catalog: string, provider: string): CatalogModel[] {
  const start = new RegExp(`[,{]"?${provider}"?:(?=\\{[^{}]+:\\{(id|name):")`).exec(catalog)
  if (!start) return []
  const entries = parseObject<Record<string, Entry>>(asJson(catalog.slice(start.index + start[0].length))) ?? {}
  return Object.values(entries)
    .filter(({ capabilities }) => capabilities?.includes('tools'))
    .map(({ id, name = id, contextWindow, maxInputTokens, pricing }) => ({
      ...{ id, name },
      window: Math.min(contextWindow ?? 0, maxInputTokens || Number.POSITIVE_INFINITY) || null,
      prices: pricing?.input || pricing?.output ? pricing : null,
    }))
}

/** The minified object literal at the start of `source`, as JSON. */
function asJson(source: string): string {
  let json = ''
  let depth = 0
  for (const [token, key] of source.matchAll(
    /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|([\w$]+):|![01]|[^"'!\w$]|[\w$]+/gy,
  )) {
    if (key) json += `"${key}":`
    else if (token[0] === '!') json += token === '!0'
    else if (token[0] === "'") json += JSON.stringify(token.slice(1, -1))
    else json += token.replace(/\\x/g, '\\u00')
    if (token === '{') depth++
    if (token === '}' && --depth === 0) break
  }
  return json
}
