import { pathToFileURL } from 'node:url'
import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { SSEClientTransport, SseError } from '@modelcontextprotocol/sdk/client/sse.js'
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js'
import { StreamableHTTPClientTransport, StreamableHTTPError } from '@modelcontextprotocol/sdk/client/streamableHttp.js'
import type { RequestOptions } from '@modelcontextprotocol/sdk/shared/protocol.js'
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js'
import {
  ErrorCode,
  ListRootsRequestSchema,
  McpError,
  PromptListChangedNotificationSchema,
  ToolListChangedNotificationSchema,
} from '@modelcontextprotocol/sdk/types.js'
import type { McpServer } from '../config/settings.js'
import { waitFor } from '../platform/abort.js'
import { VERSION } from '../platform/installation.js'
import { LIMITS } from '../protocol/limits.js'
import { causeOf } from './cause.js'
import type { Remote, RemoteOptions } from './remote.js'

export type LinkOptions = RemoteOptions & {
  cwd: string
  /** What a stdio server starts with, before its own `env`. */
  childEnv: Record<string, string>
}

/** How long a request may go without an answer or a report of progress, unless the config says otherwise. */
const QUIET_SECONDS = 300
const TIMED_OUT = new McpError(ErrorCode.RequestTimeout, 'Request timed out').message
const GRACE_MS = 500
const STDERR_TAIL = 4000

/** One MCP session with a server, from `initialize` until either side ends it. */
export class Link {
  readonly client = new Client({ name: 'oneworks-cline', version: VERSION }, { capabilities: { roots: {} } })
  /** The end of what a stdio server has written there. */
  stderr = ''
  #remote: Remote | undefined
  #requests = 0
  #closed = false

  constructor(
    private readonly server: McpServer,
    private readonly options: LinkOptions,
    private readonly events: { onListChanged(): void; onLost(cause: string): void },
  ) {}

  async open(timeout: number): Promise<void> {
    const { client } = this
    client.setRequestHandler(ListRootsRequestSchema, () => ({ roots: [{ uri: pathToFileURL(this.options.cwd).href }] }))
    for (const changed of [ToolListChangedNotificationSchema, PromptListChangedNotificationSchema])
      client.setNotificationHandler(changed, () => this.events.onListChanged())
    const transport = await this.#transport()
    if (this.#closed) throw new Error('The session ended')
    await client.connect(transport, { timeout })
    client.onclose = () => this.#lose('The server exited')
    client.onerror = (error) => {
      // The older transport's session lasts as long as its stream.
      if (error instanceof SseError) this.#lose('The server closed the connection')
      // The SDK would go on waiting for an answer from a server that is gone.
      else if (this.#requests && error.message.startsWith('SSE stream disconnected'))
        client.ping().catch((fault: unknown) => fault instanceof McpError || this.#lose(causeOf(fault)))
    }
  }

  /** Gives `work` the options for its requests: they end with `signal`, and wait on while there is progress. */
  async request<T>(work: (client: Client, options: RequestOptions) => Promise<T>, signal: AbortSignal): Promise<T> {
    const { timeoutSeconds = QUIET_SECONDS } = this.server
    // The SDK never lets go of a signal, and would cancel requests that ended long ago.
    const own = new AbortController()
    const abort = (): void => own.abort('The turn was cancelled.')
    signal.throwIfAborted()
    signal.addEventListener('abort', abort)
    this.#requests += 1
    try {
      const patience = { timeout: timeoutSeconds * 1000, resetTimeoutOnProgress: true, onprogress: () => {} }
      return await work(this.client, { signal: own.signal, ...patience })
    } catch (error) {
      if (signal.aborted || !(error instanceof McpError) || error.message !== TIMED_OUT) throw error
      throw new Error(`No answer or progress in ${timeoutSeconds} s. The server's timeoutSeconds sets that limit.`)
    } finally {
      this.#requests -= 1
      signal.removeEventListener('abort', abort)
    }
  }

  /** Whether the server refused a request, unread, because it no longer knows this session. Many say 400 for 404. */
  isForgotten(error: unknown): boolean {
    if (!(error instanceof StreamableHTTPError) || !this.client.transport?.sessionId) return false
    return error.code === 404 || (error.code === 400 && /session/i.test(error.message))
  }

  async close(): Promise<void> {
    if (this.#closed) return
    this.#closed = true
    const { transport } = this.client
    if (transport instanceof StreamableHTTPClientTransport) await waitFor(transport.terminateSession(), GRACE_MS)
    // The SDK goes on to signal a server that lingers, and the session's end need not wait for that.
    await waitFor(this.client.close(), GRACE_MS)
    await this.#remote?.close()
  }

  #lose(cause: string): void {
    if (!this.#closed) this.events.onLost(cause)
  }

  async #transport(): Promise<Transport> {
    const { server, options } = this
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
        this.stderr = (this.stderr + chunk).slice(-STDERR_TAIL)
      })
      return transport
    }
    const url = new URL(server.url)
    this.#remote = new (await import('./remote.js')).Remote(server, options)
    const how = { requestInit: { headers: server.headers }, fetch: this.#remote.fetch }
    return server.type === 'sse' ? new SSEClientTransport(url, how) : new StreamableHTTPClientTransport(url, how)
  }
}
