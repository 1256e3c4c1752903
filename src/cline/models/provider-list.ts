import { closest, distance } from 'fastest-levenshtein'
import { OneworksError } from '../../protocol/errors.js'
import type { Model } from '../../protocol/values.js'
import type { Upstream } from '../relay/upstream.js'

/** The fields in which one server or another describes a model. */
type Entry = {
  id?: string
  name?: string
  display_name?: string
  displayName?: string
  supportedGenerationMethods?: string[]
  meta?: { n_ctx?: number } | null
} & Partial<Record<(typeof WINDOW_FIELDS)[number], unknown>>
type List = { data?: Entry[]; models?: Entry[] }

const WINDOW_FIELDS = [
  'max_input_tokens',
  'inputTokenLimit',
  'context_length',
  'context_window',
  'max_context_length',
  'max_model_len',
] as const
const DEADLINE_MS = 10_000

/** Asks the provider for its models. Empty for one that is known to list none; any other failure throws. */
export async function fetchModels(upstream: Upstream): Promise<Model[]> {
  const base = upstream.base.pathname.replace(/\/+$/, '')
  switch (upstream.endpoint.provider.modelList) {
    case 'openai':
      return modelsIn(await ask(upstream, `${base}/models`))
    case 'anthropic':
      return modelsIn(await ask(upstream, `${base}/models?limit=1000`, 'x-api-key'))
    case 'gemini':
      return modelsIn(await ask(upstream, `${base}/models?pageSize=1000`, 'x-goog-api-key'))
    case 'ollama':
      return modelsIn(await ask(upstream, `${ollamaRoot(upstream)}/api/tags`))
    default:
      return []
  }
}

/** Ollama's list has no windows. A `num_ctx` in the model's own settings is a choice that its user made. */
export async function fetchOllamaWindow(upstream: Upstream, model: string): Promise<number | null> {
  type Shown = { parameters?: string; model_info?: Record<string, unknown> }
  const shown = await ask<Shown>(upstream, `${ollamaRoot(upstream)}/api/show`, 'authorization', { model })
  const { parameters = '', model_info: facts = {} } = shown
  const trained = windowOf([facts[`${facts['general.architecture']}.context_length`]])
  const chosen = windowOf([Number(/^num_ctx\s+(\d+)/m.exec(parameters)?.[1])])
  return chosen && trained ? Math.min(chosen, trained) : (chosen ?? trained)
}

/** The next step for an id that the provider does not have. */
export function suggestModel(id: string, models: Model[]): string {
  const ids = models.map((model) => model.id.replace(/:latest$/, ''))
  const nearest = ids.length ? closest(id, ids) : id
  const meant = distance(id, nearest) <= Math.max(2, id.length / 3) ? nearest : ids.find((other) => other.includes(id))
  return `${meant && meant !== id ? `Did you mean ${meant}? ` : ''}Run \`oneworks models\` to see the provider's models.`
}

function ollamaRoot({ base }: Upstream): string {
  return base.pathname.replace(/(\/v1|\/api)?\/*$/, '')
}

async function ask<Answer = List>(
  upstream: Upstream,
  path: string,
  keyHeader = 'authorization',
  question?: object,
): Promise<Answer> {
  const version = keyHeader === 'x-api-key' ? { 'anthropic-version': '2023-06-01' } : {}
  const signal = AbortSignal.timeout(DEADLINE_MS)
  try {
    const answer = await upstream.send({
      ...{ method: question ? 'POST' : 'GET', url: upstream.at(path), keyHeader, signal },
      headers: { 'content-type': 'application/json', ...version },
      body: Buffer.from(question ? JSON.stringify(question) : ''),
    })
    if ('problem' in answer) throw OneworksError.from(answer.problem)
    return JSON.parse(upstream.secrets.redact(await answer.body.text())) ?? {}
  } catch (error) {
    if (error instanceof OneworksError) throw error
    const what = signal.aborted ? `did not list its models within ${DEADLINE_MS / 1000} s` : 'sent no list of models'
    const code = signal.aborted ? 'provider_unreachable' : 'provider_error'
    throw new OneworksError(code, `${upstream.base.host} ${what}.`, 'Check baseUrl and the network.')
  }
}

function modelsIn(list: List | Entry[]): Model[] {
  const entries = Array.isArray(list) ? list : (list.data ?? list.models)
  return (Array.isArray(entries) ? entries : []).flatMap((entry) => {
    const id = entry?.id ?? entry?.name?.replace(/^models\//, '')
    if (typeof id !== 'string' || entry.supportedGenerationMethods?.includes('generateContent') === false) return []
    const name = String(entry.display_name ?? entry.displayName ?? entry.name ?? id)
    return [{ id, name, window: windowOf([entry.meta?.n_ctx, ...WINDOW_FIELDS.map((field) => entry[field])]) }]
  })
}

function windowOf(candidates: unknown[]): number | null {
  return candidates.find((value): value is number => Number.isInteger(value) && (value as number) > 0) ?? null
}
