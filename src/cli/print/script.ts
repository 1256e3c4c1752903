import { promptedTurn } from '../../client/turn.js'
import { parseObject, readLines } from '../../platform/lines.js'
import type { Api, Input } from '../../protocol/api.js'
import { OneworksError, toProblem } from '../../protocol/errors.js'
import type { Answer, Request } from '../../protocol/events.js'
import { LIMITS } from '../../protocol/limits.js'
import type { Problem } from '../../protocol/values.js'
import type { OutputFormat } from '../flags.js'
import { printJson, printProblem } from '../output.js'
import { printResult, showTurn } from './printed-turn.js'
import { decodeStdin } from './stdin.js'

type Line = Partial<Record<'type' | 'content' | 'steer' | 'questions' | 'requestId' | 'data' | 'reason', unknown>>
type Asked = { request: Request; settle(answer: Answer | undefined): void }
/** A message. It is sent and shown when its time comes; one that steers is sent at once, and only shown then. */
type Message = { cancel: AbortController; steers: boolean; run(): Promise<void> }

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
  format: OutputFormat,
  interrupted: AbortSignal,
): Promise<boolean> {
  return new Script(api, first, format).run(interrupted)
}

class Script {
  readonly #asked = new Map<string, Asked>()
  /** The first is the one being shown. */
  readonly #messages: Message[] = []
  #working: Promise<void> = Promise.resolve()
  /** Resolves once the host has the latest prompt, so that one that steers cannot overtake it. */
  #accepted: Promise<void> = Promise.resolve()
  #inputOpen = true
  #stopping: Promise<unknown> | undefined
  #unanswered = false
  #prompted = false

  constructor(
    private readonly api: Api,
    private readonly first: Input<'runTurn'>,
    private readonly format: OutputFormat,
  ) {}

  async run(interrupted: AbortSignal): Promise<boolean> {
    if (this.first.text) this.#enqueue(this.first.text)
    interrupted.addEventListener('abort', () => {
      process.exitCode = 130
      this.#stop(Promise.resolve())
    })
    readLines(process.stdin, LIMITS.requestBytes, (bytes) => {
      try {
        const line = decodeStdin(Buffer.from(bytes, 'latin1'))
        if (line.trim() && !this.#stopping) this.#obey(parseObject<Line>(line.trim()) ?? {})
      } catch (error) {
        this.#complain(toProblem(error))
      }
    })
    // One character a byte, so that a line that is not UTF-8 can be refused and is not garbled.
    process.stdin.setEncoding('latin1')
    process.stdin.on('error', (error) => this.#complain(toProblem(error)))
    await new Promise((resolve) => process.stdin.once('end', resolve).once('close', resolve))
    this.#inputOpen = false
    for (const asked of this.#asked.values()) this.#refuse(asked)
    await this.#working
    await this.#stopping
    return this.#prompted
  }

  #obey(line: Line): void {
    const { type, content, requestId, data } = line
    if (type === 'message' && typeof content === 'string') this.#enqueue(content, line)
    else if (type === 'interrupt') this.#messages[0]?.cancel.abort()
    else if (type === 'stop')
      this.#stop(this.#working.then(() => this.api.stopSession({ session: this.first.session })))
    else if (type === 'submit_input' && typeof data === 'string') {
      const asked = requestId === undefined ? [...this.#asked.values()][0] : this.#asked.get(String(requestId))
      if (!asked) throw new OneworksError('usage', 'No such request is open.', 'Answer after its request.opened event.')
      asked.settle(answerFrom(data, line.reason, asked.request))
    } else throw new OneworksError('usage', 'A line on stdin was not understood, and was skipped.', LINES)
  }

  #enqueue(text: string, { steer, questions }: Line = {}): void {
    const attachments = this.#prompted ? undefined : this.first.attachments
    const input = { ...this.first, text, typed: undefined, attachments, steer: steer === true }
    const cancel = new AbortController()
    const send = (itsTime?: Promise<void>): Promise<void> =>
      this.#send({ ...input, questions: questions !== false && this.#inputOpen }, cancel.signal, itsTime)
    this.#prompted = true
    if (input.steer && this.#messages.length) {
      let begin = (): void => {}
      const sent = send(new Promise((resolve) => (begin = resolve)))
      const run = (): Promise<void> => {
        begin()
        return sent
      }
      const place = this.#messages.findIndex(({ steers }, index) => index > 0 && !steers)
      this.#messages.splice(place < 0 ? this.#messages.length : place, 0, { cancel, steers: true, run })
    } else if (this.#messages.push({ cancel, steers: false, run: send }) === 1) this.#working = this.#work()
  }

  async #work(): Promise<void> {
    for (let next = this.#messages[0]; next; next = this.#messages[0]) {
      this.#unanswered = false
      await next.run()
      this.#messages.shift()
    }
  }

  /** A prompt that joins the running turn shows nothing of its own: that turn's events and result are its too. */
  async #send(input: Input<'runTurn'>, cancel: AbortSignal, itsTime?: Promise<void>): Promise<void> {
    const earlier = this.#accepted
    let accept = (): void => {}
    this.#accepted = new Promise((resolve) => (accept = resolve))
    await earlier
    const turn = promptedTurn(this.api, input)
    let joined = false
    const result = await showTurn(this.api, turn, this.format, {
      cancel,
      respond: (request, closed, requestId) => (joined ? new Promise(() => {}) : this.#ask(request, closed, requestId)),
      admit: async (event) => {
        accept()
        joined ||= itsTime !== undefined && event.type === 'turn.joined' && event.turnId === turn.turnId
        if (!joined && event.type !== 'turn.queued') await itsTime
        return !joined
      },
    })
    accept()
    if (joined) return
    await itsTime
    printResult(
      this.#unanswered && result.status !== 'failed' ? { ...result, error: INPUT_ENDED } : result,
      this.format,
    )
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

  /** The model can do without an answer to its question, so that is no fault. */
  #refuse({ request, settle }: Asked): void {
    if (request.kind !== 'question') this.#unanswered = !this.#stopping
    settle(request.kind !== 'sign-in' && !this.#stopping ? { decision: 'deny' } : undefined)
  }

  #stop(stopping: Promise<unknown>): void {
    this.#stopping ??= stopping
    const sent = this.#messages.filter(({ steers }, index) => index === 0 || steers)
    this.#messages.length = sent.length
    for (const { cancel } of sent.reverse()) cancel.abort()
    process.stdin.destroy()
  }

  #complain(problem: Problem): void {
    if (this.format === 'stream-json') printJson({ type: 'input.rejected', error: problem })
    printProblem(problem)
    process.exitCode ??= 2
  }
}

/** A program that knows only approvals gives a decision to a question too, which leaves it unanswered. */
function answerFrom(data: string, reason: unknown, request: Request): Answer {
  if (request.kind === 'sign-in') {
    if (request.methods.some(({ id }) => id === data)) return { methodId: data }
    throw new OneworksError('usage', `The answer must be one of ${request.methods.map(({ id }) => id).join(', ')}.`)
  }
  if (reason !== undefined && typeof reason !== 'string') throw new OneworksError('usage', 'The reason must be text.')
  const [, decision, scope] = /^(allow|deny)_(once|session|project)$/.exec(data) ?? []
  if (decision) return { decision, scope, reason } as Answer
  if (request.kind === 'question') return { text: data }
  throw new OneworksError('usage', 'The answer must be allow_ or deny_, followed by once, session or project.')
}
