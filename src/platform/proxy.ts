import type { Env } from '../protocol/api.js'

/** The caller's `NO_PROXY` with loopback added, which no proxy could reach and none should see. */
export function noProxyFor(env: Env): string {
  const listed = (env.no_proxy ?? env.NO_PROXY ?? '').trim()
  return listed === '*' ? listed : [listed, '127.0.0.1,localhost,[::1]'].filter(Boolean).join(',')
}
