import type { CallToolResult, Tool } from '@modelcontextprotocol/sdk/types.js'
import { isSelected } from '../config/selection.js'
import type { McpServer } from '../config/settings.js'
import { Secrets } from '../platform/secrets.js'
import type { Env } from '../protocol/api.js'
import type { EventOf } from '../protocol/events.js'
import type { SessionOptions } from '../protocol/values.js'
import type { Upstream } from './upstream.js'
import { expandVariables } from './variables.js'

export type McpOptions = {
  servers: Record<string, McpServer>
  options: SessionOptions
  cwd: string
  callerEnv: Env
  /** What a stdio server starts with, before its own `env`. */
  childEnv: Record<string, string>
  /** The secrets among the values that the servers are given. */
  secrets: string[]
}

/** One of the user's servers, as it is offered to Cline. */
export type McpOffer = {
  name: string
  /** Changes when the tools do, which takes a new Cline process. */
  revision: number
  /** Rejects when the server could not be reached. */
  tools(): Promise<Tool[]>
  call(tool: string, input: Record<string, unknown> | undefined, signal: AbortSignal): Promise<CallToolResult>
}

type Connection = { key: string; upstream: Upstream; offer: McpOffer }

/**
 * A session's connections to MCP servers. Left to Cline, a server's secrets would stand in a file, the server would
 * inherit Cline's environment and die with it, and a broken one would be skipped in silence.
 */
export class McpConnections {
  readonly #connections = new Map<string, Connection>()
  readonly #statuses = new Map<string, EventOf<'mcp'>['status']>()
  #revisions = 0

  constructor(private readonly onStatus: (event: EventOf<'mcp'>) => void) {}

  get offers(): McpOffer[] {
    return [...this.#connections.values()].map(({ offer }) => offer)
  }

  /** Connects to what is new or changed, and lets go of what is no longer wanted. The rest goes on as it is. */
  async update(input: McpOptions): Promise<void> {
    const wanted = this.#wanted(input)
    for (const [name, { key, upstream }] of this.#connections) {
      if (key === JSON.stringify(wanted.get(name))) continue
      this.#connections.delete(name)
      await upstream.close()
    }
    for (const [name, server] of wanted) if (!this.#connections.has(name)) await this.#connect(name, server, input)
  }

  /** Call it once Cline has had its chance to connect. Every server then has a status. */
  settle(): void {
    for (const name of this.#connections.keys())
      if (!this.#statuses.has(name)) this.#report(name, 'skipped', 'Cline did not ask for its tools')
  }

  async close(): Promise<void> {
    await Promise.all([...this.#connections.values()].map(({ upstream }) => upstream.close()))
    this.#connections.clear()
  }

  #wanted({ servers, options, callerEnv }: McpOptions): Map<string, McpServer> {
    const wanted = new Map<string, McpServer>()
    for (const [name, declared] of Object.entries(servers)) {
      const { server, unset } = expandVariables(declared, callerEnv)
      if (!isSelected([name], options.includeMcpServers, options.excludeMcpServers)) {
        this.#report(name, 'skipped', 'It is not selected for this session')
      } else if (unset.length) this.#report(name, 'failed', `Not set in the environment: ${unset.join(', ')}`)
      else wanted.set(name, server)
    }
    return wanted
  }

  async #connect(name: string, server: McpServer, input: McpOptions): Promise<void> {
    const { connectUpstream } = await import('./upstream.js')
    const secrets = new Secrets(input.secrets)
    this.#statuses.delete(name)
    const upstream = connectUpstream(server, {
      ...input,
      secrets,
      onFailure: (reason) => this.#report(name, 'failed', reason),
    })
    const offer: McpOffer = {
      name,
      revision: ++this.#revisions,
      tools: async () => {
        const tools = await upstream.tools
        if (!this.#statuses.has(name)) this.#report(name, 'connected')
        return tools
      },
      call: (tool, args, signal) => upstream.call({ name: tool, arguments: args }, signal),
    }
    this.#connections.set(name, { key: JSON.stringify(server), upstream, offer })
  }

  #report(server: string, status: EventOf<'mcp'>['status'], reason?: string): void {
    if (this.#statuses.get(server) === status) return
    this.#statuses.set(server, status)
    this.onStatus({ type: 'mcp', server, status, ...(reason && { reason }) })
  }
}
