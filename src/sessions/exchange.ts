import { randomUUID } from 'node:crypto'
import {
  type Connection,
  type ModelFacts,
  type PromptEnd,
  type PromptListener,
  priced,
  type RelayedTurn,
} from '../cline/index.js'
import { providerTools } from '../permissions/index.js'
import { OneworksError, toProblem } from '../protocol/errors.js'
import type { Attachment } from '../protocol/events.js'
import { notice } from '../protocol/notice.js'
import { addUsage } from '../protocol/usage.js'
import type { Problem, Usage } from '../protocol/values.js'
import type { Setup } from './setup.js'
import type { Turn } from './turn.js'

export type ExchangeOptions = {
  turn: Turn
  setup: Setup
  connection: Connection
  model: ModelFacts | undefined
  notesFolder: string
  listener: Omit<PromptListener, 'relayed' | 'countRequest'>
  /** Those that the first request has to hold. */
  images?: Attachment[]
  /** The host is at work on a call, so Cline's silence means nothing. */
  busy?(): boolean
  /** Asked before each request but the first, since one can overtake the news that a round of tools is over. */
  shouldPause?(): boolean
  onContext?(tokens: number, requestBytes: number): void
  onDiscard(): void
}

/** How long Cline has to stop by itself before it is killed. */
const CANCEL_GRACE_MS = 3000

/** One prompt to Cline, held to the turn's limits, with what the relay sees of it. */
export class Exchange implements RelayedTurn {
  usage: Usage | null = null
  /** What last went wrong with the provider, if nothing has gone right since. */
  #failure: Problem | undefined
  #final = false
  #requests = 0
  #requestBytes = 0
  #grace: NodeJS.Timeout | undefined

  constructor(private readonly options: ExchangeOptions) {}

  /** Rejects with the provider's failure where there was one, since Cline's own account of it is poorer. */
  async run(text: string): Promise<PromptEnd> {
    const { turn, setup, connection, listener, busy } = this.options
    turn.signal.throwIfAborted()
    const startedAt = Date.now()
    const stopWatching = turn.limits.watchSilence(setup.settings.sessions, () => busy?.() ?? false)
    try {
      const end = await connection.prompt(text, { ...listener, relayed: this, countRequest: () => void this.#count() })
      if (this.#failure && this.#final && end !== 'paused') throw OneworksError.from(this.#failure)
      return end
    } catch (error) {
      throw this.#failure && toProblem(error).code === 'cline_error' ? OneworksError.from(this.#failure) : error
    } finally {
      stopWatching()
      clearTimeout(this.#grace)
      // The relay's counts are the provider's own. Cline's leave reasoning out.
      if (setup.process.launch.route.via !== 'relay') this.usage = await connection.usageSince(startedAt)
    }
  }

  interrupt(force: boolean): void {
    const { connection } = this.options
    if (force) void connection.close(true)
    else connection.cancel()
    this.#grace ??= setTimeout(() => connection.close(true), CANCEL_GRACE_MS)
  }

  get effort(): RelayedTurn['effort'] {
    return this.options.setup.effort
  }

  get window(): number | null {
    return this.options.setup.settings.contextWindow ?? this.options.model?.window ?? null
  }

  get notesFolder(): string {
    return this.options.notesFolder
  }

  get providerTools(): RelayedTurn['providerTools'] {
    return providerTools(this.options.turn.authority.policy())
  }

  admit(body: Buffer): Problem | undefined {
    const { turn, connection, images = [], shouldPause } = this.options
    if (turn.signal.aborted) return { code: 'cancelled', message: 'The turn is over.' }
    const first = this.#requests++ === 0
    if (!first && shouldPause?.()) {
      connection.pause()
      return { code: 'cancelled', message: 'The prompt ends here.' }
    }
    this.#failure = undefined
    this.#requestBytes = body.length
    // For a model that takes no images, Cline leaves them out and says nothing.
    const dropped = first && images.find(({ data }) => !body.includes(data.slice(0, 256)))
    if (!dropped) return this.#count()
    const message = `Cline left ${dropped.name} out of the request, as it does for a model that takes no images. Nothing was sent.`
    const problem = { code: 'attachment_refused', message, hint: 'Choose another model with --model.' }
    turn.fail(problem)
    return problem
  }

  onActivity(): void {
    this.options.turn.limits.waitingFor = undefined
    this.options.turn.limits.onActivity()
  }

  onWaiting(host: string, seconds: number): void {
    const { turn } = this.options
    turn.limits.waitingFor = host
    // Not through the turn, for which an event is a sign of life.
    turn.session.recorder.record(notice('info', 'provider_waiting', `Still waiting for ${host}, after ${seconds} s.`))
  }

  onFailure(problem: Problem, retry: boolean): void {
    this.#failure = problem
    this.#final = !retry
    if (retry) this.options.turn.record(notice('warning', 'provider_retry', `${problem.message} Retrying.`))
  }

  onDiscard(): void {
    this.options.onDiscard()
  }

  onUsage(usage: Usage | null, contextTokens: number | null): void {
    this.#failure = undefined
    this.usage = addUsage(this.usage, usage && priced(usage, this.options.model?.prices ?? null))
    if (contextTokens !== null) this.options.onContext?.(contextTokens, this.#requestBytes)
  }

  onProviderTool(name: string, input: unknown, output: string): void {
    const { emit } = this.options.listener
    const callId = randomUUID()
    emit({
      type: 'tool.called',
      call: { callId, name, kind: /search/i.test(name) ? 'fetch' : 'other', subjects: [], input },
    })
    emit({
      type: 'tool.decided',
      callId,
      allowed: true,
      by: 'policy',
      reason: 'The provider ran it, as the mode and the rules allow.',
    })
    emit({ type: 'tool.ended', callId, status: 'completed', output })
  }

  /** Sub-agents count against the turn that a person began. */
  #count(): Problem | undefined {
    const { turn, setup } = this.options
    return turn.root.limits.countRequest(
      turn.root.submission.options.maxRequests ?? setup.settings.sessions.maxRequests,
    )
  }
}
