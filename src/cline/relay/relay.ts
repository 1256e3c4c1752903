import { randomBytes, timingSafeEqual } from 'node:crypto'
import { once } from 'node:events'
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import type { Dispatcher } from 'undici'
import type { Env } from '../../protocol/api.js'
import type { Problem } from '../../protocol/values.js'
import { type Credential, KEY_HEADERS } from './credential.js'
import { forward, refuse } from './forward.js'

/** The turn on whose behalf the relay works. */
export type Traffic = {
  /** Sees each model request first. A problem refuses it. */
  admit(body: Buffer): Problem | undefined
  /** Bytes came from the provider. */
  onActivity(): void
  /** A request failed. `retry` says whether Cline will try it again. */
  onFailure(problem: Problem, retry: boolean): void
}

/** Stands between one Cline process and its provider, so that Cline never holds the key. */
export class Relay {
  /** What Cline holds instead. It works here alone, and only while this relay lives. */
  readonly standIn = `oneworks-stand-in-${randomBytes(24).toString('hex')}`
  /** Outside a turn, nothing is forwarded. */
  traffic: Traffic | undefined
  readonly #server: Server = createServer(
    { requestTimeout: 0, keepAliveTimeout: 0, noDelay: true },
    (request, response) => {
      this.#handle(request, response).catch(() => response.destroy())
    },
  )
  readonly #upstream: URL
  #dispatcher: Promise<Dispatcher> | undefined
  #reached = false

  constructor(
    baseUrl: string,
    private readonly credential: Credential,
    private readonly callerEnv: Env,
  ) {
    this.#upstream = new URL(baseUrl)
  }

  /** Returns the base URL for Cline. It keeps the provider's path, which Cline completes in ways of its own. */
  async listen(): Promise<string> {
    await once(this.#server.listen(0, '127.0.0.1'), 'listening')
    const { port } = this.#server.address() as AddressInfo
    return `http://127.0.0.1:${port}${this.#upstream.pathname.replace(/\/+$/, '')}`
  }

  /** Loading the HTTP client takes a while, so call this while Cline starts. */
  prepare(): Promise<Dispatcher> {
    this.#dispatcher ??= import('../../platform/outbound.js').then(({ createDispatcher }) =>
      createDispatcher(this.callerEnv),
    )
    return this.#dispatcher
  }

  async close(): Promise<void> {
    this.#server.close()
    this.#server.closeAllConnections()
    await this.#dispatcher?.then((dispatcher) => dispatcher.destroy()).catch(() => {})
  }

  async #handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const keyHeader = KEY_HEADERS.find((name) => this.#isStandIn(request.headers[name]))
    if (!keyHeader) return refuse(response, 401, "This relay accepts only its own Cline process's stand-in key.")
    const url = this.#providerUrl(request.url ?? '')
    if (!url) return refuse(response, 403, 'This relay forwards only to the configured provider.')
    const body = Buffer.concat(await request.toArray())
    const traffic = this.traffic
    if (!traffic) return refuse(response, 400, 'No turn is running.')
    const refusal = request.method === 'POST' ? traffic.admit(body) : undefined
    if (refusal) return refuse(response, 400, refusal.message)
    const dispatcher = await this.prepare()
    const exchange = { request, response, url, body, keyHeader, credential: this.credential, dispatcher, traffic }
    this.#reached = (await forward({ ...exchange, reachedBefore: this.#reached })) || this.#reached
  }

  #isStandIn(header: string | string[] | undefined): boolean {
    const [given, expected] = [Buffer.from(String(header).replace(/^Bearer /i, '')), Buffer.from(this.standIn)]
    return given.length === expected.length && timingSafeEqual(given, expected)
  }

  /** Undefined for a path that leaves the configured base, less a last `/v1`, which Cline replaces for Ollama. */
  #providerUrl(target: string): URL | undefined {
    if (!target.startsWith('/')) return undefined
    const url = new URL(this.#upstream.origin + target)
    for (const [name, value] of this.#upstream.searchParams) url.searchParams.set(name, value)
    return url.pathname.startsWith(`${this.#upstream.pathname.replace(/(\/v1)?\/*$/, '')}/`) ? url : undefined
  }
}
