import { resolve } from 'node:path'
import * as z from 'zod'
import { invalidConfig } from './document.js'
import { enabled, explain, isMapping, seconds, section, text } from './fields.js'
import type { McpServer } from './settings.js'

/** Each program has its own word for Streamable HTTP. */
const transport = z.enum(['stdio', 'http', 'sse', 'streamableHttp', 'streamable-http', 'streamable_http'])
/** YAML reads `8080` and `true` as a number and a boolean; a process takes them as text. */
const word = z.union([z.string(), z.int(), z.boolean()], 'must be text; put it in quotes.').transform(String)
const toolNames = z.array(z.string().regex(/^(\*|[^*()\s]+)$/, 'must be the name of a tool.'))

const FIELDS = {
  type: transport,
  command: text.describe('The program of a stdio server.'),
  args: z.array(word),
  env: z.record(z.string(), word),
  cwd: text.describe('Where a stdio server runs, relative to this file.'),
  url: text.describe('The address of an http or sse server.'),
  headers: z.record(z.string(), word),
  signIn: section({
    clientId: text.describe('Of an OAuth client that you registered. Default: one is registered at each sign-in.'),
    clientSecret: text,
    scope: text.describe('The rights to ask for, with spaces between them. Default: those that the server names.'),
    port: z.int().min(1).max(65535).describe('The browser returns to http://127.0.0.1:PORT/callback.'),
  }),
  timeoutSeconds: seconds.describe('How long a call may go without an answer or a report of progress.'),
  enabled,
  disabled: z.boolean().describe('True leaves this entry out.'),
  autoApprove: toolNames.describe('Tools that run without asking, as if an allow rule named them.'),
}

/** What Cline, its forks and One Works call some of those fields. */
const SYNONYMS = {
  transportType: 'type',
  timeout: 'timeoutSeconds',
  tool_timeout_sec: 'timeoutSeconds',
  alwaysAllow: 'autoApprove',
}
/** None of them restricts a server. */
const FOREIGN = ['name', 'description', 'metadata', 'startup_timeout_sec', 'default_tools_approval_mode']
export const MCP_KEYS: string[] = [...Object.keys(FIELDS), ...FOREIGN]

/** An entry in our own words. Cline's CLI nests the connection under `transport`. */
export function inOurWords(entry: unknown): unknown {
  if (!isMapping(entry)) return entry
  const { transport, ...rest } = entry
  const flat: Record<string, unknown> = { ...(isMapping(transport) ? transport : { type: transport }), ...rest }
  for (const [theirs, ours] of Object.entries(SYNONYMS)) {
    const [own, given] = [flat[ours], flat[theirs]]
    flat[ours] = Array.isArray(own) && Array.isArray(given) ? [...own, ...given] : (own ?? given)
    delete flat[theirs]
  }
  return Object.fromEntries(Object.entries(flat).filter(([, value]) => value !== undefined))
}

const Fields = section(FIELDS, FOREIGN).superRefine((server, context) => {
  const remote = server.type ? server.type !== 'stdio' : server.url !== undefined
  const [needed, foreign] = remote ? ['url', ['command', 'args', 'cwd']] : ['command', ['url', 'headers', 'signIn']]
  if (!(needed in server)) context.addIssue(`needs "${needed}".`)
  for (const key of foreign.filter((name) => name in server)) {
    context.addIssue({ code: 'custom', path: [key], message: `does not go with "${needed}".` })
  }
})

export const McpEntry = z.preprocess(inOurWords, Fields)
export type McpEntry = z.infer<typeof McpEntry>
export const McpEntries = z.record(text, McpEntry)

/** The servers in an `mcpServers` mapping that did not come from a file of ours. Throws `config_invalid`. */
export function parseMcpServers(value: unknown, folder: string): Record<string, McpServer> {
  const { data, error } = McpEntries.safeParse(value ?? {}, { error: explain })
  const [issue] = error?.issues ?? []
  if (issue) throw invalidConfig(['mcpServers', ...issue.path].join('.'), issue.message, 'Mend that server entry.')
  return Object.fromEntries(serversOf(data, folder))
}

function switchedOn(entries: Record<string, McpEntry> = {}): [string, McpEntry][] {
  return Object.entries(entries).filter(([, entry]) => entry.enabled !== false && !entry.disabled)
}

/** Trust records hash these values as JSON, so their keys keep their order. */
export function serversOf(entries: Record<string, McpEntry> | undefined, folder: string): [string, McpServer][] {
  return switchedOn(entries).map(([name, entry]) => {
    const { type, command = '', args = [], env = {}, cwd = '', url, headers = {}, signIn, timeoutSeconds } = entry
    const server: McpServer = url
      ? { type: type === 'sse' ? 'sse' : 'http', url, headers, ...(signIn && { signIn }) }
      : { type: 'stdio', command, args, env, folder: resolve(folder, cwd) }
    return [name, timeoutSeconds ? { ...server, timeoutSeconds } : server]
  })
}

/** The allow rules that the entries' `autoApprove` lists stand for. */
export function approvedTools(entries: Record<string, McpEntry> | undefined): string[] {
  return switchedOn(entries).flatMap(([name, { autoApprove = [] }]) => autoApprove.map((tool) => toolRule(name, tool)))
}

/** A rule cannot hold brackets or spaces, and a star in a server's name must not become a wildcard. */
export function toolRule(server: string, tool: string): string {
  return `mcp__${server.replace(/[*()\s]+/g, '_')}__${tool}`
}
