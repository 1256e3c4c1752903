import { withDeadline } from '../../platform/abort.js'
import { digest } from '../../platform/digest.js'
import type { Env } from '../../protocol/api.js'
import { OneworksError } from '../../protocol/errors.js'
import type { Model, Usage } from '../../protocol/values.js'
import type { Binary } from '../binary/binary.js'
import type { Route } from '../launch/route.js'
import { type Endpoint, Upstream } from '../relay/upstream.js'
import { type CatalogModel, catalogOf, type Prices } from './catalog.js'
import { fetchModels, fetchOllamaWindow, suggestModel } from './provider-list.js'

export type { Prices } from './catalog.js'

/** Whose catalog to read. `signIn` is the chosen method, on a route that has no provider. */
export type Cline = { binary: Binary | undefined; signIn?: string }
export type ModelFacts = { window: number | null; prices: Prices | null }

/** A ChatGPT subscription has OpenAI's main models from GPT-5.4 on, and takes less at once than the API does. */
const NOT_IN_SUBSCRIPTION = /^(?!gpt-(5\.[4-9]|[6-9]))|-pro|-nano/
const SUBSCRIPTION_WINDOW = 272_000
const FRESH_MS = 60_000
/** The longest that a turn waits for a list. A later one finds it in the cache. */
const PATIENCE_MS = 2000
const MOST_CACHED = 50

type Listing = { askedAt: number; next: Promise<Model[]>; last?: Model[] }
const listings = new Map<string, Listing>()

/** The provider's own list where it has one, else Cline's. It throws when the provider refuses the key, or is not there. */
export async function listModels(route: Route, env: Env, cline: Cline): Promise<Model[]> {
  const [listed, catalog] = await Promise.all([
    route.via === 'relay' ? askProvider(route, env, (ids) => ids).catch(noListIsEmpty) : [],
    catalogFor(route, cline),
  ])
  return (listed.length ? listed : catalog).map(({ id, name, window }) => {
    const known = catalog.find((model) => model.id === id)
    return { id, name: name === id ? (known?.name ?? id) : name, window: window ?? known?.window ?? null }
  })
}

/**
 * What is known of a model. The provider is waited for only where Cline's catalog lacks it, and only the first time.
 * It throws for a model that cannot work, and never because the provider gave no list.
 */
export async function lookUpModel(route: Route, id: string | undefined, env: Env, cline: Cline): Promise<ModelFacts> {
  if (!id && route.via !== 'login' && route.provider.needsModel) {
    const hint = 'Set `model` beside the provider, or pass --model.'
    throw new OneworksError('config_invalid', `${route.provider.label} has no default model.`, hint)
  }
  if (!id) return { window: null, prices: null }
  const known = (await catalogFor(route, cline)).find((model) => model.id === id)
  const facts = { window: known?.window ?? null, prices: known?.prices ?? null }
  if (route.via !== 'relay' || !route.provider.modelList) return facts

  const listing = listingFor(route, id, env, FRESH_MS)
  const wait = ({ next }: Listing): Promise<Model[]> => withDeadline(next, PATIENCE_MS, Error).catch(() => [])
  const cached = listing.last
  let listed = cached ?? (known ? [] : await wait(listing))
  const isMissing = (): boolean => Boolean(route.provider.listsAll && listed.length && !known && !find(listed, id))
  // The model may have come since the list was made.
  if (cached && isMissing()) listed = await wait(listingFor(route, id, env, 0))
  if (isMissing()) {
    throw new OneworksError('model_unknown', `${route.provider.label} has no model "${id}".`, suggestModel(id, listed))
  }
  // A server with one model, such as llama-server, answers to any id.
  const model = find(listed, id) ?? (listed.length === 1 && !known ? listed[0] : undefined)
  return { ...facts, window: model?.window ?? facts.window }
}

/** Fills in the cost, where the provider stated none and the prices are known. */
export function priced(usage: Usage, prices: Prices | null): Usage {
  if (usage.costUsd !== null || !prices) return usage
  const { inputTokens, outputTokens, cacheReadTokens: read, cacheWriteTokens: written } = usage
  const cached = read * (prices.cacheRead || prices.input) + written * (prices.cacheWrite || prices.input)
  const total = (inputTokens - read - written) * prices.input + cached + outputTokens * prices.output
  return { ...usage, costUsd: total / 1e6 }
}

/** Lists leave out aliases: `name` for `name:latest` or `name-20251001`, and OpenRouter's `name:nitro` and `@preset/…`. */
function find(models: Model[], id: string): Model | undefined {
  const bare = (name: string): string => name.toLowerCase().replace(/^models\/|[:-]latest$|(-0)?-\d{8}$|-0$/g, '')
  if (id.includes('@preset/')) return { id, name: id, window: null }
  return (
    models.find((model) => model.id === id) ??
    models.find((model) => bare(model.id) === bare(id)) ??
    models.find((model) => model.id.includes('/') && model.id === id.replace(/:\w+$/, ''))
  )
}

function listingFor(endpoint: Endpoint, id: string, env: Env, freshMs: number): Listing {
  const { baseUrl, credential, provider } = endpoint
  const key = digest([provider.label, baseUrl, credential, provider.modelList === 'ollama' && id])
  const earlier = listings.get(key)
  if (earlier && Date.now() - earlier.askedAt < freshMs) return earlier
  const next = askProvider(endpoint, env, (models) => [find(models, id) ?? []].flat()).catch(() => [])
  const listing: Listing = { askedAt: Date.now(), next, last: earlier?.last }
  void next.then((models) => {
    listing.last = models
    // A local server that was not running yet may be in a moment.
    if (models.length === 0 && provider.modelList === 'ollama') listings.delete(key)
  })
  if (listings.size >= MOST_CACHED) listings.clear()
  listings.set(key, listing)
  return listing
}

/** `measured` picks the models whose windows are worth a request each, where the list has none. */
async function askProvider(endpoint: Endpoint, env: Env, measured: (models: Model[]) => Model[]): Promise<Model[]> {
  const upstream = new Upstream(endpoint, env)
  try {
    const models = await fetchModels(upstream)
    for (const model of endpoint.provider.modelList === 'ollama' ? measured(models) : []) {
      model.window = await fetchOllamaWindow(upstream, model.id).catch(() => null)
    }
    return models
  } finally {
    await upstream.close()
  }
}

function noListIsEmpty(error: unknown): Model[] {
  if (error instanceof OneworksError && ['provider_error', 'model_unknown'].includes(error.code)) return []
  throw error
}

async function catalogFor(route: Route, { binary, signIn }: Cline): Promise<CatalogModel[]> {
  const name =
    route.via === 'login' ? signIn : route.provider.anyModel ? route.provider.catalog : route.provider.clineId
  if (!binary || !name) return []
  // Cline's service has a few models of its own, and passes the rest on to OpenRouter.
  if (name === 'cline')
    return [...(await catalogOf(binary, name)), ...(await catalogOf(binary, 'openrouter'))].filter(isFirstOfItsId)
  if (name !== 'openai-codex') return catalogOf(binary, name)
  const models = await catalogOf(binary, 'openai-native')
  return models
    .filter(({ id }) => !NOT_IN_SUBSCRIPTION.test(id))
    .map((model) => ({
      ...model,
      window: Math.min(model.window ?? 0, SUBSCRIPTION_WINDOW) || null,
      prices: null,
    }))
}

function isFirstOfItsId({ id }: Model, index: number, models: Model[]): boolean {
  return models.findIndex((model) => model.id === id) === index
}
