import { type Api, type Input, serverLost } from '../../protocol/api.js'
import { exitCodeFor, systemCode, toProblem } from '../../protocol/errors.js'
import type { Answer, Request } from '../../protocol/events.js'
import { Transcript } from '../../protocol/transcript.js'
import type { TurnResult } from '../../protocol/values.js'
import type { RunFlags } from '../flags.js'
import { printJson, printNote, printProblem } from '../output.js'
import { PlainView } from './plain-view.js'

/** Undefined cancels the turn. `signal` aborts when the request closes some other way. */
export type Responder = (request: Request, signal: AbortSignal, requestId: string) => Promise<Answer | undefined>
type Format = RunFlags['outputFormat']

/** One turn, shown as it runs. */
export class PrintedTurn {
  readonly #turnId = `${Date.now().toString(36)}-${process.pid}-${Math.random().toString(36).slice(2)}`
  readonly #asking = new Map<string, AbortController>()
  #accepted = false
  #cancelled = false

  /** Without a responder, nobody can be asked. */
  constructor(
    private readonly api: Api,
    private readonly input: Input<'runTurn'>,
    private readonly format: Format,
    private readonly respond?: Responder,
  ) {}

  /** Never rejects: whatever goes wrong is in the result, beside the text so far. */
  async run(): Promise<TurnResult> {
    const view = new PlainView(this.format === 'text')
    const transcript = new Transcript()
    let ending: Pick<TurnResult, 'status' | 'usage' | 'error'> | undefined
    try {
      for await (const event of this.api.runTurn({ ...this.input, turnId: this.#turnId, unattended: !this.respond })) {
        if (!this.#accepted) {
          this.#accepted = true
          if (this.#cancelled) this.cancel()
        }
        if (this.format === 'stream-json') printJson(event)
        else view.show(event, transcript)
        transcript.apply(event)
        if (event.type === 'request.opened') this.#answer(event.requestId, event.request).catch(reportUnlessClosed)
        if (event.type === 'request.closed') this.#asking.get(event.requestId)?.abort()
        if (event.type === 'turn.ended') ending = { status: event.status, usage: event.usage, error: event.error }
      }
    } catch (cause) {
      const error = toProblem(cause)
      ending ??= {
        status: error.code === 'server_lost' || error.code === 'prompt_held' ? 'interrupted' : 'failed',
        usage: null,
        error,
      }
    }
    view.endMessage()
    for (const asking of this.#asking.values()) asking.abort()
    const { status, usage, error } = ending ?? { status: 'interrupted', usage: null, error: toProblem(serverLost()) }
    return { sessionId: this.input.session, status, text: transcript.reply, usage, error }
  }

  cancel(): void {
    this.#cancelled = true
    // If the server has gone, the stream says so.
    if (this.#accepted) this.api.cancelTurn({ session: this.input.session, turnId: this.#turnId }).catch(() => {})
  }

  async #answer(requestId: string, request: Request): Promise<void> {
    const asking = new AbortController()
    this.#asking.set(requestId, asking)
    const answer = await this.respond?.(request, asking.signal, requestId)
    this.#asking.delete(requestId)
    if (asking.signal.aborted) return
    if (!answer) return this.cancel()
    await this.api.answerRequest({ session: this.input.session, requestId, answer }).catch((error) => {
      // An answer that could not be used leaves the request open, with nobody left to answer it.
      if (systemCode(error) !== 'request_closed') this.cancel()
      throw error
    })
  }
}

export function printResult(result: TurnResult, format: Format): void {
  if (format !== 'text') printJson(format === 'json' ? result : { type: 'result', ...result })
  if (result.error && result.status === 'cancelled') printNote(result.error.message, 'yellow')
  else if (result.error) printProblem(result.error)
  if (result.error) process.exitCode = exitCodeFor(result.error)
}

function reportUnlessClosed(error: unknown): void {
  if (systemCode(error) !== 'request_closed') printProblem(toProblem(error))
}
