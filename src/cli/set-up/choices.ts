import { PROVIDERS, type ProviderName } from '../../config/providers.js'
import type { AdapterConfig } from '../../config/schema.js'
import type { Env } from '../../protocol/api.js'

export type Choice = { label: string; hint?: string; value: AdapterConfig }

const SIGN_INS: Choice[] = [
  { label: 'Sign in with Cline', value: { authMethod: 'cline' } },
  { label: 'Sign in with ClinePass', value: { authMethod: 'cline-pass' } },
  { label: 'Sign in with a ChatGPT subscription', value: { authMethod: 'openai-codex' } },
]

/** Providers whose credentials are in `env` come first, then the sign-ins, then endpoints that may need no key. */
export function choicesFor(env: Env): Choice[] {
  const found: Choice[] = []
  const keyless: Choice[] = []
  for (const provider of Object.keys(PROVIDERS) as ProviderName[]) {
    const { label, keyVariables, cloudVariables, keyOptional } = PROVIDERS[provider]
    const key = keyVariables.filter((name) => env[name]).slice(0, 1)
    const cloud = cloudVariables?.filter((name) => env[name]) ?? []
    const credentialEnv = [...key, ...cloud]
    // Its endpoint is not known yet, so no key is assumed to belong to it.
    if (provider === 'openai-compatible') keyless.push({ label, value: { provider } })
    else if (cloudVariables ? cloud.length : key.length) {
      const value: AdapterConfig = { provider, credentialEnv, ...(cloudVariables && { authMethod: 'none' }) }
      found.push({ label, hint: credentialEnv.join(', '), value })
    } else if (keyOptional) keyless.push({ label, hint: 'on this computer', value: { provider } })
  }
  return [...found, ...SIGN_INS, ...keyless]
}

/** The key variables that would add a provider to the choices. */
export function missingKeyVariables(env: Env): string[] {
  const names = Object.values(PROVIDERS)
    .filter(({ keyOptional, cloudVariables }) => !keyOptional && !cloudVariables)
    .filter(({ keyVariables }) => !keyVariables.some((name) => env[name]))
    .flatMap(({ keyVariables }) => keyVariables.slice(-1))
  return [...new Set(names)]
}
