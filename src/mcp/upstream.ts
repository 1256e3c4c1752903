import { setTimeout as sleep } from 'node:timers/promises'
import { pathToFileURL } from 'node:url'
import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js'
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js'
import type { FetchLike, Transport } from '@modelcontextprotocol/sdk/shared/transport.js'
import {
  type CallToolRequest,
  type CallToolResult,
  CallToolResultSchema,
  ListRootsRequestSchema,
  ListToolsResultSchema,
  type Tool,
} from '@modelcontextprotocol/sdk/types.js'
import type { McpServer } from '../config/settings.js'
import { withDeadline } from '../platform/abort.js'
import { VERSION } from '../platform/installation.js'
import type { Secrets } from '../platform/secrets.js'
import type { Env } from '../protocol/api.js'
import { LIMITS } from '../protocol/limits.js'

/** Loading a session waits for its servers, and has 20 seconds. */
const CONNECT_SECONDS = 15
export const CALL_SECONDS = 300
const GRACE_MS = 500
const STDERR_TAIL = 4000

/** Our connection to one MCP server. Nothing that comes out of it holds a secret. */
export type Upstream = {
  /** Rejects when the server could not be reached. */
  tools: Promise<Tool[]>
  call(params: CallToolRequest['params'], signal: AbortSignal): Promise<CallToolResult>
  close(): Promise<void>
}

export type UpstreamOptions = {
  cwd: string
  callerEnv: Env
  childEnv: Record<string, string>
  secrets: Secrets
  onFailure(reason: string): void
}

export function connectUpstream(server: McpServer, options: UpstreamOptions): Upstream {
  const { secrets } = options
  const client = new Client({ name: 'oneworks-cline', version: VERSION }, { capabilities: { roots: {} } })
  client.setRequestHandler(ListRootsRequestSchema, () => ({ roots: [{ uri: pathToFileURL(options.cwd).href }] }))
  let stderr = ''
  let closed = false
  let release = async (): Promise<void> => {}

  const openTransport = async (): Promise<Transport> => {
    if (server.type === 'stdio') {
      const transport = new StdioClientTransport({
        command: server.command,
        args: server.args,
        cwd: server.folder,
        env: { ...options.childEnv, ...server.env },
        stderr: 'pipe',
        maxBufferSize: LIMITS.agentLineBytes,
      })
      transport.stderr?.on('data', (chunk) => {
        stderr = (stderr + chunk).slice(-STDERR_TAIL)
      })
      return transport
    }
    const [{ fetch }, { createDispatcher }] = await Promise.all([import('undici'), import('../platform/outbound.js')])
    const dispatcher = createDispatcher(options.callerEnv)
    release = () => dispatcher.destroy()
    const send = (url: string | URL, init?: object): Promise<unknown> => fetch(url, { ...init, dispatcher })
    return new StreamableHTTPClientTransport(new URL(server.url), {
      requestInit: { headers: server.headers },
      fetch: send as FetchLike,
    })
  }

  const fail = (cause: string): void => {
    const lines = secrets.redact(stderr).trim().split('\n')
    const said = lines.find((line) => /^\w*error\b/i.test(line)) ?? lines.at(-1)
    if (!closed) options.onFailure([secrets.redact(cause), said].filter(Boolean).join(': ').slice(0, 500))
  }

  const close = async (): Promise<void> => {
    closed = true
    // The SDK goes on to signal a server that lingers, and the session's end need not wait for that.
    await Promise.race([client.close(), sleep(GRACE_MS, undefined, { ref: false })])
    await release()
  }

  const connect = async (): Promise<Tool[]> => {
    const transport = await openTransport()
    if (closed) throw new Error('The session ended')
    await client.connect(transport)
    const tools: Tool[] = []
    // Cline reads only the first page.
    for (let page: { cursor?: string } | undefined = {}; page && client.getServerCapabilities()?.tools; ) {
      const { tools: more, nextCursor }: { tools: Tool[]; nextCursor?: string } = await client.request(
        { method: 'tools/list', params: page },
        ListToolsResultSchema,
      )
      tools.push(...more)
      page = nextCursor ? { cursor: nextCursor } : undefined
    }
    client.onclose = () => fail('The server exited')
    return secrets.redact(tools)
  }

  const tools = withDeadline(connect(), CONNECT_SECONDS * 1000, () => new Error(`No answer in ${CONNECT_SECONDS} s`))
  tools.catch((error: unknown) => {
    fail(causeOf(error))
    return close()
  })

  return {
    tools,
    close,
    async call(params, signal) {
      const result = await client
        .request({ method: 'tools/call', params }, CallToolResultSchema, { signal, timeout: CALL_SECONDS * 1000 })
        .catch(
          (error: unknown): CallToolResult => ({ isError: true, content: [{ type: 'text', text: causeOf(error) }] }),
        )
      return secrets.redact(result)
    },
  }
}

/** `fetch` keeps the real fault in `cause`, and the SDK keeps an HTTP status in `code`. */
function causeOf(error: unknown): string {
  const { message, cause, code } = error as Error & { code?: unknown }
  if (cause) return causeOf(cause)
  return typeof code === 'number' && code >= 300 ? `HTTP ${code}: ${message}` : message || String(code)
}
