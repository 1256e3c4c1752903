import { randomBytes } from 'node:crypto'
import { lookup } from 'node:dns/promises'
import { once } from 'node:events'
import { createServer, type IncomingMessage, request, type ServerResponse } from 'node:http'
import { request as requestOverTls } from 'node:https'
import { type AddressInfo, BlockList, connect, type Server, type Socket } from 'node:net'
import { networkInterfaces } from 'node:os'
import { attempt } from '../../platform/attempt.js'
import { splice } from './loopback.js'
import type { Confined } from './program.js'

type Hosts = Pick<Confined, 'hosts' | 'barredHosts'>
type Pass = Hosts & { env: Record<string, string>; refused?: string }
/** Where to connect, and whether that is the user's own proxy. */
type Route = { address: string } | { proxy: URL }

/** A job keeps its pass for as long as this many later commands. */
const MOST_PASSES = 10_000

export function allows({ hosts, barredHosts }: Hosts, host: string): boolean {
  const below = (domain: string): boolean => host.endsWith(`.${domain}`)
  if (barredHosts.some((barred) => host === barred || below(barred.replace(/^\*\./, '')) || barred === '*'))
    return false
  return hosts.some(
    (allowed) => allowed === '*' || (allowed.startsWith('*.') ? below(allowed.slice(2)) : host === allowed),
  )
}

/** An HTTP proxy that lets each command reach its own hosts. A command is known by the password in its variables. */
export class FilteringProxy {
  readonly #passes = new Map<string, Pass>()
  readonly #sockets = new Set<Socket>()

  constructor(private readonly listener: Server) {
    const server = createServer({ requestTimeout: 0 }, (incoming, response) => {
      this.#forward(incoming, response).catch((error: Error) => response.writeHead(502).end(`${error.message}\n`))
    })
    server.on('connect', (incoming: IncomingMessage, client: Socket, head: Buffer) => {
      this.#tunnel(incoming, client, head).catch(() => client.end('HTTP/1.1 502 Bad Gateway\r\n\r\n'))
    })
    listener.on('connection', (socket) => {
      this.#sockets.add(socket)
      server.emit(
        'connection',
        socket.on('error', () => {}).on('close', () => this.#sockets.delete(socket)),
      )
    })
  }

  /** `env` holds the user's own proxy settings. Returns the command's, and the first host that it was refused. */
  admit(hosts: Hosts, env: Record<string, string>): { env: Record<string, string>; refused(): string | undefined } {
    const login = `command:${randomBytes(12).toString('hex')}`
    const pass: Pass = { hosts: hosts.hosts, barredHosts: hosts.barredHosts, env }
    this.#passes.set(`Basic ${btoa(login)}`, pass)
    if (this.#passes.size > MOST_PASSES) this.#passes.delete(this.#passes.keys().next().value ?? '')
    const url = `http://${login}@127.0.0.1:${(this.listener.address() as AddressInfo).port}`
    const variables = {
      HTTP_PROXY: url,
      HTTPS_PROXY: url,
      NO_PROXY: 'localhost,127.0.0.1,::1',
      npm_config_proxy: url,
      npm_config_https_proxy: url,
    }
    const lowerCase = Object.entries(variables).map(([name, value]) => [name.toLowerCase(), value])
    return {
      env: { ...variables, ...Object.fromEntries(lowerCase), NODE_USE_ENV_PROXY: '1' },
      refused: () => pass.refused,
    }
  }

  close(): void {
    this.listener.close()
    for (const socket of this.#sockets) socket.destroy()
  }

  /** A status in place of a route means no. */
  async #route(incoming: IncomingMessage, url: URL | undefined): Promise<Route | 403 | 407> {
    const pass = this.#passes.get(incoming.headers['proxy-authorization'] ?? '')
    if (!pass) return 407
    const host = url?.hostname.replace(/^\[|\]$|\.$/g, '') ?? ''
    if (url && allows(pass, host)) {
      const proxy = usersProxy(pass.env, url.protocol, host)
      if (proxy) return { proxy }
      // The address that was checked is the one that is used, so a name cannot lead back to this machine.
      const { address, family } = await lookup(host)
      if (pass.hosts.includes(address) || !isThisMachine(address, family)) return { address }
    }
    pass.refused ??= host
    return 403
  }

  async #tunnel(incoming: IncomingMessage, client: Socket, head: Buffer): Promise<void> {
    const url = attempt(() => new URL(`https://${incoming.url}`))
    const route = await this.#route(incoming, url)
    if (typeof route === 'number' || !url) {
      client.end(
        `HTTP/1.1 ${route} Refused by the sandbox\r\nProxy-Authenticate: Basic realm="sandbox"\r\nConnection: close\r\n\r\n`,
      )
      return
    }
    const port = Number(url.port || 443)
    let target: Socket
    if ('address' in route) {
      target = connect(port, route.address)
      await once(target, 'connect')
    } else {
      const path = `${url.hostname}:${port}`
      const asking = askProxy(route.proxy, 'CONNECT', path, { host: path }).end()
      const [answer, socket, early] = (await once(asking, 'connect')) as [IncomingMessage, Socket, Buffer]
      if (answer.statusCode !== 200) {
        socket.destroy()
        client.end(`HTTP/1.1 ${answer.statusCode} Refused by the user's proxy\r\n\r\n`)
        return
      }
      target = socket
      target.unshift(early)
    }
    if (client.destroyed) return void target.destroy()
    client.write('HTTP/1.1 200 Connection established\r\n\r\n')
    target.write(head)
    splice(client, target)
  }

  async #forward(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const url = incoming.url?.startsWith('http://') ? attempt(() => new URL(incoming.url ?? '')) : undefined
    const route = await this.#route(incoming, url)
    if (typeof route === 'number' || !url) {
      response
        .writeHead(Number(route), { 'proxy-authenticate': 'Basic realm="sandbox"' })
        .end('The sandbox does not allow this host.\n')
      return
    }
    const { 'proxy-authorization': _login, 'proxy-connection': _kept, ...rest } = incoming.headers
    const [method, headers] = [incoming.method ?? 'GET', { ...rest, host: url.host }]
    const outgoing =
      'proxy' in route
        ? askProxy(route.proxy, method, url.href, headers)
        : request({
            host: route.address,
            port: url.port || 80,
            method,
            path: url.pathname + url.search,
            headers,
            agent: false,
          })
    response.on('close', () => outgoing.destroy())
    const [answer] = (await once(incoming.pipe(outgoing), 'response')) as [IncomingMessage]
    outgoing.on('error', () => response.destroy())
    answer.on('error', () => response.destroy()).pipe(response.writeHead(answer.statusCode ?? 502, answer.headers))
  }
}

function askProxy(proxy: URL, method: string, path: string, headers: IncomingMessage['headers']) {
  const login = `${decodeURIComponent(proxy.username)}:${decodeURIComponent(proxy.password)}`
  const authorization = proxy.username
    ? { 'proxy-authorization': `Basic ${Buffer.from(login).toString('base64')}` }
    : {}
  const send = proxy.protocol === 'https:' ? requestOverTls : request
  return send(proxy.origin, { method, path, headers: { ...headers, ...authorization }, agent: false })
}

function usersProxy(env: Record<string, string>, protocol: string, host: string): URL | undefined {
  const setting = (name: string): string | undefined => env[name] || env[name.toUpperCase()]
  const exempt = (setting('no_proxy') ?? '')
    .toLowerCase()
    .split(/[\s,]+/)
    .map((entry) => entry.replace(/^\*?\.|:\d+$/g, ''))
  if (exempt.some((entry) => entry === '*' || host === entry || host.endsWith(`.${entry}`))) return undefined
  const proxy = (protocol === 'https:' && setting('https_proxy')) || setting('http_proxy')
  return proxy ? new URL(proxy.includes('://') ? proxy : `http://${proxy}`) : undefined
}

/** Its own addresses, and the link-local ones at which a cloud serves the machine's credentials. */
function isThisMachine(address: string, family: number): boolean {
  const own = new BlockList()
  for (const [network, bits] of [
    ['127.0.0.0', 8],
    ['0.0.0.0', 8],
    ['169.254.0.0', 16],
  ] as const)
    own.addSubnet(network, bits)
  for (const [network, bits] of [
    ['::', 127],
    ['fe80::', 10],
  ] as const)
    own.addSubnet(network, bits, 'ipv6')
  for (const entry of Object.values(networkInterfaces()).flat()) {
    if (entry) own.addAddress(entry.address, entry.family === 'IPv6' ? 'ipv6' : 'ipv4')
  }
  return own.check(address, family === 6 ? 'ipv6' : 'ipv4')
}
