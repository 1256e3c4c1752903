import { type ChildProcess, execFile, spawn } from 'node:child_process'
import { closeSync, constants, mkdtempSync, openSync, unlinkSync } from 'node:fs'
import { Socket } from 'node:net'
import { join } from 'node:path'
import type { Duplex, Readable } from 'node:stream'
import { promisify } from 'node:util'
import { makePrivateFolder } from '../../platform/files.js'
import type { Program } from './program.js'

const PIPES_AT_ONCE = 32

export type Running = {
  /** It leads its own process group, with no terminal and no stdin. Its exit code is the command's. */
  child: ChildProcess
  /** Its stdout and stderr: on Linux one stream, in the order in which they were written. */
  outputs: Readable[]
}

/**
 * Starts programs with a real pipe for their output. Node's own pipes are sockets, and on Linux a socket cannot be
 * opened again, so `echo > /dev/stderr` would fail. A pipe is used once: an earlier command may still hold its other end.
 */
export class Launcher {
  readonly #pipes: string[] = []
  #making: Promise<void> | undefined
  #available = process.platform === 'linux'
  #folder: string | undefined
  #count = 0

  constructor(
    private readonly scratch: string,
    private readonly env: Record<string, string>,
  ) {}

  /** `extra` become descriptors 3 and up: a socket for the caller's use, or bytes that are there to be read. */
  async start({ argv, cwd, env }: Program, extra: ('pipe' | Uint8Array)[] = []): Promise<Running> {
    while (this.#available && this.#pipes.length === 0) await this.prepare()
    const pipe = openPipe(this.#pipes.pop())
    const [file = '', ...args] = argv
    const output: number | 'pipe' = pipe?.writer ?? 'pipe'
    let child: ChildProcess
    try {
      const stdio = ['ignore' as const, output, output, ...extra.map(() => 'pipe' as const)]
      child = spawn(file, args, { cwd, env, stdio, detached: process.platform !== 'win32', windowsHide: true })
    } finally {
      if (pipe) closeSync(pipe.writer)
    }
    for (const [index, entry] of extra.entries()) {
      // A program that ends before it has read says why in its output.
      const socket = (child.stdio?.[3 + index] as Duplex | undefined)?.on('error', () => {})
      if (entry !== 'pipe') socket?.resume().end(entry)
    }
    return { child, outputs: pipe ? [pipe.reader] : [child.stdout, child.stderr].filter((stream) => stream != null) }
  }

  /** Makes the next pipes, if none is left. */
  async prepare(): Promise<void> {
    if (!this.#available || this.#pipes.length > 0) return
    this.#making ??= this.#make()
      .catch(() => {
        // Some file systems have no named pipes.
        this.#available = false
      })
      .finally(() => {
        this.#making = undefined
      })
    await this.#making
  }

  async #make(): Promise<void> {
    const folder = this.#folder ?? mkdtempSync(join(makePrivateFolder(this.scratch), 'pipes-'))
    this.#folder = folder
    const paths = Array.from({ length: PIPES_AT_ONCE }, () => join(folder, String(++this.#count)))
    const env = { ...this.env, PATH: '/usr/bin:/bin:/run/current-system/sw/bin' }
    await promisify(execFile)('mkfifo', ['-m', '600', ...paths], { env })
    this.#pipes.push(...paths)
  }
}

function openPipe(path: string | undefined): { reader: Readable; writer: number } | undefined {
  if (!path) return undefined
  const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK)
  const reader = new Socket({ fd, readable: true, writable: false }).on('error', () => {})
  const writer = openSync(path, constants.O_WRONLY)
  unlinkSync(path)
  return { reader, writer }
}
