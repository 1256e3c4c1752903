import { type ChildProcess, spawn } from 'node:child_process'
import { EventEmitter } from 'node:events'
import type { Readable } from 'node:stream'
import { withDeadline } from '../../platform/abort.js'
import { readLines } from '../../platform/lines.js'
import { OneworksError } from '../../protocol/errors.js'
import { LIMITS } from '../../protocol/limits.js'
import type { Launch } from './launch.js'

export type Exit = { code: number | null; signal: string | null; error?: Error; stderr: string }

const STDERR_KEPT = 2000
const EXIT_GRACE_MS = 1500

/** A running Cline. It emits `line` and `stderr` for each line that it writes. */
export class ClineProcess extends EventEmitter<{ line: [string]; stderr: [string] }> {
  readonly exited: Promise<Exit>
  readonly #child: ChildProcess
  #stderr = ''
  #fault: Error | undefined

  /** `stdin` is a pipe, or the descriptor of a file. */
  constructor(launch: Launch, args: string[], stdin: 'pipe' | number = 'pipe') {
    super()
    const options = { cwd: launch.spec.cwd, env: launch.env, detached: process.platform !== 'win32', windowsHide: true }
    const child = spawn(launch.spec.binary.path, args, { ...options, stdio: [stdin, 'pipe', 'pipe'] })
    this.#child = child
    child.stdin?.on('error', () => {})
    this.#read(child.stdout, (line) => this.emit('line', line))
    this.#read(child.stderr, (line) => {
      this.#stderr = `${this.#stderr}${line}\n`.slice(-STDERR_KEPT)
      this.emit('stderr', line)
    })
    this.exited = new Promise((resolve) => {
      const settle = (code: number | null, signal: string | null): void =>
        resolve({ code, signal, error: this.#fault, stderr: this.#stderr })
      child.on('error', (error) => {
        this.#fault = error
        settle(null, null)
      })
      child.on('close', settle)
      // Something that Cline started may keep its pipes open.
      child.on('exit', (code, signal) => setTimeout(settle, 200, code, signal).unref())
    })
  }

  get pid(): number | null {
    const { pid, exitCode, signalCode } = this.#child
    return exitCode === null && signalCode === null ? (pid ?? null) : null
  }

  writeLine(line: string): void {
    this.#child.stdin?.write(`${line}\n`)
  }

  /** Cline saves and exits when its stdin closes, and ignores a first SIGTERM. */
  async end(): Promise<void> {
    this.#child.stdin?.end()
    await withDeadline(this.exited, EXIT_GRACE_MS, () => new Error()).catch(() => this.kill())
  }

  async kill(): Promise<void> {
    this.#child.kill('SIGKILL')
    await this.exited
  }

  #read(stream: Readable | null, onLine: (line: string) => void): void {
    if (!stream) return
    stream.on('error', (error) => {
      this.#fault = error
      void this.kill()
    })
    readLines(stream, LIMITS.agentLineBytes, onLine)
  }
}

/** For a Cline that had started and then ended without being asked to. */
export function unexpectedExit({ code, signal, error, stderr }: Exit): OneworksError {
  const lastWords = stderr.split('\n').findLast((line) => /^(error|panic|fatal)/i.test(line))
  const how = error ? `was ended: ${error.message}` : signal ? `was killed by ${signal}.` : `exited with code ${code}.`
  const message = [`Cline ${how}`, lastWords].filter(Boolean).join(' ')
  return new OneworksError(
    'cline_exited',
    message,
    'Everything shown so far is saved. Send another prompt to carry on.',
  )
}
