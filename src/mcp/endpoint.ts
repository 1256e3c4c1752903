import { randomUUID } from 'node:crypto'
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import { Server } from '@modelcontextprotocol/sdk/server/index.js'
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js'
import { CallToolRequestSchema, ListToolsRequestSchema } from '@modelcontextprotocol/sdk/types.js'
import { VERSION } from '../platform/installation.js'
import { listen } from '../platform/loopback.js'
import type { Upstream } from './upstream.js'

export type Endpoint = {
  /** Gives the URL at which Cline finds this server. Its path is the secret that admits a caller. */
  offer(upstream: Upstream, onListed: () => void): string
  close(): Promise<void>
}

/** Serves the tools of our upstream servers on loopback. */
export async function openEndpoint(): Promise<Endpoint> {
  const offers = new Map<string | undefined, { upstream: Upstream; onListed: () => void }>()
  const connections = new Map<unknown, StreamableHTTPServerTransport>()

  const handle = async (request: IncomingMessage, response: ServerResponse): Promise<void> => {
    const offer = offers.get(request.url)
    if (!offer) return void response.writeHead(404).end()
    const open = connections.get(request.headers['mcp-session-id'])
    if (open) return open.handleRequest(request, response)

    const tools = await offer.upstream.tools
    const server = new Server({ name: 'oneworks-cline', version: VERSION }, { capabilities: { tools: {} } })
    server.setRequestHandler(ListToolsRequestSchema, () => {
      offer.onListed()
      return { tools }
    })
    server.setRequestHandler(CallToolRequestSchema, ({ params }, { signal }) => offer.upstream.call(params, signal))
    const transport: StreamableHTTPServerTransport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (id) => void connections.set(id, transport),
    })
    await server.connect(transport)
    await transport.handleRequest(request, response)
  }

  const { url, close } = await listen(
    createServer((request, response) => {
      handle(request, response).catch(() => (response.headersSent ? response.destroy() : response.writeHead(502).end()))
    }),
  )
  return {
    offer(upstream, onListed) {
      const path = `/${randomUUID()}`
      offers.set(path, { upstream, onListed })
      return url + path
    },
    async close() {
      await Promise.all([...connections.values()].map((transport) => transport.close()))
      await close()
    },
  }
}
