import { PROVIDERS, type Provider } from '../../config/providers.js'
import type { Settings } from '../../config/settings.js'
import type { Env } from '../../protocol/api.js'
import { OneworksError } from '../../protocol/errors.js'
import type { Effort } from '../../protocol/modes.js'
import { type Credential, secretsOf } from '../relay/credential.js'

/** How a session's model requests reach the provider. It holds secrets, and lives in memory only. */
export type Route =
  /** Through our relay, which alone holds the key. */
  | {
      via: 'relay'
      provider: Provider
      baseUrl: string
      credential: Credential
      cloudVariables: Record<string, string>
    }
  /** Straight from Cline, whose cloud SDK finds its credentials in a profile or a file. */
  | { via: 'cloud'; provider: Provider; baseUrl?: string; cloudVariables: Record<string, string> }
  /** Straight from Cline, with its stored login, to the service that issued it. */
  | { via: 'login' }

/** Their clients add no path to `baseUrl`, and a server of their kind may well answer at its root. */
const ANY_PATH = [PROVIDERS['openai-compatible'], PROVIDERS.openai]

type Connection = Pick<Settings, 'provider' | 'credentialEnv' | 'baseUrl' | 'authMethod'>

export function routeFor({ provider: name, credentialEnv, baseUrl, authMethod }: Connection, env: Env): Route {
  const provider = name && PROVIDERS[name]
  if (!provider || (credentialEnv.length === 0 && (name === 'cline' || name === 'cline-pass'))) {
    if (!baseUrl && authMethod !== 'none') return { via: 'login' }
    const message = 'This config needs a provider and its key: a Cline login is never sent to another endpoint.'
    throw new OneworksError('config_invalid', message, 'Set provider and credentialEnv, or run `oneworks init`.')
  }
  const values = credentialEnv.map((variable): [string, string] => [variable, selectedValue(variable, env)])
  const isCloud = ([variable]: [string, string]): boolean => provider.cloudVariables?.includes(variable) ?? false
  const { AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, AWS_SESSION_TOKEN, ...cloudVariables } = Object.fromEntries(
    values.filter(isCloud),
  )
  const region = awsRegion(cloudVariables)
  const aws = awsKeys(AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, AWS_SESSION_TOKEN, region)
  const credential = values.find((entry) => !isCloud(entry))?.[1] ?? aws
  if (credential === null && provider.cloudVariables) return { via: 'cloud', provider, baseUrl, cloudVariables }
  if (credential === null && !provider.keyOptional) {
    const hint = `Add \`credentialEnv: [${provider.keyVariables[0]}]\` beside the provider, or run \`oneworks init\`.`
    throw new OneworksError('credential_missing', `The provider ${name} needs a key, and none is selected.`, hint)
  }
  return { via: 'relay', provider, baseUrl: apiAddress(provider, baseUrl, region), credential, cloudVariables }
}

/** Takes `baseUrl` as the provider's SDK would, which for several is without the path that Cline needs. */
function apiAddress(provider: Provider, baseUrl: string | undefined, region: string): string {
  const usual = provider.baseUrl.replace('{region}', region)
  if (!baseUrl && usual.includes('{resource}')) {
    const hint = `Set baseUrl beside the provider, in the form ${usual.replace('{resource}', 'RESOURCE')}.`
    throw new OneworksError('config_invalid', `${provider.label} has no address that is the same for all.`, hint)
  }
  if (!baseUrl) return usual
  const url = new URL(baseUrl)
  const path = url.pathname.replace(/\/+$/, '')
  if (provider.clineId === 'anthropic' && !path.endsWith('/v1')) url.pathname = `${path}/v1`
  else if (!path && !ANY_PATH.includes(provider)) url.pathname = usual.replace(/^\w+:\/\/[^/]*/, '')
  return url.href
}

/** The values that only the relay may hold. */
export function routeSecrets(route: Route): string[] {
  return route.via === 'relay' ? secretsOf(route.credential) : []
}

/**
 * For `cline --acp`. With no relay to set the effort, Cline must, and it has no way to leave it to the provider: unless
 * told otherwise it switches reasoning off. `medium` is its own choice for reasoning that is on. 3.0.57 ignores this.
 */
export function effortArguments(route: Route, effort: Effort | undefined): string[] {
  return route.via === 'relay' ? [] : ['--thinking', effort ?? 'medium']
}

/** Bedrock and Vertex credentials never stand in for the explicit choice of a sign-in method. */
export function needsSignInChoice(route: Route): boolean {
  return route.via === 'login' || route.provider.cloudVariables !== undefined
}

export function awsRegion(cloudVariables: Record<string, string>): string {
  const region = cloudVariables.AWS_REGION ?? 'us-east-1'
  if (/^[a-z0-9-]+$/.test(region)) return region
  throw new OneworksError('config_invalid', 'AWS_REGION is not the name of a region.', 'Use one such as us-east-1.')
}

function awsKeys(
  accessKeyId: string | undefined,
  secretAccessKey: string | undefined,
  sessionToken: string | undefined,
  region: string,
): Credential {
  if (accessKeyId && secretAccessKey) return { accessKeyId, secretAccessKey, sessionToken, region }
  if (!accessKeyId && !secretAccessKey && !sessionToken) return null
  throw new OneworksError(
    'credential_missing',
    'AWS keys come as a pair.',
    'Name both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY in credentialEnv.',
  )
}

function selectedValue(variable: string, env: Env): string {
  // A key read from a file often ends in a line break.
  const value = env[variable]?.trim()
  if (!value) {
    const hint = `Export ${variable} and run the command again. For the web app, run \`oneworks web\` again.`
    throw new OneworksError('credential_missing', `${variable} is not set, and credentialEnv selects it.`, hint)
  }
  if (/\p{Cc}/u.test(value) || (/KEY|TOKEN/.test(variable) && /[^ -~]/.test(value))) {
    const message = `${variable} holds a character that no key has, such as a line break or a curly quote.`
    throw new OneworksError('credential_missing', message, 'Copy the key again.')
  }
  return value
}
