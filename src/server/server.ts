import { once } from 'node:events'
import { chmodSync, existsSync } from 'node:fs'
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import { dirname } from 'node:path'
import { getRequestListener } from '@hono/node-server'
import type { Host } from '../host/host.js'
import { makePrivateFolder, remove } from '../platform/files.js'
import { BUILT_AT } from '../platform/installation.js'
import { layoutOf } from '../platform/paths.js'
import { repositoryRoot } from '../platform/project.js'
import { requireOwnFolder, socketPath } from '../platform/socket.js'
import type { Api, Env } from '../protocol/api.js'
import { OneworksError } from '../protocol/errors.js'
import { BUILD_HEADER } from '../protocol/routes.js'
import type { Problem } from '../protocol/values.js'
import { createApp } from './app.js'
import { PageServer } from './page/page-server.js'

const IDLE_EXIT_MS = { usual: 15 * 60_000, ephemeral: 3000, withPage: 12 * 60 * 60_000 }
/** A newer client can always look at, and stop, an older server. */
const VERSION_FREE = /^\/api\/(server(\/stop)?|sessions\/[^/]+\/(stop|kill|cancel|jobs\/[^/]+|requests\/[^/]+))$/

/** The background process around a host: its socket, its page, and how long it lives. */
export class Server {
  readonly #socket = createServer({ requestTimeout: 0 }, (request, response) => this.#serve(request, response))
  readonly #page: PageServer
  readonly #listener: ReturnType<typeof getRequestListener>
  /** What `oneworks web` lent to each project, oldest first. The browser never sees it. */
  readonly #lent = new Map<string, Env>()
  #latestShell: Env | undefined
  #openRequests = 0
  #lastUsed = Date.now()
  #stopping: Promise<void> | undefined

  /** An ephemeral server, started with `CI=true`, leaves as soon as it is unused. */
  constructor(
    private readonly host: Host,
    private readonly home: string,
    private readonly ephemeral: boolean,
  ) {
    const { report } = host
    this.#listener = getRequestListener(createApp({ report, api: (env, about) => this.#api(env, about) }).fetch)
    const pageApp = createApp({
      report,
      api: async (_, about) => ({
        ...(await this.#api(undefined, about)),
        openWeb: () => Promise.reject(new OneworksError('forbidden', 'Only `oneworks web` can open the page.')),
      }),
    })
    this.#page = new PageServer({ layout: layoutOf(home), handleApi: pageApp.fetch })
  }

  async listen(): Promise<void> {
    const path = await socketPath(this.home)
    if (process.platform !== 'win32') {
      requireOwnFolder(makePrivateFolder(dirname(path)))
      // We hold the lock, so a socket that is here is a dead server's.
      remove(path)
    }
    await once(this.#socket.listen(path), 'listening')
    if (process.platform !== 'win32') chmodSync(path, 0o600)
    setInterval(() => this.#exitIfIdle(), 1000)
    await this.#page.restore()
  }

  /** Resolves when every session has stopped and the home is free. The process then exits. */
  stop(): Promise<void> {
    this.#stopping ??= (async () => {
      // The socket goes before the lock, so that it is never the next server's that is removed.
      this.#socket.close()
      await this.host.close().catch(this.host.report)
      await this.#page.close()
      const exitWhenAnswered = (): void => void (this.#openRequests === 0 && process.exit(0))
      setInterval(exitWhenAnswered, 2)
      setTimeout(() => process.exit(0), 500)
    })()
    return this.#stopping
  }

  #serve(request: IncomingMessage, response: ServerResponse): void {
    this.#openRequests += 1
    response.on('close', () => {
      this.#openRequests -= 1
      this.#lastUsed = Date.now()
    })
    const error = this.#refusal(request)
    if (error)
      response
        .writeHead(this.#stopping ? 503 : 409, { 'content-type': 'application/json' })
        .end(JSON.stringify({ error }))
    else void this.#listener(request, response)
  }

  #refusal({ headers, method, url = '' }: IncomingMessage): Problem | undefined {
    if (Number(headers[BUILD_HEADER]) > BUILT_AT && !VERSION_FREE.test(url)) {
      const { working, jobs } = this.host.activity()
      if (working + jobs === 0) void this.stop()
      else if (method !== 'GET') {
        const message = `The server is from an older build of oneworks, and ${working ? 'is busy with a turn' : 'has jobs running'}.`
        return { code: 'server_outdated', message, hint: 'Wait for that to end, or run `oneworks server stop`.' }
      }
    }
    return this.#stopping && { code: 'server_stopping', message: 'The server is stopping.' }
  }

  async #api(given: Env | undefined, about: { cwd?: string; session?: string }): Promise<Api> {
    this.#lastUsed = Date.now()
    this.#latestShell = given ?? this.#latestShell
    const env = given ?? (await this.#lentTo(about))
    return {
      ...this.host.api(env),
      serverStatus: async () => ({ running: true, pid: process.pid, spares: this.host.readySpares() }),
      stopServer: async ({ ifUnused }) => {
        const inUse =
          !this.ephemeral || this.#openRequests > 1 || this.#lent.size > 0 || this.host.activity().working > 0
        if (ifUnused && inUse) return { stopped: false }
        await this.stop()
        return { stopped: true }
      },
      openWeb: async (input) => {
        const address = await this.#page.open(input)
        this.#lent.delete(repositoryRoot(input.cwd))
        this.#lent.set(repositoryRoot(input.cwd), env)
        return address
      },
    }
  }

  /** A project that was lent nothing gets the latest loan: the page shows the sessions of every project. */
  async #lentTo({ cwd, session }: { cwd?: string; session?: string }): Promise<Env> {
    const latest = [...this.#lent.values()].at(-1) ?? process.env
    if (this.#lent.size === 0) return latest
    const page = session ? await this.host.api(latest).readEvents({ session, cwd, limit: 1 }) : undefined
    const project = page?.session.project ?? (cwd && repositoryRoot(cwd))
    // A key that the provider refused gives way to that of the last command, from which the user may have mended it.
    const ending = page?.events.findLast((event) => event.type === 'turn.ended')
    const refused = ending?.error?.code === 'provider_auth'
    if (project && refused && this.#latestShell) this.#lent.set(project, this.#latestShell)
    return this.#lent.get(project ?? '') ?? latest
  }

  #exitIfIdle(): void {
    const { working, live } = this.host.activity()
    if (this.#openRequests > 0 || (this.ephemeral ? working : live) > 0) this.#lastUsed = Date.now()
    const patience = IDLE_EXIT_MS[this.#lent.size > 0 ? 'withPage' : this.ephemeral ? 'ephemeral' : 'usual']
    if (Date.now() - this.#lastUsed > patience || !existsSync(layoutOf(this.home).lock)) void this.stop()
  }
}
