import { randomBytes, timingSafeEqual } from 'node:crypto'
import { once } from 'node:events'
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import type { Provider } from '../../config/providers.js'
import type { Env } from '../../protocol/api.js'
import { toProblem } from '../../protocol/errors.js'
import type { Problem } from '../../protocol/values.js'
import { fetchModels, suggestModel } from '../models/provider-list.js'
import { type Credential, KEY_HEADERS } from './credential.js'
import { Downstream, refuse } from './downstream.js'
import { Exchange, PACE } from './exchange.js'
import type { Format } from './formats/format.js'
import { formatAt } from './formats/index.js'
import { ModelRequest } from './model-request.js'
import { Notes } from './notes.js'
import type { RelayedTurn } from './relayed-turn.js'
import { endToEnd, type Outgoing, Upstream } from './upstream.js'

export { overflowIn } from './failures.js'
export type { RelayedTurn } from './relayed-turn.js'

type Served = {
  turn: RelayedTurn
  /** Once a request has failed for good, Cline's own retries get the same answer. */
  failure?: Problem
}

/** Stands between one Cline process and its provider, so that Cline never holds the key. */
export class Relay {
  /** What Cline holds instead. It works here alone, and only while this relay lives. */
  readonly standIn = `oneworks-stand-in-${randomBytes(24).toString('hex')}`
  pace = PACE
  readonly #server: Server = createServer(
    { requestTimeout: 0, keepAliveTimeout: 0, noDelay: true },
    (request, response) => {
      this.#handle(request, response).catch(() => response.destroy())
    },
  )
  readonly #upstream: Upstream
  readonly #efforts = new Map<string, ReturnType<Format['efforts']>>()
  #served: Served | undefined
  #notes: Notes | undefined

  constructor(baseUrl: string, credential: Credential, callerEnv: Env, provider: Provider) {
    this.#upstream = new Upstream({ provider, baseUrl, credential }, callerEnv)
  }

  get host(): string {
    return this.#upstream.base.host
  }

  get serving(): RelayedTurn | undefined {
    return this.#served?.turn
  }

  /** Set for the length of each prompt. Outside one, nothing is forwarded. */
  set serving(turn: RelayedTurn | undefined) {
    this.#served = turn && { turn }
  }

  /** Returns the base URL for Cline. It keeps the provider's path, which Cline completes in ways of its own. */
  async listen(): Promise<string> {
    await once(this.#server.listen(0, '127.0.0.1'), 'listening')
    const { port } = this.#server.address() as AddressInfo
    return `http://127.0.0.1:${port}${this.#upstream.base.pathname.replace(/\/+$/, '')}`
  }

  /** Loading the HTTP client takes a while, so call this while Cline starts. */
  async prepare(): Promise<void> {
    await this.#upstream.prepare()
  }

  async close(): Promise<void> {
    this.#server.close()
    this.#server.closeAllConnections()
    await this.#upstream.close()
  }

  async #handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const keyHeader = KEY_HEADERS.find((name) => this.#isStandIn(request.headers[name]))
    if (!keyHeader) return refuse(response, 401, "This relay accepts only its own Cline process's stand-in key.")
    const url = this.#providerUrl(request.url ?? '')
    if (!url) return refuse(response, 403, 'This relay forwards only to the configured provider.')
    const hungUp = new AbortController()
    response.on('close', () => response.writableFinished || hungUp.abort())
    const body = Buffer.concat(await request.toArray())
    const served = this.#served
    if (!served) return refuse(response, 400, 'No turn is running.')
    const { method = 'GET', headers } = request
    const refusal = served.failure ?? (method === 'POST' ? served.turn.admit(body) : undefined)
    if (refusal) return refuse(response, 400, refusal.message)

    const outgoing = { method, url, headers, keyHeader, body, signal: hungUp.signal }
    const format = method === 'POST' ? formatAt(url.pathname) : undefined
    if (!format) return this.#passOn(served.turn, outgoing, response)
    const downstream = new Downstream(response, format.framing, hungUp.signal, this.pace.keepAliveMs)
    const problem = await this.#ask(served.turn, format, outgoing, downstream).catch(toProblem)
    if (!problem || hungUp.signal.aborted) return
    served.failure = problem
    served.turn.onFailure(problem, false)
    downstream.fail(problem.message)
  }

  async #ask(
    turn: RelayedTurn,
    format: Format,
    outgoing: Outgoing,
    downstream: Downstream,
  ): Promise<Problem | undefined> {
    const upstream = this.#upstream
    const { effort, window, providerTools } = turn
    const setting = { provider: upstream.endpoint.provider, path: outgoing.url.pathname, window, providerTools }
    const model = modelOf(outgoing)
    const efforts = this.#efforts.get(`${model} ${effort}`) ?? (effort ? format.efforts(effort, setting) : [])
    this.#efforts.set(`${model} ${effort}`, efforts)
    if (this.#notes?.folder !== turn.notesFolder) this.#notes = await Notes.open(turn.notesFolder)
    const request = new ModelRequest(outgoing.body, format, setting, this.#notes)
    const parts = { turn, format, request, efforts, outgoing, upstream, downstream, pace: this.pace }
    const problem = await new Exchange(parts).run()
    // The fault may have had nothing to do with the way of asking.
    if (problem) this.#efforts.clear()
    if (problem?.code !== 'model_unknown') return problem
    return { ...problem, hint: suggestModel(model, await fetchModels(upstream).catch(() => [])) }
  }

  /** For what Cline asks its own service beside replies: the account, a search. */
  async #passOn(turn: RelayedTurn, outgoing: Outgoing, response: ServerResponse): Promise<void> {
    const answer = await this.#upstream.send(outgoing)
    if ('problem' in answer) return refuse(response, 400, answer.problem.message)
    const { secrets } = this.#upstream
    const bytes = secrets.redact(Buffer.from(await answer.body.arrayBuffer()).toString('latin1'))
    turn.onActivity()
    response.writeHead(answer.statusCode, secrets.redact(endToEnd(answer.headers))).end(bytes, 'latin1')
  }

  #isStandIn(header: string | string[] | undefined): boolean {
    const [given, expected] = [Buffer.from(String(header).replace(/^Bearer /i, '')), Buffer.from(this.standIn)]
    return given.length === expected.length && timingSafeEqual(given, expected)
  }

  /** Undefined for a path that leaves the configured base, less a last `/v1`, which Cline replaces for Ollama. */
  #providerUrl(target: string): URL | undefined {
    if (!target.startsWith('/')) return undefined
    const url = this.#upstream.at(target)
    return url.pathname.startsWith(`${this.#upstream.base.pathname.replace(/(\/v1)?\/*$/, '')}/`) ? url : undefined
  }
}

/** Google and Bedrock have it in the path. For the others, Cline starts the body with it. */
function modelOf({ url, body }: Outgoing): string {
  const named = /^\{"model":"([^"]+)/.exec(body.toString('utf8', 0, 600)) ?? /\/models?\/([^/:]+)/.exec(url.pathname)
  return named?.[1] ?? ''
}
