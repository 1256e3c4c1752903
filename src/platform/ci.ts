import type { Env } from '../protocol/api.js'

/** In a CI job nothing may outlive the last command, so nothing is kept warm. */
export function isCi(env: Env): boolean {
  return /^(true|1)$/i.test(env.CI ?? '')
}
