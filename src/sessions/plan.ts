import { statSync } from 'node:fs'
import { type Assets, selectAssets } from '../cline/assets/assets.js'
import type { Binary } from '../cline/binary/locate.js'
import type { LaunchSpec } from '../cline/launch/launch.js'
import { routeFor, routeSecrets } from '../cline/launch/route.js'
import { loginTokens } from '../cline/login-store.js'
import { NativeSessions } from '../cline/native-sessions.js'
import type { Settings } from '../config/settings.js'
import { scrub } from '../exec/environment.js'
import { checkMcpSelection, mcpVariables } from '../mcp/variables.js'
import type { Layout } from '../platform/paths.js'
import type { Secrets } from '../platform/secrets.js'
import type { Env } from '../protocol/api.js'
import { OneworksError } from '../protocol/errors.js'
import type { SessionRecord } from '../store/session-index.js'

export type PlanInput = Pick<SessionRecord, 'cwd' | 'project' | 'options' | 'origin'> & {
  /** The options that were given just now. Their names must exist; remembered ones may since have been deleted. */
  given?: SessionRecord['options']
}

/** What the config, the flags and the caller's environment say about the next turn. It is made afresh for each. */
export type Plan = {
  session: PlanInput
  settings: Settings
  callerEnv: Env
  assets: Assets
  launch: Omit<LaunchSpec, 'binary'>
}

/** Throws whatever would keep a session from starting: config, trust, a missing key, a missing folder. */
export type Planner = (session: PlanInput, callerEnv: Env) => Plan

export function makePlan(
  session: PlanInput,
  settings: Settings,
  callerEnv: Env,
  layout: Layout,
  secrets: Secrets,
): Plan {
  const { cwd, project, options, given = {} } = session
  const route = routeFor(settings, callerEnv)
  const scrubbed = scrub(callerEnv, settings.passEnv, [...settings.credentialEnv, ...mcpVariables(settings.mcpServers)])
  secrets.add([...scrubbed.secrets, ...loginTokens(layout), ...routeSecrets(route)])
  checkMcpSelection(settings.mcpServers, given)
  return {
    session,
    settings,
    callerEnv,
    assets: selectAssets({ cwd, project, oneworksHome: layout.home, options, given }),
    launch: {
      cwd,
      nativeFolder: NativeSessions.of(layout, project).folder,
      env: scrubbed.env,
      route,
      model: options.model ?? settings.model,
      telemetry: settings.telemetry,
    },
  }
}

/** Equal exactly when one Cline process would serve both. The relay reads the proxy variables, which may be scrubbed. */
export function processKey({ launch, callerEnv }: Plan, binary: Binary): string {
  const { HTTPS_PROXY, https_proxy, HTTP_PROXY, http_proxy } = callerEnv
  return JSON.stringify([launch, binary, HTTPS_PROXY, https_proxy, HTTP_PROXY, http_proxy])
}

export function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory()
  } catch {
    return false
  }
}

export function requireFolder(cwd: string): void {
  if (isFolder(cwd)) return
  const hint = 'To continue the session in the current project, add --here.'
  throw new OneworksError('folder_missing', `The session's folder, ${cwd}, does not exist.`, hint)
}
