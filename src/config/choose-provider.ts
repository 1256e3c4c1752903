import type { Env } from '../protocol/api.js'
import { OneworksError } from '../protocol/errors.js'
import { CONNECTION_KEYS } from './connection.js'
import { type Edit, editConfig } from './edit.js'
import { loadSettings } from './load.js'
import { withConfigLock } from './lock.js'
import { PROVIDERS, type Provider } from './providers.js'
import type { AdapterConfig } from './schema.js'

export type ProviderChoice = { provider: string; credentialEnv: string[]; baseUrl?: string; model?: string }

/** Writes the first provider into the global config. It never replaces one, so it cannot send a key elsewhere. */
export function chooseProvider(cwd: string, env: Env, choice: ProviderChoice): void {
  const { provider: name, credentialEnv } = choice
  const [baseUrl, model] = [choice.baseUrl?.trim() || undefined, choice.model?.trim() || undefined]
  const provider = new Map<string, Provider>(Object.entries(PROVIDERS)).get(name)
  const refuse = (message: string, hint: string): OneworksError => new OneworksError('usage', message, hint)
  if (!provider) throw refuse('There is no such provider.', `Choose one of ${Object.keys(PROVIDERS).join(', ')}.`)
  if (credentialEnv.some((variable) => !env[variable])) {
    throw refuse(
      'That variable is not exported.',
      'Give its name, not the key. Export it, then run `oneworks web` again.',
    )
  }
  if (!credentialEnv.length && !provider.keyOptional) {
    throw refuse(
      `${provider.label} needs a key.`,
      `Export ${provider.keyVariables.at(-1)}, then run \`oneworks web\` again.`,
    )
  }
  if (provider.anyModel && !model) throw refuse(`${provider.label} has no default model.`, 'Give a model id.')
  withConfigLock(env, () => {
    const settings = loadSettings(cwd, env)
    if (settings.provider || settings.authMethod) {
      throw refuse('A provider is already configured.', 'To change it, run `oneworks init`.')
    }
    const authMethod = provider.cloudVariables && 'none'
    const keys = credentialEnv.length ? credentialEnv : undefined
    saveConnection(cwd, env, {
      provider: name as AdapterConfig['provider'],
      credentialEnv: keys,
      baseUrl,
      model,
      authMethod,
    })
  })
}

/** Replaces the way that the global config reaches a model. */
export function saveConnection(cwd: string, env: Env, adapter: AdapterConfig): Edit {
  const changes = CONNECTION_KEYS.map((key) => ({ path: ['adapters', 'cline', key], value: adapter[key] }))
  return editConfig(cwd, env, 'global', changes)
}
