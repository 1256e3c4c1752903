import type { Settings } from '../config/settings.js'
import type { Env } from '../protocol/api.js'
import type { Binary } from './binary/locate.js'
import type { LaunchSpec } from './launch/launch.js'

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

/** The host runs the commands, so only these variables matter to Cline itself. */
const USED_BY_CLINE = /^(PATH|TZ|LANG|LC_\w+)$|PROXY|CERT|SSL/i

/** Equal exactly when one process would serve both. The relay reads the proxy variables, which may be scrubbed. */
export function processKey({ launch, settings, callerEnv, trustDigest }: ProcessSpec, binary: Binary): string {
  const used = Object.entries(callerEnv).filter(([name]) => USED_BY_CLINE.test(name) || settings.passEnv.includes(name))
  return JSON.stringify([{ ...launch, env: used.sort() }, binary, trustDigest])
}
