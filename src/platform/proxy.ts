import type { Env } from '../protocol/api.js'
import { OneworksError } from '../protocol/errors.js'

/** The caller's `NO_PROXY` with loopback added, which no proxy could reach and none should see. */
export function noProxyFor(env: Env): string {
  const listed = (env.no_proxy ?? env.NO_PROXY ?? '').trim()
  return listed === '*' ? listed : [listed, '127.0.0.1,localhost,[::1]'].filter(Boolean).join(',')
}

/** The caller's proxy for a scheme, as a whole URL, or '' for none. As for curl, one with no scheme is an HTTP proxy. */
export function proxyFor(scheme: 'http' | 'https', env: Env): string {
  const name = env[`${scheme}_proxy`] === undefined ? `${scheme.toUpperCase()}_PROXY` : `${scheme}_proxy`
  const given = env[name]?.trim()
  if (!given) return ''
  // Our SOCKS client always leaves names to the proxy, which is all that the `h` asks for.
  const url = given.includes('://') ? given.replace(/^socks(5h)?:/i, 'socks5:') : `http://${given}`
  if (/^(https?|socks5):/i.test(url) && URL.canParse(url)) return url
  // The value is not shown: it may hold a password.
  const hint = 'Give it as http://host:port, https://host:port or socks5://host:port, or unset it.'
  throw new OneworksError('config_invalid', `${name} is not the address of an HTTP or SOCKS5 proxy.`, hint)
}
