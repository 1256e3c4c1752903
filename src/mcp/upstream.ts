import type { Client } from '@modelcontextprotocol/sdk/client/index.js'
import type { RequestOptions } from '@modelcontextprotocol/sdk/shared/protocol.js'
import type { Prompt, Tool } from '@modelcontextprotocol/sdk/types.js'
import type { McpServer } from '../config/settings.js'
import { abortable, waitFor, withDeadline } from '../platform/abort.js'
import { Secrets } from '../platform/secrets.js'
import { OneworksError } from '../protocol/errors.js'
import { causeOf } from './cause.js'
import { type Reply, textPart } from './content.js'
import { Link, type LinkOptions } from './link.js'
import { listPrompts } from './prompts.js'
import { callOf, readToolset, type Toolset } from './toolset.js'
import { credentialsOf } from './variables.js'

export type UpstreamOptions = LinkOptions & {
  /** The secrets among the values that the server is given. */
  secrets: string[]
  /** Called when `tools` or `failure` may have changed. */
  onChange(): void
  onPrompts(prompts: Prompt[]): void
}

/** Loading a session waits for its servers, and has 20 seconds. */
const WAIT_SECONDS = 15
/** A server that has to install itself first may still join later. */
const CONNECT_MS = 120_000
/** A program that has never worked is unlikely to now, and holds up a turn for no longer than this. */
const DOUBTFUL_MS = 1000
/** After a failure that took this long, no turn waits for the next attempt. */
const SLOW_FAILURE_MS = 8000
const NEW_SESSION = '[The server had ended its session, so this ran in a new one. Earlier state may be gone.]'

/** Our connection to one MCP server, across as many links as it takes. Nothing that comes out of it holds a secret. */
export class Upstream {
  /** Why it cannot be used now. */
  failure: string | undefined
  readonly #secrets: Secrets
  #toolset: Toolset | undefined
  #link: Link | undefined
  #connecting: Promise<void> | undefined
  #firstWait: Promise<void>
  #listing: Promise<void> = Promise.resolve()
  #listIsDue = false
  #patienceMs: number
  #closed = false

  constructor(
    private readonly server: McpServer,
    private readonly options: UpstreamOptions,
  ) {
    this.#secrets = new Secrets([...options.secrets, ...credentialsOf(server)])
    this.#patienceMs = server.type === 'stdio' ? DOUBTFUL_MS : WAIT_SECONDS * 1000
    this.#firstWait = waitFor(this.#connect(), WAIT_SECONDS * 1000).then(() => {
      if (!this.#toolset && !this.failure) this.#fail(`No answer in ${WAIT_SECONDS} s`)
    })
  }

  /** Undefined while the server cannot be reached. */
  get tools(): Tool[] | undefined {
    return this.#toolset?.tools
  }

  /** Resolves once there are `tools` or a `failure`. */
  async settled(): Promise<void> {
    await this.#firstWait
    await waitFor(this.#listing, DOUBTFUL_MS)
  }

  /** Tries again a server that failed or exited. */
  async revive(): Promise<void> {
    if (!this.#link) await waitFor(this.#connect(), this.#patienceMs)
  }

  /** Never rejects. */
  async call(tool: string, input: Record<string, unknown> | undefined, signal: AbortSignal): Promise<Reply> {
    const before = this.#link
    try {
      const reply = await this.request((...on) => callOf(this.#toolset as Toolset, tool)(...on, input), signal)
      // The call may have changed the tools, and the model's next step may need them.
      await waitFor(this.#listing, WAIT_SECONDS * 1000, signal)
      const renewed = this.#link && this.#link !== before
      return renewed ? { ...reply, content: [...reply.content, textPart(NEW_SESSION)] } : reply
    } catch (error) {
      return { isError: true, content: [textPart(causeOf(error))] }
    }
  }

  /** A request that the server refused because it had forgotten the session is sent once more, in a new one. */
  async request<T>(work: (client: Client, options: RequestOptions) => Promise<T>, signal: AbortSignal): Promise<T> {
    for (let first = true; ; first = false) {
      // A program that exits at a call is not started again and again within a turn.
      if (this.#connecting || (!this.#link && this.server.type !== 'stdio')) await abortable(this.#connect(), signal)
      const link = this.#link
      if (!link) throw new OneworksError('mcp_failed', this.#unusable())
      try {
        return this.#secrets.redact(await link.request(work, signal))
      } catch (error) {
        signal.throwIfAborted()
        if (first && link.isForgotten(error)) {
          this.#drop(link)
          continue
        }
        if (!this.#link && this.failure) throw new OneworksError('mcp_failed', this.#unusable())
        const { code = 'mcp_failed', hint } = error instanceof OneworksError ? error : {}
        const cause = this.#secrets.redact(causeOf(error))
        if (code === 'login_required') this.#fail(cause, link)
        throw new OneworksError(code, cause, this.#secrets.redact(hint))
      }
    }
  }

  async close(): Promise<void> {
    this.#closed = true
    await this.#link?.close()
  }

  #unusable(): string {
    return `The MCP server ${this.options.name} is not connected, and is tried again at the next turn. ${this.failure}`
  }

  /** Never rejects. */
  #connect(): Promise<void> {
    this.#connecting ??= this.#openLink().finally(() => {
      this.#connecting = undefined
    })
    return this.#connecting
  }

  async #openLink(): Promise<void> {
    if (this.#closed) return
    const { server, options } = this
    const onSecrets = (values: string[]): void => {
      this.#secrets.add(values)
      options.onSecrets(values)
    }
    const link: Link = new Link(
      server,
      { ...options, onSecrets },
      { onListChanged: () => this.#listAgain(link), onLost: (cause) => this.#fail(cause, link) },
    )
    this.#link = link
    const startedAt = Date.now()
    try {
      const opening = link.open(CONNECT_MS).then(() => this.#list(link))
      await withDeadline(opening, CONNECT_MS, () => new Error(`No answer in ${CONNECT_MS / 1000} s`))
      this.#patienceMs = WAIT_SECONDS * 1000
    } catch (error) {
      if (Date.now() - startedAt > SLOW_FAILURE_MS) this.#patienceMs = 0
      else if (server.type === 'stdio') this.#patienceMs = DOUBTFUL_MS
      this.#toolset = undefined
      this.#fail(causeOf(error), link)
    }
  }

  async #list(link: Link): Promise<void> {
    // They serve only to complete what is typed, so the tools neither wait for them nor fail with them.
    listPrompts(link.client, { timeout: CONNECT_MS })
      .then((prompts) => this.options.onPrompts(this.#secrets.redact(prompts)))
      .catch(() => {})
    const { tools, added } = await readToolset(this.options.name, link.client, { timeout: CONNECT_MS })
    if (link !== this.#link || this.#closed) return
    this.#toolset = { tools: this.#secrets.redact(tools), added }
    this.failure = undefined
    this.options.onChange()
  }

  /** A burst of changes is one more reading. If that fails, the tools stay as they were. */
  #listAgain(link: Link): void {
    if (this.#listIsDue) return
    this.#listIsDue = true
    this.#listing = Promise.all([this.#listing, this.#connecting])
      .then(() => {
        this.#listIsDue = false
        return this.#list(this.#link ?? link)
      })
      .catch(() => {})
  }

  #drop(link: Link): void {
    if (this.#link === link) this.#link = undefined
    link.close().catch(() => {})
  }

  #fail(cause: string, link?: Link): void {
    if (link) this.#drop(link)
    if (this.#closed) return
    const lines = this.#secrets
      .redact(link?.stderr ?? '')
      .trim()
      .split('\n')
    const said = lines.find((line) => /^\w*error\b/i.test(line)) ?? lines.at(-1)
    this.failure = [this.#secrets.redact(cause), said].filter(Boolean).join(': ').slice(0, 500)
    this.options.onChange()
  }
}
