import type { Prompt, Tool } from '@modelcontextprotocol/sdk/types.js'
import { isSelected } from '../config/selection.js'
import type { McpServer } from '../config/settings.js'
import { abortable } from '../platform/abort.js'
import { OneworksError } from '../protocol/errors.js'
import type { EventOf } from '../protocol/events.js'
import type { SessionOptions } from '../protocol/values.js'
import type { Reply } from './content.js'
import { keepPrompts } from './known-prompts.js'
import { fetchPrompt, typedName } from './prompts.js'
import type { Upstream, UpstreamOptions } from './upstream.js'
import { expandVariables } from './variables.js'

export type McpOptions = Omit<UpstreamOptions, 'name' | 'onChange' | 'onPrompts'> & {
  promptsFolder: string
  servers: Record<string, McpServer>
  options: SessionOptions
}

/** One of the user's servers, as it is offered to Cline. */
export type McpOffer = {
  name: string
  /** Changes when a new Cline process is needed: for other tools, or to make room for images. */
  revision: number
  /** Its results may hold images. */
  images: true
  /** Rejects when the server could not be reached. */
  tools(): Promise<Tool[]>
  call(tool: string, input: Record<string, unknown> | undefined, signal: AbortSignal): Promise<Reply>
}

/** In base64. Old images can be taken out of Cline's memory only between two processes, and would crowd out new ones. */
const IMAGE_BYTES_A_PROCESS = 3 << 20

type Connection = { key: string; upstream: Upstream; offer: McpOffer }

/**
 * A session's connections to MCP servers. Left to Cline, a server's secrets would stand in a file, the server would
 * inherit Cline's environment and die with it, and a broken one would be skipped in silence.
 */
export class McpConnections {
  readonly #connections = new Map<string, Connection>()
  readonly #statuses = new Map<string, string>()
  #revisions = 0
  #imageBytes = 0
  #closed = false

  constructor(private readonly onStatus: (event: EventOf<'mcp'>) => void) {}

  get offers(): McpOffer[] {
    return [...this.#connections.values()].map(({ offer }) => offer)
  }

  /** Changes whenever that of an offer does. */
  get revision(): number {
    return this.#revisions
  }

  /** Connects to what is new, changed or failed, and lets go of what is no longer wanted. The rest goes on as it is. */
  async update(input: McpOptions): Promise<void> {
    const wanted = this.#wanted(input)
    for (const [name, { key, upstream }] of this.#connections) {
      if (key === JSON.stringify(wanted.get(name))) continue
      this.#connections.delete(name)
      await upstream.close()
    }
    const revived = [...this.#connections.values()].map(({ upstream }) => upstream.revive())
    for (const [name, server] of wanted) await this.#connect(name, server, input)
    await Promise.all(revived)
  }

  /** Replaces a leading `/server:prompt arguments` with that prompt. Undefined for any other text. */
  async expandPrompt(text: string, signal: AbortSignal): Promise<string | undefined> {
    const [opening, word = '', line = ''] = /^\/(\S+)(.*)/.exec(text) ?? []
    const found = [...this.#connections].find(([name]) => word.startsWith(`${typedName(name)}:`))
    if (!opening || !found) return undefined
    const [server, { upstream }] = found
    await abortable(upstream.settled(), signal)
    const wish = { server, typed: word.slice(typedName(server).length + 1), line }
    return (await upstream.request((...on) => fetchPrompt(wish, ...on), signal)) + text.slice(opening.length)
  }

  /** Call it once Cline has had its chance to connect. Every server then has a status. */
  settle(): void {
    for (const name of this.#connections.keys())
      if (!this.#statuses.has(name)) this.#report(name, 'skipped', 'Cline did not ask for its tools')
  }

  async close(): Promise<void> {
    this.#closed = true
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
    const { Upstream } = await import('./upstream.js')
    if (this.#connections.has(name) || this.#closed) return
    this.#statuses.delete(name)
    /** What the latest Cline was given, as JSON; undefined until one has asked for this revision. */
    let given: string | undefined
    const offered = (): string => JSON.stringify(upstream.tools ?? [])
    const onChange = (): void => {
      if (given !== undefined && given !== offered()) [given, offer.revision] = [undefined, ++this.#revisions]
      if (upstream.failure) this.#report(name, 'failed', upstream.failure)
      else if (given !== undefined) this.#report(name, 'connected')
    }
    const onPrompts = (prompts: Prompt[]): void =>
      keepPrompts(input.promptsFolder, input.servers[name] as McpServer, prompts)
    const upstream: Upstream = new Upstream(server, { ...input, name, onChange, onPrompts })
    const offer: McpOffer = {
      name,
      revision: ++this.#revisions,
      images: true,
      tools: async () => {
        await upstream.settled()
        given = offered()
        onChange()
        if (!upstream.tools) throw new OneworksError('mcp_failed', `${upstream.failure}`)
        return upstream.tools
      },
      call: async (tool, args, signal) => {
        const reply = await upstream.call(tool, args, signal)
        for (const part of reply.content) if (part.type === 'image') this.#imageBytes += part.data.length
        if (this.#imageBytes > IMAGE_BYTES_A_PROCESS) [this.#imageBytes, offer.revision] = [0, ++this.#revisions]
        return reply
      },
    }
    this.#connections.set(name, { key: JSON.stringify(server), upstream, offer })
  }

  #report(server: string, status: EventOf<'mcp'>['status'], reason?: string): void {
    if (this.#statuses.get(server) === `${status} ${reason}`) return
    this.#statuses.set(server, `${status} ${reason}`)
    this.onStatus({ type: 'mcp', server, status, ...(reason && { reason }) })
  }
}
