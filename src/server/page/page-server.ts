import { once } from 'node:events'
import { createServer, type Server } from 'node:http'
import type { AddressInfo } from 'node:net'
import { join } from 'node:path'
import { getRequestListener } from '@hono/node-server'
import type { Layout } from '../../platform/paths.js'
import { OneworksError, systemCode } from '../../protocol/errors.js'
import { Grants } from './grants.js'
import type { ApiHandler } from './page-app.js'

type Listener = { server: Server; grants: Grants }

/** The server's one TCP listener, on loopback. It exists only once someone has asked for the page. */
export class PageServer {
  readonly #file: string
  readonly #handleApi: ApiHandler
  #listener: Listener | undefined
  #queue: Promise<unknown> = Promise.resolve()

  constructor(options: { layout: Layout; handleApi: ApiHandler }) {
    this.#file = join(options.layout.root, 'page.json')
    this.#handleApi = options.handleApi
  }

  /** Gives an address with a new one-time code. Asking for another port moves the page and ends its tokens. */
  open({ cwd, port, session }: { cwd: string; port?: number; session?: string }): Promise<{ url: string }> {
    return this.#inTurn(async () => {
      if (!this.#listener || (port && port !== this.#listener.grants.port)) {
        const listener = await (port ? this.#listen(port) : this.#listenAsBefore())
        this.#listener?.grants.revoke()
        await this.#hangUp()
        this.#listener = listener
      }
      const { grants } = this.#listener
      const path = session ? `sessions/${encodeURIComponent(session)}` : ''
      return { url: `http://127.0.0.1:${grants.port}/${path}#code=${grants.issueCode(cwd)}` }
    })
  }

  /** Listens where the last server did, if a tab may still hold a token. Never fails. */
  restore(): Promise<void> {
    return this.#inTurn(async () => {
      const grants = this.#listener ? undefined : Grants.load(this.#file)
      if (!grants?.hasTokens) return
      try {
        this.#listener = await this.#listen(grants.port, grants)
      } catch {
        // Whatever holds the port now could read the tokens from a tab that reloads.
        grants.revoke()
      }
    })
  }

  close(): Promise<void> {
    return this.#inTurn(() => this.#hangUp())
  }

  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    const result = this.#queue.then(work)
    this.#queue = result.catch(() => {})
    return result
  }

  /** A browser keeps drafts and settings by port, and old tabs wait there. */
  #listenAsBefore(): Promise<Listener> {
    return this.#listen(Grants.load(this.#file)?.port ?? 0).catch(() => this.#listen(0))
  }

  async #listen(port: number, restored?: Grants): Promise<Listener> {
    const { createPageApp } = await import('./page-app.js')
    const server = createServer()
    try {
      await once(server.listen(port, '127.0.0.1'), 'listening')
    } catch (error) {
      const cause = systemCode(error) === 'EADDRINUSE' ? 'another program uses it' : (error as Error).message
      const hint = 'Choose another with --port, or leave the flag out to take a free one.'
      throw new OneworksError('port_unavailable', `Cannot listen on port ${port}: ${cause}.`, hint)
    }
    const grants = restored ?? new Grants(this.#file, (server.address() as AddressInfo).port)
    server.on('request', getRequestListener(createPageApp(grants, this.#handleApi).fetch))
    return { server, grants }
  }

  async #hangUp(): Promise<void> {
    const server = this.#listener?.server
    this.#listener = undefined
    if (!server) return
    const closed = once(server.close(), 'close')
    server.closeAllConnections()
    await closed
  }
}
