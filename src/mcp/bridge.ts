import { isSelected } from '../config/selection.js'
import type { McpServer } from '../config/settings.js'
import { Secrets } from '../platform/secrets.js'
import type { Env } from '../protocol/api.js'
import type { EventOf } from '../protocol/events.js'
import type { SessionOptions } from '../protocol/values.js'
import { expandVariables, mcpVariables } from './variables.js'

export type McpBridgeOptions = {
  servers: Record<string, McpServer>
  options: SessionOptions
  cwd: string
  callerEnv: Env
  /** What a stdio server starts with, before its own `env`. */
  childEnv: Record<string, string>
  onStatus(event: EventOf<'mcp'>): void
}

export type McpBridge = {
  /** Cline's MCP settings file. It holds only loopback URLs. */
  settings: object
  /** Call it once Cline has had its chance to connect. Every server then has a status. */
  settle(): void
  close(): Promise<void>
}

/**
 * We connect to each server ourselves and offer its tools to Cline. Left to Cline, a server's secrets would stand in a
 * file, the server would inherit Cline's environment, and a broken one would be skipped in silence.
 */
export async function startMcpBridge(input: McpBridgeOptions): Promise<McpBridge> {
  const { servers, options, callerEnv, onStatus } = input
  const statuses = new Map<string, EventOf<'mcp'>['status']>()
  const report = (server: string, status: EventOf<'mcp'>['status'], reason?: string): void => {
    if (statuses.get(server) === status) return
    statuses.set(server, status)
    onStatus({ type: 'mcp', server, status, ...(reason && { reason }) })
  }

  const wanted = new Map<string, McpServer>()
  for (const [name, declared] of Object.entries(servers)) {
    const { server, unset } = expandVariables(declared, callerEnv)
    if (!isSelected([name], options.includeMcpServers, options.excludeMcpServers)) {
      report(name, 'skipped', 'It is not selected for this session')
    } else if (unset.length) report(name, 'failed', `Not set in the environment: ${unset.join(', ')}`)
    else wanted.set(name, server)
  }
  if (wanted.size === 0) return { settings: { mcpServers: {} }, settle() {}, async close() {} }

  const [{ CALL_SECONDS, connectUpstream }, { openEndpoint }] = await Promise.all([
    import('./upstream.js'),
    import('./endpoint.js'),
  ])
  const endpoint = await openEndpoint()
  const secrets = new Secrets(mcpVariables(servers).flatMap((name) => callerEnv[name] ?? []))
  const offered = [...wanted].map(([name, server]) => {
    const upstream = connectUpstream(server, {
      ...input,
      secrets,
      onFailure: (reason) => report(name, 'failed', reason),
    })
    const url = endpoint.offer(upstream, () => statuses.has(name) || report(name, 'connected'))
    return { name, upstream, setting: { type: 'streamableHttp', url, timeout: CALL_SECONDS } }
  })

  return {
    settings: { mcpServers: Object.fromEntries(offered.map(({ name, setting }) => [name, setting])) },
    settle() {
      for (const { name } of offered)
        if (!statuses.has(name)) report(name, 'skipped', 'Cline did not ask for its tools')
    },
    async close() {
      await Promise.all([endpoint.close(), ...offered.map(({ upstream }) => upstream.close())])
    },
  }
}
