import type { Settings } from '../config/settings.js'
import type { Env } from '../protocol/api.js'
import type { Assets } from './assets/assets.js'
import type { Binary } from './binary/locate.js'
import type { LaunchSpec, Tools } from './launch/launch.js'

/** All that decides which Cline process a session gets. */
export type ProcessSpec = {
  launch: Omit<LaunchSpec, 'binary'>
  settings: Settings
  callerEnv: Env
  /** The managed version that was chosen in place of the configured binary. */
  version: string | undefined
  /** Some versions load workspace files as they start, so a process is only as good as the trust it started under. */
  trustDigest: string
}

/** What a session gives a process once it has one. Cline reads it at the first prompt or load, and never again. */
export type Equipment = Tools & { assets: Assets }

/** The host runs the commands, so only these variables matter to Cline itself. */
const USED_BY_CLINE = /^(PATH|TZ|LANG|LC_\w+)$|PROXY|CERT|SSL/i

/** Equal exactly when one process would serve both. The relay reads the proxy variables, which may be scrubbed. */
export function processKey({ launch, settings, callerEnv, trustDigest }: ProcessSpec, binary: Binary): string {
  const used = Object.entries(callerEnv).filter(([name]) => USED_BY_CLINE.test(name) || settings.passEnv.includes(name))
  return JSON.stringify([{ ...launch, env: used.sort() }, binary, trustDigest])
}

/** Equal exactly when a session would be started in the same process, and be given the same. */
export function sessionKey(spec: ProcessSpec, binary: Binary, equipment: Equipment): string {
  return processKey(spec, binary) + JSON.stringify([equipment, spec.settings.authMethod])
}
