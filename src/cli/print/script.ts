import { parseObject, readLines } from '../../platform/lines.js'
import type { Api, Input } from '../../protocol/api.js'
import { OneworksError, toProblem } from '../../protocol/errors.js'
import type { Answer, Request } from '../../protocol/events.js'
import { LIMITS } from '../../protocol/limits.js'
import type { Problem } from '../../protocol/values.js'
import type { RunFlags } from '../flags.js'
import { printJson, printProblem } from '../output.js'
import { PrintedTurn, printResult } from './printed-turn.js'

type Line = { type?: unknown; content?: unknown; requestId?: unknown; data?: unknown }
type Asked = { request: Request; settle(answer: Answer | undefined): void }

const LINES =
  'Each line is JSON: {"type":"message","content":"…"}, {"type":"submit_input","data":"allow_once"}, {"type":"interrupt"} or {"type":"stop"}.'
const INPUT_ENDED: Problem = {
  code: 'approval_required',
  message: 'A request needed an answer after stdin had ended, so it was refused.',
  hint: 'Keep stdin open until the result arrives, and answer with submit_input.',
}

/** Runs the turns that a program sends as JSON lines, in order, until its input ends or it says stop. False if it sent none. */
export function followScript(
  api: Api,
  first: Input<'runTurn'>,
  format: RunFlags['outputFormat'],
  interrupted: AbortSignal,
): Promise<boolean> {
  return new Script(api, first, format).run(interrupted)
}

class Script {
  readonly #asked = new Map<string, Asked>()
  #turns: Promise<void> = Promise.resolve()
  #turn: PrintedTurn | undefined
  #attachments: Input<'runTurn'>['attachments']
  #inputOpen = true
  #stopping: Promise<unknown> | undefined
  #unanswered = false
  #prompted = false

  constructor(
    private readonly api: Api,
    private readonly first: Input<'runTurn'>,
    private readonly format: RunFlags['outputFormat'],
  ) {
    this.#attachments = first.attachments
  }

  async run(interrupted: AbortSignal): Promise<boolean> {
    if (this.first.text) this.#enqueue(this.first.text)
    interrupted.addEventListener('abort', () => {
      process.exitCode = 130
      this.#stop(Promise.resolve())
    })
    readLines(process.stdin, LIMITS.requestBytes, (line) => {
      try {
        if (line.trim() && !this.#stopping) this.#obey(parseObject<Line>(line.trim()) ?? {})
      } catch (error) {
        this.#complain(toProblem(error))
      }
    })
    process.stdin.on('error', (error) => this.#complain(toProblem(error)))
    await new Promise((resolve) => process.stdin.once('end', resolve).once('close', resolve))
    this.#inputOpen = false
    for (const asked of this.#asked.values()) this.#refuse(asked)
    await this.#turns
    await this.#stopping
    return this.#prompted
  }

  #obey({ type, content, requestId, data }: Line): void {
    if (type === 'message' && typeof content === 'string') this.#enqueue(content)
    else if (type === 'interrupt') this.#turn?.cancel()
    else if (type === 'stop') this.#stop(this.#turns.then(() => this.api.stopSession({ session: this.first.session })))
    else if (type === 'submit_input' && typeof data === 'string') {
      const asked = requestId === undefined ? [...this.#asked.values()][0] : this.#asked.get(String(requestId))
      if (!asked) throw new OneworksError('usage', 'No such request is open.', 'Answer after its request.opened event.')
      asked.settle(answerFrom(data, asked.request))
    } else throw new OneworksError('usage', 'A line on stdin was not understood, and was skipped.', LINES)
  }

  #enqueue(text: string): void {
    const input = { ...this.first, text, attachments: this.#attachments }
    this.#attachments = undefined
    this.#prompted = true
    const turn = new PrintedTurn(this.api, input, this.format, (request, signal, requestId) =>
      this.#ask(request, signal, requestId),
    )
    this.#turn ??= turn
    this.#turns = this.#turns.then(async () => {
      if (this.#stopping && this.#turn !== turn) return
      this.#turn = turn
      this.#unanswered = false
      const result = await turn.run()
      this.#turn = undefined
      printResult(
        this.#unanswered && result.status !== 'failed' ? { ...result, error: INPUT_ENDED } : result,
        this.format,
      )
    })
  }

  #ask(request: Request, closed: AbortSignal, requestId: string): Promise<Answer | undefined> {
    return new Promise((resolve) => {
      const settle = (answer: Answer | undefined): void => {
        this.#asked.delete(requestId)
        resolve(answer)
      }
      closed.addEventListener('abort', () => settle(undefined))
      if (this.#inputOpen) this.#asked.set(requestId, { request, settle })
      else this.#refuse({ request, settle })
    })
  }

  #refuse({ request, settle }: Asked): void {
    this.#unanswered = !this.#stopping
    settle(request.kind === 'approval' && !this.#stopping ? { decision: 'deny' } : undefined)
  }

  #stop(stopping: Promise<unknown>): void {
    this.#stopping ??= stopping
    this.#turn?.cancel()
    process.stdin.destroy()
  }

  #complain(problem: Problem): void {
    if (this.format === 'stream-json') printJson({ type: 'input.rejected', error: problem })
    printProblem(problem)
    process.exitCode ??= 2
  }
}

function answerFrom(data: string, request: Request): Answer {
  if (request.kind === 'sign-in') {
    if (request.methods.some(({ id }) => id === data)) return { methodId: data }
    throw new OneworksError('usage', `The answer must be one of ${request.methods.map(({ id }) => id).join(', ')}.`)
  }
  const [, decision, scope] = /^(allow|deny)_(once|session|project)$/.exec(data) ?? []
  if (decision) return { decision, scope } as Answer
  throw new OneworksError('usage', 'The answer must be allow_ or deny_, followed by once, session or project.')
}
