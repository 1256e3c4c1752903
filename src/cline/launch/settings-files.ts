import { awsRegion, type Route } from './route.js'

/** Once approved, these run further tools without asking. */
export const SUBAGENT_TOOLS = ['spawn_agent', 'ux_verifier']

/** Cline's `global.json`. A provider runs its `search` with nobody asked, so it is off unless the rules allow it. */
export function globalSettings(telemetry: 'off' | 'inherit', disabledTools: string[], search = false): object {
  const tools = { web_search: { enabled: search } }
  return { telemetryOptOut: telemetry === 'off', autoUpdateEnabled: false, disabledTools, tools }
}

/** For Cline's environment. Without it, Cline rewrites old reads of a changed file, and the provider's cache is lost. */
export const STABLE_HISTORY = { CLINE_MESSAGE_BUILDER_MIN_OUTDATED_REWRITE_BYTES: 'disable' }

type Endpoint = { baseUrl?: string; standIn?: string }

/** Cline's `providers.json` for one provider. No login is ever in this file, so none can reach that provider. */
export function providerSettings(route: Exclude<Route, { via: 'login' }>, { baseUrl, standIn }: Endpoint): object {
  const { clineId: provider } = route.provider
  // `--json` ignores CLINE_API_KEY, so the stand-in goes here too.
  const settings = { provider, baseUrl, apiKey: standIn, ...cloudSettings(route, baseUrl) }
  return {
    version: 1,
    providers: { [provider]: { settings, updatedAt: new Date().toISOString(), tokenSource: 'manual' } },
  }
}

/** Cline's `models.json`. A model that is in no catalog would silently become the default one. */
export function modelSettings(provider: string, baseUrl: string | undefined, model: string): object {
  const entry = {
    provider: { name: provider, baseUrl, defaultModelId: model },
    models: { [model]: { id: model, name: model } },
  }
  return { version: 1, providers: { [provider]: entry } }
}

function cloudSettings({ via, provider, cloudVariables }: Exclude<Route, { via: 'login' }>, endpoint?: string): object {
  if (provider.clineId === 'bedrock') {
    const profile = cloudVariables.AWS_PROFILE
    const signing = via === 'cloud' ? { authentication: profile ? 'profile' : 'iam', profile } : {}
    return { aws: { region: awsRegion(cloudVariables), endpoint, ...signing } }
  }
  if (provider.clineId !== 'vertex' || via !== 'cloud') return {}
  const { GCP_PROJECT_ID, GOOGLE_CLOUD_PROJECT, GOOGLE_VERTEX_PROJECT, GOOGLE_VERTEX_LOCATION } = cloudVariables
  return {
    gcp: { projectId: GCP_PROJECT_ID ?? GOOGLE_CLOUD_PROJECT ?? GOOGLE_VERTEX_PROJECT, region: GOOGLE_VERTEX_LOCATION },
  }
}
