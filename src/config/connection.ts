import type { Fault, Layer } from './layers.js'
import { PROVIDERS } from './providers.js'
import type { AdapterConfig } from './schema.js'

export const CONNECTION_KEYS = ['provider', 'credentialEnv', 'baseUrl', 'model', 'authMethod'] as const
type ConnectionKey = (typeof CONNECTION_KEYS)[number]

/** The settings that decide which credential goes where, each with the layer that gave it. */
export type Connection = {
  values: Pick<AdapterConfig, ConnectionKey>
  origins: Partial<Record<ConnectionKey, Layer>>
}

export function connectionOf(layers: Layer[]): Connection {
  let connection: Connection = { values: {}, origins: {} }
  for (const layer of layers) {
    const adapter = layer.config.adapters?.cline ?? {}
    if (startsAfresh(adapter, connection.values)) connection = { values: {}, origins: {} }
    for (const key of CONNECTION_KEYS.filter((name) => name in adapter)) {
      Object.assign(connection.values, { [key]: adapter[key] })
      connection.origins[key] = layer
    }
  }
  return connection
}

/** Naming a provider drops what earlier layers said. So does choosing a sign-in over their key or their provider. */
function startsAfresh({ provider, authMethod }: AdapterConfig, earlier: Connection['values']): boolean {
  if (provider) return true
  if (!authMethod || authMethod === 'none' || !earlier.provider) return false
  if (PROVIDERS[earlier.provider].cloudVariables) return false
  return earlier.provider !== authMethod || Boolean(earlier.credentialEnv?.length)
}

export function connectionFaults({ values, origins }: Connection): Fault[] {
  const fault = (key: ConnectionKey, message: string): Fault[] => {
    const layer = origins[key]
    return layer ? [{ document: layer.document, path: ['adapters', 'cline', key], message }] : []
  }
  const { provider, credentialEnv = [], authMethod } = values
  if (!provider) {
    const message = 'needs "provider" to be set too.'
    return [...(credentialEnv.length ? fault('credentialEnv', message) : []), ...fault('baseUrl', message)]
  }
  const { keyVariables, cloudVariables } = PROVIDERS[provider]
  const known = [...keyVariables, ...(cloudVariables ?? [])]
  if (provider !== 'openai-compatible' && credentialEnv.some((name) => !known.includes(name))) {
    return fault('credentialEnv', `for ${provider}, it may name only ${known.join(', ')}.`)
  }
  const keys = credentialEnv.filter((name) => !cloudVariables?.includes(name))
  if (keys.length > 1) return fault('credentialEnv', 'may name only one API key.')
  if (keys.length && authMethod && !cloudVariables) {
    return fault('authMethod', 'cannot be combined with an API key in credentialEnv. Keep one of the two.')
  }
  return []
}
