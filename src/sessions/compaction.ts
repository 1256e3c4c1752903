import { type Memory, shorten } from '../cline/index.js'
import { OneworksError } from '../protocol/errors.js'
import { notice } from '../protocol/notice.js'
import { describeJob } from '../tools/jobs.js'
import { noteForModel } from './belongings.js'
import type { Connector } from './connector.js'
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

/** On the safe side for prose and code. */
const BYTES_PER_TOKEN = 3
/** Cline's system prompt and the tools. */
const FIXED_TOKENS = 4000
/** The rest of the window is left for the reply, and for what cannot be counted ahead. */
const FULL_AT = 0.8
const MOST_RECOVERIES = 6

/** Keeps one turn's requests within the model's window. */
export class Compaction {
  #counted: number | undefined
  #addedBytes = 0
  /** A window that the provider has shown to be smaller than was thought. */
  #ceiling = Number.POSITIVE_INFINITY
  #recoveries = 0

  constructor(private readonly options: CompactionOptions) {}

  get due(): boolean {
    return this.#used > this.#limit * FULL_AT
  }

  added(bytes: number): void {
    this.#addedBytes += bytes
  }

  /** The provider's own count of the conversation. */
  measured(tokens: number): void {
    const { services, turn } = this.options
    this.#counted = tokens
    this.#addedBytes = 0
    this.#recoveries = 0
    services.store.sessions.addFacts(turn.session.id, { context: { used: tokens, window: this.#window } })
  }

  /** Where no relay counts, Cline's file has the provider's count. */
  onBoundary(): void {
    const { setup, memory } = this.options
    const tokens = setup.process.launch.route.via === 'relay' ? undefined : memory.lastContext()
    const added = this.#addedBytes
    if (tokens === undefined || tokens === this.#counted) return
    this.measured(tokens)
    this.added(added)
  }

  /** Returns whether Cline was closed. */
  async makeRoomFor(text: string): Promise<boolean> {
    this.added(Buffer.byteLength(text))
    return this.due && this.#compact()
  }

  /** After a "too long" error. Returns whether the prompt sent at `sentAt` had an answer; if not, it was taken back. */
  async recover(error: unknown, window: number | null, sentAt: number): Promise<boolean> {
    const { turn, memory } = this.options
    await turn.session.closeCline()
    const answered = memory.takeBackUnanswered(sentAt)
    this.#ceiling = window && window < this.#limit ? window : Math.min(this.#limit, this.#used) * 0.75
    if (++this.#recoveries > MOST_RECOVERIES || !(await this.#compact())) throw error
    return answered
  }

  async onRequest(focus: string): Promise<void> {
    await this.options.connector.connect()
    if (!(await this.#compact(focus)))
      throw new OneworksError('nothing_to_compact', 'The conversation is too short to be compacted.')
  }

  get #window(): number | null {
    return this.options.setup.settings.contextWindow ?? this.options.connector.model?.window ?? null
  }

  get #limit(): number {
    return Math.min(this.#window ?? Number.POSITIVE_INFINITY, this.#ceiling)
  }

  get #used(): number {
    const { services, turn, memory } = this.options
    this.#counted ??= services.store.sessions.get(turn.session.id).facts.context?.used ?? tokensIn(memory.messages())
    return this.#counted + Math.ceil(this.#addedBytes / BYTES_PER_TOKEN)
  }

  /** With a `focus`, even an empty one, it summarises however much room there is. */
  async #compact(focus?: string): Promise<boolean> {
    const { services, turn, memory, ask } = this.options
    const room =
      (Math.min(this.#limit, focus === undefined ? Number.POSITIVE_INFINITY : this.#used) - FIXED_TOKENS) *
      BYTES_PER_TOKEN
    const chunkBytes = Math.min(this.#limit * BYTES_PER_TOKEN * 0.35, 400_000)
    const shorter = await shorten(memory.messages(), {
      targetBytes: Math.max(room * 0.4, 2000),
      chunkBytes,
      focus,
      ask,
    })
    if (!shorter) return false
    await turn.session.closeCline()
    memory.replace(shorter)
    this.measured(tokensIn(shorter))
    const running = turn.root.session.resources?.shell.jobs.filter(({ status }) => status === 'running') ?? []
    if (running.length) noteForModel(services.store, turn.session.id, running.map(describeJob).join('\n'))
    turn.record(
      notice('info', 'compacted', 'The earlier conversation was shortened for the model. The transcript is whole.'),
    )
    return true
  }
}

function tokensIn(messages: unknown[]): number {
  return FIXED_TOKENS + Math.ceil(Buffer.byteLength(JSON.stringify(messages)) / BYTES_PER_TOKEN)
}
