import { once } from 'node:events'
import { connect, createServer, type Server, type Socket } from 'node:net'
import type { Doorway } from './doorway.js'
import { type Listener, listenersOf, socketsOfMarked } from './listeners.js'
import type { Namespaces } from './namespaces.js'

export const hostTable = (name: string): string => `/proc/net/${name}`
const addressOf = ({ host, port }: Listener): string => `${host} ${port}`

/**
 * Makes one loopback of two. A port that a confined command serves is opened on the host, for the browser and for open
 * commands. A port that one of the session's open commands serves is opened inside. No other port of the host is.
 */
export class Loopback {
  readonly #onHost = new Map<string, Server>()
  readonly #inside = new Map<string, Server>()
  readonly #sockets = new Set<Socket>()
  /** By inode, whether a listener of the host belongs to the session. */
  #owned = new Map<string, boolean>()
  #queue: Promise<void> = Promise.resolve()
  #closed = false
  /** The proxy's, which stays inside. */
  privatePort = 0

  constructor(
    private readonly namespaces: Namespaces,
    private readonly doorway: Doorway,
    /** The `NAME=value` that the session's open commands carry, once there has been one. */
    private readonly mark: () => string | undefined,
  ) {}

  /** Whether a command of the session serves this port, on either side. */
  serves(port: number): boolean {
    return [...this.#onHost.keys(), ...this.#inside.keys()].some((address) => address.endsWith(` ${port}`))
  }

  /** Opens and closes ports until both sides agree. */
  update(): Promise<void> {
    this.#queue = this.#queue.then(() => (this.#closed ? undefined : this.#update())).catch(() => {})
    return this.#queue
  }

  async close(): Promise<void> {
    this.#closed = true
    await this.#queue
    for (const server of [...this.#onHost.values(), ...this.#inside.values()]) server.close()
    for (const socket of this.#sockets) socket.destroy()
  }

  async #update(): Promise<void> {
    const [inner, outer] = await Promise.all([
      listenersOf((name) => this.namespaces.network(name)),
      this.#openListeners(),
    ])
    const confined = inner.filter(
      (listener) => !this.#inside.has(addressOf(listener)) && listener.port !== this.privatePort,
    )
    await this.#mirror(confined, this.#onHost, listenHere, ({ host, port }) => this.doorway.connect(host, port))
    await this.#mirror(
      outer,
      this.#inside,
      ({ host, port }) => this.doorway.listen(host, port),
      async ({ host, port }) => connect(port, host),
    )
  }

  async #openListeners(): Promise<Listener[]> {
    const mark = this.mark()
    if (!mark) return []
    const listeners = await listenersOf(hostTable)
    const marked = listeners.some(({ inode }) => !this.#owned.has(inode)) ? await socketsOfMarked(mark) : undefined
    this.#owned = new Map(listeners.map(({ inode }) => [inode, this.#owned.get(inode) ?? marked?.has(inode) ?? false]))
    return listeners.filter(({ inode }) => this.#owned.get(inode))
  }

  async #mirror(
    listeners: Listener[],
    servers: Map<string, Server>,
    listen: (listener: Listener) => Promise<Server | undefined>,
    dial: (listener: Listener) => Promise<Socket | undefined>,
  ): Promise<void> {
    const wanted = new Map(listeners.map((listener) => [addressOf(listener), listener]))
    for (const [address, server] of servers) {
      if (wanted.has(address)) continue
      server.close()
      servers.delete(address)
    }
    for (const [address, listener] of wanted) {
      // A port that is taken is tried again at the next update.
      const server = servers.has(address) ? undefined : await listen(listener)
      if (!server) continue
      servers.set(address, server)
      server.on('error', () => {}).on('connection', (client) => void this.#join(client, dial(listener)))
    }
  }

  async #join(client: Socket, dialled: Promise<Socket | undefined>): Promise<void> {
    this.#track(client)
    const target = await dialled
    if (target) this.#track(target)
    if (target && !client.destroyed) return splice(client, target)
    client.destroy()
    target?.destroy()
  }

  #track(socket: Socket): void {
    this.#sockets.add(socket)
    socket.allowHalfOpen = true
    socket
      .setNoDelay()
      .on('error', () => {})
      .on('close', () => this.#sockets.delete(socket))
  }
}

/** Passes bytes both ways. An end is passed on as an end, and a failure ends both. */
export function splice(one: Socket, other: Socket): void {
  for (const [from, to] of [
    [one, other],
    [other, one],
  ] as const) {
    from
      .on('error', () => to.destroy())
      .on('close', () => to.destroySoon())
      .pipe(to)
  }
}

async function listenHere({ host, port }: Listener): Promise<Server | undefined> {
  const server = createServer().listen(port, host)
  return once(server, 'listening').then(
    () => server,
    () => undefined,
  )
}
