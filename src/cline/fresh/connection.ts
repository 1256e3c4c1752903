import { execFileSync } from 'node:child_process'
import { closeSync, constants, openSync } from 'node:fs'
import { Socket } from 'node:net'
import { join } from 'node:path'
import { remove } from '../../platform/files.js'
import { parseObject } from '../../platform/lines.js'
import { OneworksError } from '../../protocol/errors.js'
import type { Problem, Usage } from '../../protocol/values.js'
import type { Connection, PromptEnd, PromptListener } from '../connection.js'
import { usageOf } from '../history/messages.js'
import type { Launch } from '../launch/launch.js'
import { ClineProcess, unexpectedExit } from '../launch/process.js'
import { SUBAGENT_TOOLS } from '../launch/settings-files.js'
import { type JsonEvent, JsonRun } from './events.js'

/** `--plan` approves every tool that it has, so all but reading and searching are taken away. */
export const NOT_FOR_PLANNING = [
  ...SUBAGENT_TOOLS,
  ...['run_commands', 'editor', 'apply_patch', 'fetch_web_content', 'ask_question', 'team_spawn_teammate'],
]

/** Cline needs an argument with a space in it, and appends stdin. Arguments show in the process list; stdin does not. */
const LEAD_IN = 'The task:'

type Metrics = {
  inputTokens?: number
  outputTokens?: number
  cacheReadTokens?: number
  cacheWriteTokens?: number
  cost?: number
}
type Line = { type?: string; event?: JsonEvent & Metrics; finishReason?: string; text?: string; message?: string }

/** One run of `cline --json`, for a binary that fails the gate. It takes one prompt, and never an `--id`. */
export class FreshConnection implements Connection {
  readonly worn = false
  readonly nativeSessionId = null
  readonly waitingCalls = []
  readonly closed: Promise<Problem> = new Promise(() => {})
  readonly #metrics: Metrics[] = []
  #process: ClineProcess | undefined

  constructor(
    private readonly launch: Launch,
    private readonly provider: string,
    private readonly mode: '--plan' | '--yolo',
  ) {}

  get pid(): number | null {
    return this.#process?.pid ?? null
  }

  get model(): string | undefined {
    return this.launch.spec.model
  }

  pause(): void {}

  openAside(): Promise<never> {
    return Promise.reject(new OneworksError('fresh_only', 'A fresh-only session takes one prompt.'))
  }

  async usageSince(): Promise<Usage | null> {
    return usageOf(this.#metrics.map((metrics) => ({ metrics })))
  }

  async prompt(text: string, listener: PromptListener): Promise<PromptEnd> {
    const { relay, endpoint } = this.launch
    if (relay) relay.serving = listener.relayed
    endpoint.onCall = (server, tool, input) => listener.callMcp({ server, tool, input })
    const run = new JsonRun(this.launch.spec.cwd)
    let result: Line | undefined
    let failure: string | undefined
    const child = this.#spawn(text)
    child.on('line', (raw) => {
      const line = parseObject<Line>(raw) ?? {}
      const { event = {} } = line
      if (line.type === 'run_result') result = line
      if (event.type === 'error') failure = typeof event.error === 'string' ? event.error : event.error?.message
      if (event.type === 'usage') this.#metrics.push(event)
      if (event.type === 'iteration_start' && !relay) listener.countRequest()
      for (const translated of run.translate(event)) listener.emit(translated)
    })
    child.on('stderr', (raw) => {
      failure ??= parseObject<Line>(raw)?.message
    })
    const exit = await child.exited
    if (result?.finishReason === 'completed') return 'finished'
    const cause = failure || result?.text || (result && `Cline stopped the turn early: ${result.finishReason}.`)
    throw cause ? new OneworksError('cline_error', cause) : unexpectedExit(exit)
  }

  /** There is no session to keep, so nothing is gained by ending gently. */
  cancel(): void {
    void this.close()
  }

  async close(): Promise<void> {
    await this.#process?.kill()
  }

  #spawn(prompt: string): ClineProcess {
    // Only a true pipe works in every version: Cline silently skips the socket that Node gives as one, and some a file.
    const path = join(this.launch.folder, 'prompt')
    execFileSync('mkfifo', [path], { env: this.launch.env })
    const stdin = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK)
    new Socket({ fd: openSync(path, 'w'), readable: false }).on('error', () => {}).end(prompt)
    const { model } = this.launch.spec
    const args = ['--json', this.mode, `--provider=${this.provider}`, ...(model ? [`--model=${model}`] : []), LEAD_IN]
    try {
      this.#process = new ClineProcess(this.launch, args, stdin)
      return this.#process
    } finally {
      closeSync(stdin)
      remove(path)
    }
  }
}
