import { setTimeout as sleep } from 'node:timers/promises'
import type { Dispatcher } from 'undici'
import { parseObject } from '../../platform/lines.js'
import { addUsage } from '../../protocol/usage.js'
import type { Problem, Usage } from '../../protocol/values.js'
import type { Downstream } from './downstream.js'
import { brokenOff, type Failure, notAStream, refusal } from './failures.js'
import type { Format, Reply, StreamEvent } from './formats/format.js'
import type { Frame } from './formats/framing.js'
import type { ModelRequest } from './model-request.js'
import type { RelayedTurn } from './relayed-turn.js'
import type { Outgoing, Upstream } from './upstream.js'

export const PACE = {
  /** Before each further attempt, unless the provider names a wait. */
  retryMs: [1000, 2000, 4000, 8000],
  /** Before the turn first hears of a silence. It hears again each time that the silence has doubled. */
  waitingMs: 20_000,
  /** Cline gives up on a connection after 300 s without a byte, and a slow model may need longer. */
  keepAliveMs: 60_000,
}

const ABOUT_SIGNATURES = /signature|thinking.{0,40}block|redacted_thinking|reasoning[_ ]details/i
const ABOUT_EFFORT = /think|reasoning|effort|budget|output_config/i

type Parts = {
  turn: RelayedTurn
  format: Format
  request: ModelRequest
  /** The ways left to ask for the turn's effort. One that is refused is taken off, for later requests too. */
  efforts: ((body: object) => void)[]
  outgoing: Omit<Outgoing, 'body'>
  upstream: Upstream
  downstream: Downstream
  pace: typeof PACE
}

/** One of Cline's model requests: asks the provider until a reply is whole, or there is no hope of one. */
export class Exchange {
  /** Undefined until the provider has begun a reply. */
  #usage: Usage | null | undefined
  /** The text of each attempt that Cline has been sent a part of. */
  readonly #shown: string[] = []
  /** The first bytes of the latest answer. */
  #start = ''
  #silence: NodeJS.Timeout | undefined

  constructor(private readonly parts: Parts) {}

  /** Returns why it failed, if it did. It throws when Cline hangs up. */
  async run(): Promise<Failure['problem'] | undefined> {
    const { turn, request, efforts, pace } = this.parts
    for (let retries = 0; ; ) {
      const failure = await this.#attempt().finally(() => clearTimeout(this.#silence))
      if (!failure) return undefined
      const { problem, passing, waitMs } = failure
      if (!passing && problem.code === 'provider_error') {
        if (ABOUT_SIGNATURES.test(problem.message) && request.reviseReasoning()) continue
        if (ABOUT_EFFORT.test(problem.message) && efforts.length > 1 && efforts.shift()) continue
        if (ABOUT_EFFORT.test(problem.message) && turn.effort) {
          problem.hint = `This model may not take the effort "${turn.effort}". Choose another, or the provider's default.`
        }
      }
      const usualMs = pace.retryMs[retries++]
      if (!passing || usualMs === undefined) {
        if (this.#usage !== undefined) turn.onUsage(this.#usage, null)
        return problem
      }
      await this.#pause(problem, this.#shown.length ? Math.max(usualMs, waitMs ?? 0) : (waitMs ?? usualMs))
    }
  }

  async #attempt(): Promise<Failure | undefined> {
    const { turn, format, request, efforts, outgoing, upstream, downstream } = this.parts
    const { host } = outgoing.url
    const body = await request.build(efforts[0])
    this.#expectBytes()
    const answer = await upstream.send({ ...outgoing, body })
    if ('problem' in answer) return answer

    const earlier = this.#shown.length
    const reply = format.newReply(earlier > 0)
    const waiting: StreamEvent[] = []
    const release = async (count: number, text: string): Promise<void> => {
      const broken = this.#shown.length === earlier ? this.#shown.at(-1) : undefined
      if (broken !== undefined) await turn.onDiscard(broken)
      this.#shown[earlier] = text
      await downstream.write(reply.release(waiting.splice(0, count)))
    }
    let anyEvent = false
    for await (const events of this.#events(answer)) {
      let ready: Parameters<typeof release> | undefined
      for (const event of events) {
        anyEvent = true
        waiting.push(event)
        const shows = reply.read(event)
        if (shows && !reply.calling && !reply.finished && !reply.error) ready = [waiting.length, reply.text]
      }
      for (const { name, input, output } of reply.providerTools.splice(0)) turn.onProviderTool(name, input, output)
      if (ready) await release(...ready)
      if (reply.error) break
    }
    if (reply.usage || reply.finished) this.#usage = addUsage(this.#usage ?? null, reply.usage)

    const type = String(answer.headers['content-type'])
    if (!anyEvent && /html|application\/json/.test(type))
      return notAStream(host, type, upstream.secrets.split(this.#start).safe)
    if (reply.error) return refusal(host, reply.error.status, JSON.stringify(reply.error.body))
    if (!reply.finished || reply.malformed) return brokenOff(host, reply.malformed)
    this.#conclude(reply, this.#shown.slice(0, earlier).join(''))
    await release(waiting.length, reply.text)
    downstream.end()
    return undefined
  }

  #conclude(reply: Reply, falseStart: string): void {
    this.parts.request.remember(reply, falseStart)
    this.parts.turn.onUsage(this.#usage ?? null, reply.contextTokens())
  }

  /** The events of each chunk. A cut connection just ends them: the reply knows whether it was whole. */
  async *#events(answer: Dispatcher.ResponseData): AsyncGenerator<StreamEvent[]> {
    const { turn, format, upstream, outgoing } = this.parts
    const decode = format.framing.decoder()
    const parse = ({ name, text }: Frame): StreamEvent[] => {
      const data = parseObject(upstream.secrets.redact(text))
      return data ? [{ name, data }] : []
    }
    this.#start = ''
    try {
      for await (const chunk of answer.body) {
        this.#start ||= (chunk as Buffer).toString('utf8', 0, 4096)
        turn.onActivity()
        this.#expectBytes()
        yield decode(chunk).flatMap(parse)
      }
      yield decode().flatMap(parse)
    } catch {
      outgoing.signal.throwIfAborted()
    }
  }

  #expectBytes(silentMs = 0): void {
    const { turn, outgoing, pace } = this.parts
    const moreMs = silentMs || pace.waitingMs
    clearTimeout(this.#silence)
    this.#silence = setTimeout(() => {
      this.#expectBytes(silentMs + moreMs)
      turn.onWaiting(outgoing.url.host, Math.round((silentMs + moreMs) / 1000))
    }, moreMs)
  }

  async #pause(problem: Problem, ms: number): Promise<void> {
    const { turn, outgoing } = this.parts
    const message = ms > 10_000 ? `${problem.message} Waiting ${Math.ceil(ms / 1000)} s.` : problem.message
    turn.onFailure({ ...problem, message }, true)
    // A wait that the provider asked for is no silence.
    for (let left = ms; left > 0; left -= 500) {
      turn.onActivity()
      await sleep(Math.min(left, 500), undefined, { signal: outgoing.signal })
    }
  }
}
