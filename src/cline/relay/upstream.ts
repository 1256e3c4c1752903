import type { IncomingHttpHeaders } from 'node:http'
import type { Dispatcher } from 'undici'
import type { Provider } from '../../config/providers.js'
import { isDistinctive, Secrets } from '../../platform/secrets.js'
import type { Env } from '../../protocol/api.js'
import { type Credential, credentialHeaders, KEY_HEADERS, secretsOf } from './credential.js'
import { type Failure, refusal, unreachable } from './failures.js'

export type Endpoint = { provider: Provider; baseUrl: string; credential: Credential }
export type Outgoing = {
  method: string
  url: URL
  headers: IncomingHttpHeaders
  /** Where the key goes, unless the provider has a header of its own. */
  keyHeader: string
  body: Buffer
  signal: AbortSignal
}

const HOP_HEADERS = /^(host|connection|keep-alive|transfer-encoding|te|upgrade|expect|content-length|proxy-.*)$/
const LONGEST_ERROR = 64 * 1024

export function endToEnd(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_HEADERS.test(name)))
}

/** The connection to a provider, and the only place where its key is used. */
export class Upstream {
  readonly base: URL
  /** To be removed from a good answer. A key such as `lm-studio` is left alone there: it may be the model's own word. */
  readonly secrets: Secrets
  #dispatcher: Promise<Dispatcher> | undefined
  #reached = false

  constructor(
    readonly endpoint: Endpoint,
    private readonly callerEnv: Env,
  ) {
    this.base = new URL(endpoint.baseUrl)
    this.secrets = new Secrets(secretsOf(endpoint.credential).filter(isDistinctive))
  }

  /** Loads the HTTP client, which takes a while. */
  prepare(): Promise<Dispatcher> {
    this.#dispatcher ??= import('../../platform/outbound.js').then(({ createDispatcher }) =>
      createDispatcher(this.callerEnv),
    )
    return this.#dispatcher
  }

  /** The address of a path on the provider's host, with the query that `baseUrl` has. */
  at(path: string): URL {
    const url = new URL(this.base.origin + path)
    for (const [name, value] of this.base.searchParams) url.searchParams.set(name, value)
    return url
  }

  /** A good answer, or why there is none. No redirect is followed. It throws once `signal` has aborted. */
  async send({ method, url, body, signal, ...request }: Outgoing): Promise<Dispatcher.ResponseData | Failure> {
    const { credential, provider } = this.endpoint
    // An answer is searched for the key, so it must not be compressed.
    const headers: IncomingHttpHeaders = { ...endToEnd(request.headers), 'accept-encoding': 'identity' }
    for (const name of KEY_HEADERS) delete headers[name]
    const keyHeader = provider.keyHeader ?? request.keyHeader
    Object.assign(headers, await credentialHeaders(credential, { method, url, body, keyHeader }))
    const dispatcher = await this.prepare()
    try {
      const target = { origin: url.origin, path: url.pathname + url.search, method }
      const answer = await dispatcher.request({ ...target, headers, body: body.length ? body : null, signal })
      this.#reached = true
      if (answer.statusCode < 300) return answer
      let text = ''
      for await (const chunk of answer.body.setEncoding('utf8')) {
        text += chunk
        if (text.length > LONGEST_ERROR) break
      }
      // Providers echo a bad key in their errors.
      return refusal(url.host, answer.statusCode, new Secrets(secretsOf(credential)).redact(text), answer.headers)
    } catch (error) {
      signal.throwIfAborted()
      // A server that hung up is there.
      return unreachable(url.origin, error, this.#reached || /other side closed|ECONNRESET$/.test(String(error)))
    }
  }

  async close(): Promise<void> {
    await this.#dispatcher?.then((dispatcher) => dispatcher.destroy()).catch(() => {})
  }
}
