import { resolve } from 'node:path'
import type { HostApi, Input } from '../protocol/api.js'
import { OneworksError } from '../protocol/errors.js'
import type { HistoryList, ImportResult, SearchHit } from '../protocol/history.js'
import type { ConfigImport, McpServerInfo, Model, Session as SessionInfo } from '../protocol/values.js'
import { Session } from './session.js'
import { refuseUnknown, validated } from './validation.js'

const INTERNAL = ['resume', 'fork', 'modePerTurn', 'id'] as const
export type OpenOptions = Partial<Omit<Input<'openSession'>, (typeof INTERNAL)[number]>>
export type Scope = { allProjects?: boolean; limit?: number }
export type HistoryOptions<N extends 'listHistory' | 'importHistory'> = Omit<Input<N>, 'cwd'>

/** What `connect` and `createHost` both return. Every failure is an `OneworksError`. */
export class Oneworks {
  /** Every operation of the HTTP API that concerns sessions, for what the methods here leave out. */
  readonly api: HostApi
  readonly #cwd: string
  readonly #closed = new AbortController()
  readonly #release: () => Promise<void>
  #released: Promise<void> | undefined

  /** Made by `connect` and `createHost`. */
  constructor(api: HostApi, cwd: string, release: () => Promise<void>) {
    this.api = refuseAfter(() => this.#released !== undefined, validated(api))
    this.#cwd = resolve(cwd)
    this.#release = release
  }

  create(options: OpenOptions = {}): Promise<Session> {
    return this.#open(options, {})
  }

  /** `session` is an id, a unique prefix of one, or a name. Omitted: the project's latest. */
  resume(session?: string, options: OpenOptions = {}): Promise<Session> {
    return this.#open(options, { resume: session ?? true })
  }

  /** Like `resume`, but continues a copy. */
  fork(session?: string, options: OpenOptions = {}): Promise<Session> {
    return this.#open(options, { fork: session ?? true })
  }

  /** Newest first. */
  async list(options: Scope & { running?: boolean; scripted?: boolean } = {}): Promise<SessionInfo[]> {
    refuseUnknown(options, ['allProjects', 'limit', 'running', 'scripted'])
    const { allProjects, ...filter } = options
    return this.api.listSessions({ ...filter, cwd: allProjects ? undefined : this.#cwd })
  }

  async search(text: string, options: Scope = {}): Promise<SearchHit[]> {
    refuseUnknown(options, ['allProjects', 'limit'])
    return this.api.search({ text, limit: options.limit, cwd: options.allProjects ? undefined : this.#cwd })
  }

  /** The models of the project's provider. Empty where it lists none. */
  async models(): Promise<Model[]> {
    return this.api.listModels({ cwd: this.#cwd })
  }

  /** The project's MCP servers. None is started or contacted. */
  async mcpServers(): Promise<McpServerInfo[]> {
    return this.api.listMcpServers({ cwd: this.#cwd })
  }

  /** `open` gets the address that a person has to open on this machine. Resolves once they have signed in. */
  async signInToMcp(server: string, open: (url: string) => unknown): Promise<void> {
    const failed = new AbortController()
    const signal = AbortSignal.any([this.#closed.signal, failed.signal])
    try {
      for await (const { url } of this.api.signInToMcp({ cwd: this.#cwd, server }, signal)) await open(url)
    } finally {
      failed.abort()
    }
    if (this.#closed.signal.aborted) throw closedError()
  }

  /** Deletes a server's stored tokens. Returns whether there were any. */
  async signOutOfMcp(server: string): Promise<boolean> {
    return (await this.api.signOutOfMcp({ cwd: this.#cwd, server })).signedOut
  }

  /** Brings in the set-up of `'cline'`, or the MCP servers and permission rules in a file. */
  async importConfig(from: string, options: Omit<Input<'importConfig'>, 'cwd' | 'from'> = {}): Promise<ConfigImport> {
    return this.api.importConfig({
      ...options,
      cwd: this.#cwd,
      from: from === 'cline' ? from : resolve(this.#cwd, from),
    })
  }

  /** Previews the sessions in Cline's own history. */
  async listHistory(options: HistoryOptions<'listHistory'> = {}): Promise<HistoryList> {
    return this.api.listHistory({ ...options, ...this.#source(options) })
  }

  /** Imports the sessions that `nativeSessionIds` names, or all that `listHistory` would show. */
  async importHistory(options: HistoryOptions<'importHistory'> = {}): Promise<ImportResult> {
    for await (const update of this.api.importHistory({ ...options, ...this.#source(options) }, this.#closed.signal)) {
      if (update.type === 'result') return update.result
    }
    throw closedError()
  }

  /** Cancels the turns that this client started and ends its streams, so that the process can exit. */
  close(): Promise<void> {
    // The cancels that this sets off are the last calls to get through.
    this.#closed.abort()
    this.#released ??= this.#release()
    return this.#released
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close()
  }

  #source({ source }: { source?: string }): { cwd: string; source?: string } {
    return { cwd: this.#cwd, source: source && resolve(this.#cwd, source) }
  }

  async #open(input: OpenOptions, earlier: Pick<Input<'openSession'>, 'resume' | 'fork'>): Promise<Session> {
    const { shape } = (await import('../protocol/operations.js')).OPERATIONS.openSession.input
    refuseUnknown(
      input,
      Object.keys(shape).filter((name) => !(INTERNAL as readonly string[]).includes(name)) as (keyof OpenOptions)[],
    )
    const cwd = resolve(this.#cwd, input.cwd ?? '')
    const addDirs = Array.isArray(input.addDirs) ? input.addDirs.map((path) => resolve(cwd, path)) : input.addDirs
    const { id } = await this.api.openSession({ ...input, ...earlier, scripted: input.scripted ?? true, cwd, addDirs })
    return new Session(id, this.api, this.#closed.signal)
  }
}

/** A call after `close` would otherwise start the server again, or reach a closed database. */
function refuseAfter(isClosed: () => boolean, api: HostApi): HostApi {
  const guarded = Object.entries<(...args: never[]) => unknown>(api).map(([name, operation]) => [
    name,
    (...args: never[]) => {
      if (isClosed()) throw closedError()
      return operation(...args)
    },
  ])
  return Object.fromEntries(guarded)
}

function closedError(): OneworksError {
  return new OneworksError('closed', 'This client has been closed.', 'Make another with connect() or createHost().')
}
