import type { ChildProcess } from 'node:child_process'
import { EventEmitter } from 'node:events'
import { constants } from 'node:os'
import type { Readable } from 'node:stream'
import { setTimeout as sleep } from 'node:timers/promises'
import { groupExists, groupIsAlive, killGroup, killMarked, lookForMarked } from '../platform/marked-processes.js'
import type { Secrets } from '../platform/secrets.js'
import { Output } from './output.js'
import type { Blocked, Started } from './sandbox/index.js'

/** A shell that a signal ended has the exit code that another shell would report for it. */
export type Exit = { code: number; blocked?: Blocked }

/** A child that was put in the background keeps the pipes open, so their end is waited for only this long. */
const DRAIN_MS = 50
const POLL_MS = 500
/** Telling a group of zombies from a live one takes the process table, so most polls do not. */
const CLOSE_LOOK_EVERY = 4
const TERMINATE_GRACE_MS = 1000

/** One running shell line, in a process group of its own. It emits `output`, without secrets, as that arrives. */
export class Command extends EventEmitter<{ output: [string]; overflow: [] }> {
  readonly output = new Output()
  /** When the shell itself has ended. What it put in the background may go on. */
  readonly exited: Promise<Exit>
  /** When nothing of its process group is left. */
  readonly over: Promise<void>
  exit: Exit | undefined
  killed = false
  readonly #child: ChildProcess
  readonly #killing = new AbortController()
  #gone = false

  constructor(
    readonly line: string,
    { child, outputs, blocked }: Started,
    private readonly marker: string,
    private readonly secrets: Secrets,
  ) {
    super()
    this.#child = child
    const flushes = outputs.map((stream) => this.#read(stream))
    const closed = Promise.all(outputs.map((stream) => new Promise((resolve) => stream.once('close', resolve))))
    this.exited = new Promise<number>((resolve) => {
      child.once('exit', (code, signal) => resolve(code ?? 128 + constants.signals[signal ?? 'SIGKILL']))
      child.on('error', (error) => {
        this.#add(`${error.message}\n`)
        resolve(127)
      })
    }).then(async (code) => {
      // The second wait lets the pipes be read even if the server was too busy to do so during the first.
      await Promise.race([closed, sleep(DRAIN_MS).then(() => sleep(1))])
      for (const flush of flushes) flush()
      const stopped = await blocked(code, this.output.excerpt(12_000))
      await this.#stillRuns()
      this.exit = { code, blocked: this.killed ? undefined : stopped }
      return this.exit
    })
    this.over = this.exited.then(async () => {
      for (let polls = 1; this.lingers; polls++) {
        const signal = this.killed ? undefined : this.#killing.signal
        await sleep(this.killed ? 10 : POLL_MS, undefined, { signal }).catch(() => {})
        if (this.killed || polls % CLOSE_LOOK_EVERY === 0) await this.#stillRuns()
      }
    })
    // The file may be opened after the pipe has closed, as for a job whose output goes elsewhere.
    void Promise.all([closed, this.exited]).then(() => this.output.close())
    void this.over.then(() => this.output.close())
  }

  get pid(): number | undefined {
    return this.#child.pid
  }

  /** Whether any process of its group is running. Once none is, the number may be another group's, and is let go. */
  get lingers(): boolean {
    this.#gone ||= this.pid === undefined || !groupExists(this.pid)
    return !this.#gone
  }

  /** Ends it and all that it started. Unless `force`d, they get a moment to clean up. */
  async kill(force: boolean): Promise<void> {
    this.killed ||= this.lingers
    this.#killing.abort()
    // Those that left the group are found while their parents still live.
    const strays = await lookForMarked(this.marker)
    if (!force && this.lingers) {
      killGroup(this.pid as number, 'SIGTERM')
      for (const deadline = Date.now() + TERMINATE_GRACE_MS; Date.now() < deadline; ) {
        await sleep(10)
        if (!(await this.#stillRuns())) break
      }
    }
    if (this.lingers) killGroup(this.pid as number, 'SIGKILL')
    if (strays.length) await killMarked(this.marker)
    await this.exited
  }

  /** As `lingers`, but not taken in by zombies. */
  async #stillRuns(): Promise<boolean> {
    if (this.lingers && !(await groupIsAlive(this.pid as number).catch(() => true))) this.#gone = true
    return this.lingers
  }

  /** Returns the function that passes on what was held back as the possible start of a secret. */
  #read(stream: Readable): () => void {
    let held = ''
    stream.setEncoding('utf8').on('data', (chunk: string) => {
      const { safe, tail } = this.secrets.split(held + chunk)
      held = tail
      this.#add(safe)
    })
    return () => {
      this.#add(this.secrets.redact(held))
      held = ''
    }
  }

  #add(text: string): void {
    if (!text) return
    if (this.output.overflows(text.length)) this.emit('overflow')
    this.output.add(text)
    this.emit('output', text)
  }
}
