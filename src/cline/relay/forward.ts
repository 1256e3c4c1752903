import { once } from 'node:events'
import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from 'node:http'
import type { Dispatcher } from 'undici'
import { isDistinctive, Secrets } from '../../platform/secrets.js'
import { systemCode } from '../../protocol/errors.js'
import type { Problem } from '../../protocol/values.js'
import { type Credential, credentialHeaders, KEY_HEADERS, secretsOf } from './credential.js'

const HOP_HEADERS = /^(host|connection|keep-alive|transfer-encoding|te|upgrade|expect|content-length|proxy-.*)$/

type Exchange = {
  request: IncomingMessage
  response: ServerResponse
  url: URL
  body: Buffer
  keyHeader: string
  credential: Credential
  dispatcher: Dispatcher
  traffic: { onActivity(): void; onFailure(problem: Problem, retry: boolean): void }
  reachedBefore: boolean
}

export function refuse(response: ServerResponse, status: number, message: string): void {
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify({ error: { message } }))
}

/** Sends one request with the real key, and streams the answer back. Returns whether the provider was reached. */
export async function forward(exchange: Exchange): Promise<boolean> {
  const { request, response, url, body, keyHeader, credential, dispatcher, traffic } = exchange
  const cancelled = new AbortController()
  response.on('close', () => response.writableFinished || cancelled.abort())
  // An answer is searched for the key, so it must not be compressed.
  const headers: IncomingHttpHeaders = { ...endToEnd(request.headers), 'accept-encoding': 'identity' }
  for (const name of KEY_HEADERS) delete headers[name]
  const method = request.method ?? 'GET'
  Object.assign(headers, await credentialHeaders(credential, { method, url, body, keyHeader }))

  let answer: Dispatcher.ResponseData
  try {
    const target = { origin: url.origin, path: url.pathname + url.search, method }
    answer = await dispatcher.request({ ...target, headers, body: body.length ? body : null, signal: cancelled.signal })
  } catch (error) {
    if (cancelled.signal.aborted) return false
    // An endpoint that has never answered is more likely mistyped than down for a moment, so Cline is not kept retrying.
    const problem = unreachable(url, error)
    traffic.onFailure(problem, exchange.reachedBefore)
    refuse(response, exchange.reachedBefore ? 502 : 400, problem.message)
    return false
  }

  const status = answer.statusCode
  if (status >= 300) traffic.onFailure(failure(url, status), [408, 409, 429].includes(status) || status >= 500)
  if (status >= 300 && status < 400) {
    await answer.body.dump()
    refuse(response, 400, failure(url, status).message)
    return true
  }
  // Providers echo a bad key in their errors, and Cline would write it to disk.
  const secrets = new Secrets(secretsOf(credential).filter((secret) => status >= 400 || isDistinctive(secret)))
  response.writeHead(status, secrets.redact(endToEnd(answer.headers))).flushHeaders()
  let tail = ''
  for await (const chunk of answer.body) {
    traffic.onActivity()
    const pieces = secrets.split(tail + (chunk as Buffer).toString('latin1'))
    tail = pieces.tail
    if (!response.write(pieces.safe, 'latin1')) await once(response, 'drain', { signal: cancelled.signal })
  }
  response.end(secrets.redact(tail), 'latin1')
  return true
}

function endToEnd(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_HEADERS.test(name)))
}

function unreachable(url: URL, error: unknown): Problem {
  return {
    code: 'provider_unreachable',
    message: `Could not reach ${url.origin}: ${(error as Error).message || systemCode(error)}`,
    hint: 'Check baseUrl and the network. Behind a proxy, check HTTPS_PROXY and NODE_EXTRA_CA_CERTS.',
  }
}

function failure(url: URL, status: number): Problem {
  const from = `(HTTP ${status} from ${url.host})`
  if (status < 400) {
    const message = `The provider answered with a redirect ${from}, and a key is never sent on`
    return { code: 'provider_redirect', message, hint: 'Set baseUrl to the final address.' }
  }
  if (status === 401 || status === 403) {
    const hint = 'Check the variable that credentialEnv names.'
    return { code: 'provider_auth', message: `The provider refused the credentials ${from}`, hint }
  }
  if (status === 429) {
    return { code: 'provider_rate_limited', message: `Rate limited ${from}`, hint: 'Wait a little, then resume.' }
  }
  const hint = status === 404 ? 'Check the model id and baseUrl.' : undefined
  return { code: 'provider_error', message: `The provider gave an error ${from}`, hint }
}
