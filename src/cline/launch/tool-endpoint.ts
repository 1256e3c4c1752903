import { randomUUID } from 'node:crypto'
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import { json } from 'node:stream/consumers'
import { builtFile, VERSION } from '../../platform/installation.js'
import { type Listening, listen } from '../../platform/loopback.js'
import type { ToolOffer } from '../../tools/tool.js'

/** An MCP tool result. */
export type ToolReply = { content: object[]; isError?: boolean }

/** Tools that Cline offers to the model as `NAME__tool`. */
export type ToolServer = {
  name: string
  /** Images reach the model only over stdio, which takes a small process in between. */
  images?: boolean
  tools(): Promise<ToolOffer[]>
}

type Message = {
  id?: number | string
  method?: string
  params?: { protocolVersion?: string; name?: string; arguments?: Record<string, unknown> }
}

/** The longest that Cline can be told to wait for a call. */
const TIMEOUT_SECONDS = 3600
/** Cline's `fetch` gives up after five minutes of silence. */
const KEEP_ALIVE_MS = 20_000

/**
 * Where one Cline process finds the tools that the host performs: the part of MCP's Streamable HTTP that Cline uses.
 * The SDK's server would add a tenth of a second to a cold start, and milliseconds to each call.
 */
export class ToolEndpoint {
  /** Undefined when nothing may be called now. */
  onCall:
    | ((server: string, tool: string, input: Record<string, unknown> | undefined) => Promise<ToolReply> | undefined)
    | undefined
  readonly #servers = new Map<string | undefined, ToolServer>()
  #listening: Listening | undefined

  async listen(): Promise<void> {
    const server = createServer({ requestTimeout: 0, keepAliveTimeout: 0, noDelay: true }, (request, response) => {
      this.#handle(request, response).catch(() =>
        response.headersSent ? response.destroy() : response.writeHead(502).end(),
      )
    })
    this.#listening = await listen(server)
  }

  /** Replaces what was offered, and returns Cline's MCP settings. A server's path is the secret that admits a caller. */
  offer(servers: ToolServer[]): object {
    this.#servers.clear()
    const entries = servers.map((server) => {
      const path = `/${randomUUID()}`
      this.#servers.set(path, server)
      const url = this.#listening?.url + path
      const pipe = { command: process.execPath, args: [builtFile('cline-pipe.cjs')], env: { ONEWORKS_ENDPOINT: url } }
      return [server.name, { ...(server.images ? pipe : { type: 'streamableHttp', url }), timeout: TIMEOUT_SECONDS }]
    })
    return { mcpServers: Object.fromEntries(entries) }
  }

  async close(): Promise<void> {
    await this.#listening?.close()
  }

  async #handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const server = this.#servers.get(request.url)
    if (!server || request.method !== 'POST') return void response.writeHead(server ? 405 : 404).end()
    const message = (await json(request)) as Message
    // A cancel is ignored: a call is the host's, and ends with its turn.
    if (message.id === undefined) return void response.writeHead(202).end()
    const keepAlive = setInterval(() => {
      if (!response.headersSent) response.writeHead(200, { 'content-type': 'text/event-stream' })
      response.write(': working\n\n')
    }, KEEP_ALIVE_MS)
    const outcome = await this.#answer(server, message).finally(() => clearInterval(keepAlive))
    const body = JSON.stringify({ jsonrpc: '2.0', id: message.id, ...outcome })
    if (response.headersSent) response.end(`event: message\ndata: ${body}\n\n`)
    else response.writeHead(200, { 'content-type': 'application/json' }).end(body)
  }

  async #answer(server: ToolServer, { method, params = {} }: Message): Promise<object> {
    if (method === 'initialize') {
      const serverInfo = { name: 'oneworks-cline', version: VERSION }
      return { result: { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo } }
    }
    if (method === 'ping') return { result: {} }
    if (method === 'tools/list') return { result: { tools: await server.tools() } }
    if (method !== 'tools/call') return { error: { code: -32601, message: 'Method not found' } }
    const result = await this.onCall?.(server.name, params.name ?? '', params.arguments)
    return result ? { result } : { error: { code: -32602, message: 'The model made no such call.' } }
  }
}
