import { readFileSync } from 'node:fs'
import { rootCertificates } from 'node:tls'
import type { Dispatcher } from 'undici'
import requestMethods from 'undici/lib/api/index.js'
import BaseDispatcher from 'undici/lib/dispatcher/dispatcher.js'
import EnvHttpProxyAgent from 'undici/lib/dispatcher/env-http-proxy-agent.js'
import type { Env } from '../protocol/api.js'
import { ifExists } from './files.js'
import { noProxyFor, proxyFor } from './proxy.js'

// undici's index does this too, but takes three times as long to load, and a server's first turn waits for it.
Object.assign(BaseDispatcher.prototype, requestMethods)

/** Makes requests as the caller's own programs would: through their proxy, trusting their extra certificates. */
export function createDispatcher(env: Env): Dispatcher {
  const extra = [env.NODE_EXTRA_CA_CERTS, env.SSL_CERT_FILE].flatMap(
    (path) => (path && ifExists(() => readFileSync(path, 'utf8'))) || [],
  )
  const tls = extra.length ? { ca: [...rootCertificates, ...extra] } : {}
  const [httpProxy, httpsProxy] = [proxyFor('http', env), proxyFor('https', env)]
  return new EnvHttpProxyAgent({
    httpProxy,
    httpsProxy,
    noProxy: noProxyFor(env),
    connect: tls,
    requestTls: tls,
    // Given any such options, undici would speak TLS to a SOCKS proxy.
    proxyTls: [httpProxy, httpsProxy].some((url) => url.startsWith('socks')) ? undefined : tls,
    // A model may think for minutes. The turn's own silence limit ends a wait that is too long.
    headersTimeout: 0,
    bodyTimeout: 0,
  })
}
