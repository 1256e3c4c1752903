import { checkNames } from '../config/selection.js'
import type { McpServer } from '../config/settings.js'
import { holdsSecret } from '../platform/secrets.js'
import type { Env } from '../protocol/api.js'
import type { SessionOptions } from '../protocol/values.js'

const VARIABLE = /\$\{(\w+)(?::-([^}]*))?\}/g
/** They are no secrets, and the agent's commands need them. */
const ORDINARY = new Set(['HOME', 'USERPROFILE', 'PATH', 'PWD', 'USER', 'SHELL', 'LANG', 'TMPDIR'])

/** The variables whose values are for MCP servers alone. */
export function mcpVariables(servers: Record<string, McpServer>): string[] {
  const names = new Set(Object.values(servers).flatMap((server) => expandVariables(server, {}).used))
  return [...names].filter((name) => !ORDINARY.has(name))
}

/** What a server is given under a credential's name, whatever the variable that it came from is called. */
export function credentialsOf(server: McpServer): string[] {
  const given = server.type === 'stdio' ? server.env : { ...server.headers, SECRET: server.signIn?.clientSecret ?? '' }
  return Object.entries(given)
    .map(([name, value]) => [name.replaceAll('-', '_'), value.replace(/^(Bearer|Basic|Token) +/i, '')] as const)
    .flatMap(([name, value]) => (holdsSecret(name, value, 'ambient') ? [value] : []))
}

export function checkMcpSelection(servers: Record<string, McpServer>, options: SessionOptions): void {
  const named = [...(options.includeMcpServers ?? []), ...(options.excludeMcpServers ?? [])]
  checkNames('MCP server', Object.keys(servers), named)
}

/** Fills in `${VAR}` and `${VAR:-default}`. */
export function expandVariables(server: McpServer, env: Env): { server: McpServer; used: string[]; unset: string[] } {
  const [used, unset] = [new Set<string>(), new Set<string>()]
  const fill = (text: string): string =>
    text.replace(VARIABLE, (_, name: string, fallback: string | undefined) => {
      const value = env[name] || fallback
      used.add(name)
      if (value === undefined) unset.add(name)
      return value ?? ''
    })
  const fillValues = <T extends object>(record: T): T =>
    Object.fromEntries(
      Object.entries(record).map(([key, value]) => [key, typeof value === 'string' ? fill(value) : value]),
    ) as T
  const filled: McpServer =
    server.type !== 'stdio'
      ? {
          ...server,
          url: fill(server.url),
          headers: fillValues(server.headers),
          signIn: server.signIn && fillValues(server.signIn),
        }
      : { ...server, command: fill(server.command), args: server.args.map(fill), env: fillValues(server.env) }
  return { server: filled, used: [...used], unset: [...unset] }
}
