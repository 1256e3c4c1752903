import {
  type Assets,
  expandCommand,
  loginTokens,
  NativeSessions,
  type ProcessSpec,
  routeFor,
  routeSecrets,
  selectAssets,
} from '../cline/index.js'
import type { Settings } from '../config/settings.js'
import { requireTrust, trustOf } from '../config/trust.js'
import { type Scrubbed, scrub } from '../exec/environment.js'
import { checkMcpSelection, mcpVariables } from '../mcp/variables.js'
import { mayRead } from '../permissions/index.js'
import type { Layout } from '../platform/paths.js'
import { userHome } from '../platform/paths.js'
import type { Secrets } from '../platform/secrets.js'
import type { Env } from '../protocol/api.js'
import type { Effort } from '../protocol/modes.js'
import type { SessionRecord } from '../store/session-index.js'

export type SetupInput = Pick<SessionRecord, 'cwd' | 'project' | 'options' | 'origin'> & {
  id?: string
  rules?: SessionRecord['rules']
  /** The options that were given just now. Their names must exist; remembered ones may since have been deleted. */
  given?: SessionRecord['options']
}

/** What the config, the flags and the caller's environment say about one turn, so that nothing has to watch for changes. */
export type Setup = {
  session: SetupInput
  settings: Settings
  callerEnv: Env
  scrubbed: Scrubbed
  effort: Effort | undefined
  assets: Assets
  /** The assets as the files are now. */
  selectAssets(): Assets
  expandCommand(text: string): string
  process: ProcessSpec
}

export function makeSetup(
  session: SetupInput,
  settings: Settings,
  callerEnv: Env,
  { layout, secrets }: { layout: Layout; secrets: Secrets },
): Setup {
  const { cwd, project, options, given = {} } = session
  const { clineVersion } = options
  const trust = trustOf(cwd, callerEnv, { clineVersion })
  if (!trust.trusted) requireTrust(cwd, callerEnv, { clineVersion })
  const route = routeFor(settings, callerEnv)
  const scrubbed = scrub(callerEnv, settings.passEnv, [...settings.credentialEnv, ...mcpVariables(settings.mcpServers)])
  secrets.add([...scrubbed.secrets, ...loginTokens(layout), ...routeSecrets(route)])
  checkMcpSelection(settings.mcpServers, given)
  const place = assetPlace(session, settings, callerEnv, layout)
  const effort = options.effort === 'default' ? undefined : (options.effort ?? settings.effort)
  const assets = selectAssets({ ...place, given })
  const runsCode =
    assets.code.hooks.length > 0 ||
    assets.code.plugins ||
    trust.items.some(({ file }) => !/^\.oo\.(dev\.)?config\.\w+$/.test(file))
  const launch: ProcessSpec['launch'] = {
    cwd,
    nativeFolder: NativeSessions.of(layout, project).folder,
    env: scrubbed.env,
    route,
    model: options.model ?? settings.model,
    effort: route.via === 'relay' ? undefined : effort,
    telemetry: settings.telemetry,
    plain: !runsCode,
  }
  return {
    session,
    settings,
    callerEnv,
    scrubbed,
    effort,
    assets,
    selectAssets: () => selectAssets({ ...place, given: {} }),
    expandCommand: (text) => expandCommand(text, place),
    process: {
      launch,
      settings,
      callerEnv,
      version: clineVersion,
      trustDigest: trust.digest,
    },
  }
}

/** What is loaded unasked must be free to read in the `default` mode, so that a clone's link leaks nothing under `--yolo`. */
export function assetPlace(
  { cwd, options, rules }: Pick<SetupInput, 'cwd' | 'options' | 'rules'>,
  { project, permissions }: Settings,
  env: Env,
  layout: Layout,
) {
  const context = {
    ...{ cwd, project, userHome: userHome(env), agentHome: layout.homes, oneworksHome: layout.home },
    ...{ mode: 'default' as const, pluginFiles: [], sandbox: false, madeBySession: () => false },
    rules: { ...permissions, deny: [...permissions.deny, ...(rules?.deny ?? [])] },
  }
  return {
    ...{ cwd, project, options, oneworksHome: layout.home },
    mayRead: (path: string, folder: string): boolean =>
      mayRead(path, { ...context, addDirs: [folder, ...(options.addDirs ?? [])] }),
  }
}
