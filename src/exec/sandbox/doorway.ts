import { type ChildProcess, spawn } from 'node:child_process'
import type { Server, Socket } from 'node:net'
import type { Namespaces } from './namespaces.js'

/** The sockets outlive the process that made them, so it holds its memory only while it is in use. */
const IDLE_MS = 20_000
const SCRIPT = `
const net = require('node:net')
process.on('message', ({ id, verb, host, port }) => {
  const socket = verb === 'listen' ? net.createServer().listen(port, host) : new net.Socket({ pauseOnCreate: true }).pause().connect(port, host)
  socket.once('error', () => process.send({ id }))
  socket.once(verb === 'listen' ? 'listening' : 'connect', () => process.send({ id }, socket, () => socket.close?.()))
})`

/** Makes sockets on the session's network and hands them to this process, which cannot enter it. */
export class Doorway {
  #child: ChildProcess | undefined
  #idle: NodeJS.Timeout | undefined
  #requests = 0
  #closed = false
  readonly #waiting = new Map<number, (handle: unknown) => void>()

  constructor(
    private readonly namespaces: Namespaces,
    private readonly env: Record<string, string>,
  ) {}

  /** Undefined when the port is taken. */
  listen(host: string, port: number): Promise<Server | undefined> {
    return this.#ask('listen', host, port) as Promise<Server | undefined>
  }

  /** Undefined when nothing listens. */
  connect(host: string, port: number): Promise<Socket | undefined> {
    return this.#ask('connect', host, port) as Promise<Socket | undefined>
  }

  close(): void {
    this.#closed = true
    this.#stop()
  }

  #ask(verb: string, host: string, port: number): Promise<unknown> {
    if (this.#closed || !this.namespaces.alive) return Promise.resolve(undefined)
    this.#child ??= this.#start()
    clearTimeout(this.#idle)
    this.#idle = setTimeout(() => this.#stop(), IDLE_MS).unref()
    const id = ++this.#requests
    return new Promise((resolve) => {
      this.#waiting.set(id, resolve)
      this.#child?.send({ id, verb, host, port })
    })
  }

  #start(): ChildProcess {
    const [file = '', ...args] = [...this.namespaces.enter('network'), process.execPath, '--eval', SCRIPT]
    const env = { ...this.env, NODE_OPTIONS: '' }
    const child = spawn(file, args, { cwd: '/', env, stdio: ['ignore', 'ignore', 'ignore', 'ipc'] })
    child.on('message', ({ id }: { id: number }, handle) => {
      this.#waiting.get(id)?.(handle)
      this.#waiting.delete(id)
    })
    for (const event of ['exit', 'error']) child.on(event, () => this.#child === child && this.#stop())
    return child
  }

  #stop(): void {
    clearTimeout(this.#idle)
    this.#child?.kill('SIGKILL')
    this.#child = undefined
    for (const resolve of this.#waiting.values()) resolve(undefined)
    this.#waiting.clear()
  }
}
