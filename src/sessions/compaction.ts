import { clip, type Memory, overflowIn, shorten, sizeOf } from '../cline/index.js'
import { OneworksError, toProblem } from '../protocol/errors.js'
import { notice } from '../protocol/notice.js'
import { describeJob } from '../tools/jobs.js'
import type { Connector } from './connector.js'
import { ContextMeter } from './context-meter.js'
import type { Services } from './services.js'
import type { Setup } from './setup.js'
import type { Turn } from './turn.js'

export type CompactionOptions = {
  services: Services
  turn: Turn
  setup: Setup
  connector: Connector
  memory: Memory
  /** Puts a question to the model, apart from the conversation. */
  ask(text: string): Promise<string>
}

/** Cline's system prompt and the tools, without rules, skills and MCP servers. */
const FIXED_BYTES = 14_000
/** In one turn, with no answer in between. Each assumes a smaller window. */
const MOST_OVERFLOWS = 12
/** Where the window is unknown or huge. */
const MOST_BYTES = { request: 600_000, summary: 16_000, onRequest: 60_000 }

/** What an error says of the window, if it is a "too long". */
export function overflowOf(error: unknown): { window: number | null } | undefined {
  const { code, message } = toProblem(error)
  if (code === 'context_overflow') return overflowIn(message) ?? { window: null }
  return code === 'cline_error' ? overflowIn(message) : undefined
}

/** Keeps one turn's requests within the model's window. It can be used once the turn has had a connection, and `measure` has run. */
export class Compaction {
  #meter: ContextMeter | undefined
  #overflows = 0

  constructor(private readonly options: CompactionOptions) {}

  get meter(): ContextMeter {
    return this.#meter as ContextMeter
  }

  async measure(): Promise<void> {
    const { services, turn, setup, connector, memory } = this.options
    if (this.#meter) return
    const { context, statedWindow } = services.store.sessions.get(turn.session.id).facts
    const stated = statedWindow?.model === connector.model?.id ? statedWindow?.tokens : undefined
    const window = setup.settings.contextWindow ?? connector.model?.window ?? stated ?? null
    const { rules, skills } = setup.assets
    const told = [...rules.map(({ body }) => body), ...skills.map(({ description }) => description)].join('')
    const start = context ? { tokens: context.used } : { bytes: await sizeOf(await memory.messages()) }
    this.#meter = new ContextMeter(window, FIXED_BYTES + Buffer.byteLength(told), start)
  }

  /** The provider's own count of the conversation. */
  count(tokens: number, requestBytes?: number): void {
    this.#overflows = 0
    this.meter.count(tokens, requestBytes)
    this.#publish()
  }

  /** Returns whether Cline has to be connected again. A summary that fails is only a warning: the prompt may still fit. */
  async makeRoomFor(text: string): Promise<boolean> {
    const { turn } = this.options
    const bytes = Buffer.byteLength(text)
    this.meter.add(bytes)
    if (!this.meter.full) return false
    const compacted = await this.#compact(bytes).catch((error) => {
      turn.signal.throwIfAborted()
      turn.record(
        notice(
          'warning',
          'compaction_failed',
          `The conversation could not be summarised, and stays as it was: ${toProblem(error).message}`,
        ),
      )
    })
    this.meter.rest()
    return compacted !== false
  }

  /** After a "too long" error. Returns whether `text`, sent at `sentAt`, had an answer; if not, it is to be sent again. */
  async recover(error: unknown, text: string, sentAt: number): Promise<boolean> {
    const { turn, memory } = this.options
    await turn.session.closeCline()
    const answered = await memory.takeBackUnanswered(sentAt)
    this.#overflowed(error)
    // The estimate may say that the conversation is short enough, and the provider has said otherwise.
    while (!(await this.#compact(answered ? 0 : Buffer.byteLength(text)))) this.#overflowed(error)
    this.meter.rest()
    return answered
  }

  async onRequest(focus: string): Promise<void> {
    const { connector, memory } = this.options
    const nothing = new OneworksError('nothing_to_compact', 'There is no conversation to compact yet.')
    if ((await memory.messages()).length === 0) throw nothing
    await connector.connect()
    await this.measure()
    if (!(await this.#compact(0, focus))) throw nothing
  }

  /** Throws once there is nothing left to try. */
  #overflowed(error: unknown, tokens?: number): void {
    const { services, turn, connector } = this.options
    const overflow = overflowOf(error)
    if (!overflow || turn.signal.aborted) throw error
    if (++this.#overflows > MOST_OVERFLOWS) {
      const hint =
        'Compaction cannot make it fit. Send a shorter prompt, leave out rules or MCP servers, or choose a model with a larger window.'
      throw new OneworksError('context_overflow', toProblem(error).message, hint)
    }
    this.meter.overflowed(overflow.window, tokens)
    if (overflow.window)
      services.store.sessions.addFacts(turn.session.id, {
        statedWindow: { model: connector.model?.id, tokens: overflow.window },
      })
  }

  /** Leaves room for `comingBytes`. With a `focus`, even an empty one, it summarises however much room there is. */
  async #compact(comingBytes: number, focus?: string): Promise<boolean> {
    const { turn, memory, connector } = this.options
    const { meter } = this
    const always = focus !== undefined
    const targetBytes = always
      ? Math.min(meter.targetBytes, MOST_BYTES.onRequest)
      : Math.max(meter.targetBytes - comingBytes, meter.targetBytes / 2)
    const summarise = (entries: string[], bytes: number): Promise<string> =>
      this.#summarise(entries.join('\n'), Math.min(bytes, MOST_BYTES.summary), focus)
    // A prompt brings along what was lost. A compaction by itself has none.
    const shorter = await shorten(await (always ? memory.whole() : memory.messages()), {
      targetBytes,
      always,
      summarise,
    })
    if (!shorter) return false
    await turn.session.closeCline()
    turn.signal.throwIfAborted()
    // The mark comes first: after a crash, it keeps what a summary holds from being told again.
    turn.record(
      notice(
        'info',
        'compacted',
        'The conversation up to here was shortened for the model. The transcript stays whole.',
      ),
    )
    const running = turn.root.session.resources?.shell.jobs.filter(({ status }) => status === 'running') ?? []
    await memory.replace(shorter, { note: running.map(describeJob).join('\n') })
    meter.count(meter.tokensFor(await sizeOf(shorter)))
    this.#publish()
    meter.add(comingBytes)
    // The next compaction takes a new process too.
    connector.keepSpare(1000)
    return true
  }

  /** A conversation that is too long for one request is read a part at a time, each with the summary so far. */
  async #summarise(conversation: string, bytes: number, focus = ''): Promise<string> {
    const { turn, ask } = this.options
    const bytesPerCharacter = Buffer.byteLength(conversation) / conversation.length
    turn.record(notice('info', 'compacting', 'Summarising the earlier conversation, to make room.'))
    let summary = ''
    for (let done = 0; done < conversation.length; ) {
      const room = Math.min(this.meter.freeBytes, MOST_BYTES.request)
      const part = conversation.slice(done, done + Math.max(room - bytes, room / 3) / bytesPerCharacter + 1)
      const question = summaryPrompt(summary, part.toWellFormed(), bytes, focus)
      try {
        summary = clip((await ask(question)).trim(), bytes)
      } catch (error) {
        this.#overflowed(error, this.meter.tokensFor(Buffer.byteLength(question)))
        continue
      }
      if (!summary)
        throw new OneworksError(
          'empty_summary',
          'The model gave an empty summary, so nothing was compacted.',
          'Try again.',
        )
      done += part.length
    }
    return summary
  }

  #publish(): void {
    const { used, window } = this.meter
    this.options.services.store.sessions.addFacts(this.options.turn.session.id, { context: { used, window } })
  }
}

function summaryPrompt(summary: string, part: string, bytes: number, focus: string): string {
  return [
    summary && `<summary_so_far>\n${summary}\n</summary_so_far>`,
    `<conversation>\n${part}\n</conversation>`,
    `Write a summary of the conversation above${summary && ', merged with the summary so far'}, from which the agent can go on with nothing else. Keep what the user asked for and ruled out, the decisions and their reasons, the files changed, what has been done and what failed, and the next step. Use no tool, do none of the work, and stay under ${Math.ceil(bytes / 8)} words.`,
    focus && `Above all, keep this: ${focus}`,
  ]
    .filter(Boolean)
    .join('\n\n')
}
