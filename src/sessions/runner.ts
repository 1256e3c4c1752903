import type { SessionEvent } from '../protocol/events.js'
import { approvesAll, type PermissionMode } from '../protocol/modes.js'
import type { SessionStatus } from '../protocol/values.js'
import { cancelled, endingFor } from './endings.js'
import { Keeper } from './keeper.js'
import { type Effect, type Ending, type Input, initialState, type State, transition } from './machine.js'
import { heldNotice } from './recovery.js'
import type { Services } from './services.js'
import { promptEvent } from './submissions.js'
import { type Submission, Turn } from './turn.js'

/** How long Cline has to stop by itself before it is killed. */
const CANCEL_GRACE_MS = 3000
/** The spare is replaced once the turn is over, or plainly a long one, so that it slows no answer. */
const REPLACE_SPARE_MS = { afterTurn: 150, duringTurn: 5000 }

/** Drives one session: feeds the state machine, one input at a time, and carries out its effects. */
export class Runner {
  turn: Turn | undefined
  readonly keeper: Keeper
  readonly #waiting = new Map<string, Submission>()
  readonly #inputs: Input[] = []
  readonly #whenDormant: (() => void)[] = []
  #state: State
  /** Undoes what belongs to the current phase: its timers, and the offer of an idle slot. */
  #leavePhase: (() => void)[] = []
  #closeReason = 'idle'

  constructor(
    private readonly services: Services,
    readonly id: string,
    heldTurnIds: string[],
    private readonly onChange: () => void,
  ) {
    this.#state = initialState(heldTurnIds)
    this.keeper = new Keeper(services, id, {
      record: (event) => this.#record(event),
      onExit: (error) => this.#dispatch({ type: 'exited', generation: this.#state.generation, error }),
    })
  }

  get status(): SessionStatus {
    return this.turn?.requests.waiting ? 'waiting' : (this.turn?.stage ?? this.#state.phase)
  }

  get working(): boolean {
    return this.turn !== undefined || this.queue.some(({ held }) => !held)
  }

  get queue(): State['queue'] {
    return this.#state.queue
  }

  submit(submission: Submission): void {
    this.#waiting.set(submission.turnId, submission)
    this.#dispatch({ type: 'submit', turnId: submission.turnId })
  }

  release(held: Submission[]): void {
    for (const submission of held) this.#waiting.set(submission.turnId, submission)
    this.#dispatch({ type: 'release' })
  }

  cancel(ending: Ending, turnId?: string): void {
    this.#dispatch({ type: 'cancel', turnId, ending })
  }

  /** Resolves once the session's processes are gone. */
  shutDown(type: 'stop' | 'kill', ending: Ending): Promise<void> {
    this.#closeReason = type
    const closed = new Promise<void>((resolve) =>
      this.#state.phase === 'dormant' ? resolve() : this.#whenDormant.push(resolve),
    )
    this.#dispatch({ type, ending })
    if (type === 'kill') void this.keeper.live?.connection?.close(true)
    return closed
  }

  /** A person's switch of mode holds at once, for the running turn and those behind it. */
  setMode(mode: PermissionMode): void {
    const unasked = this.turn && approvesAll(this.turn.submission.options.permissionMode) && !approvesAll(mode)
    for (const { options } of [...this.#waiting.values(), ...(this.turn ? [this.turn.submission] : [])])
      options.permissionMode = mode
    const delegating = this.turn?.transcript.openTools.some(({ toolKind }) => toolKind === 'think')
    const cannotAsk = delegating || this.keeper.live?.connection?.nativeSessionId === null
    if ((unasked && cannotAsk) || this.turn?.approvals?.outdated)
      this.cancel(
        cancelled('The turn was cancelled: it was about to run tools that the new mode does not allow unasked.'),
      )
  }

  #dispatch(input: Input): void {
    // An effect may itself dispatch. Such an input waits for the current one to finish.
    if (this.#inputs.push(input) > 1) return
    for (let next = this.#inputs[0]; next; next = this.#inputs[0]) {
      const { state, effects } = transition(this.#state, next)
      const moved = state.phase !== this.#state.phase || state.generation !== this.#state.generation
      this.#state = state
      if (moved) for (const undo of this.#leavePhase.splice(0)) undo()
      for (const effect of effects) this.#perform(effect)
      if (moved && state.phase === 'idle') this.#rest()
      if (next.type === 'closed') for (const resolve of this.#whenDormant.splice(0)) resolve()
      this.#inputs.shift()
    }
    this.onChange()
  }

  #perform(effect: Effect): void {
    const { generation } = this.#state
    switch (effect.type) {
      case 'queue':
        this.#record(promptEvent('turn.queued', this.#submission(effect.turnId), this.services.secrets))
        break
      case 'hold':
        this.#record(heldNotice(this.#submission(effect.turnId).text))
        this.#waiting.delete(effect.turnId)
        break
      case 'withdraw':
        this.#waiting.delete(effect.turnId)
        this.#record({ type: 'turn.ended', turnId: effect.turnId, ...effect.ending, usage: null })
        break
      case 'begin':
        this.#begin(this.#submission(effect.turnId), generation)
        break
      case 'prompt':
        if (this.turn) void this.#prompt(this.turn, generation)
        break
      case 'interrupt':
        this.keeper.live?.connection?.cancel()
        this.turn?.interrupt()
        this.#after(CANCEL_GRACE_MS, () => this.#dispatch({ type: 'grace-over', generation }))
        break
      case 'end':
        this.turn?.end(effect.ending, this.keeper.account(this.turn, effect.ending))
        this.turn = undefined
        break
      case 'close':
        void this.keeper.close(this.#closeReason, effect.force).then(() => this.#dispatch({ type: 'closed' }))
        break
    }
  }

  #begin(submission: Submission, generation: number): void {
    const { turnId } = submission
    this.#waiting.delete(turnId)
    const turn = new Turn(this.services, submission, {
      sessionId: this.id,
      cancel: (ending) => this.cancel(ending, turnId),
      onStatus: this.onChange,
      onLogFault: (error) => this.#onLogFault(error),
    })
    this.turn = turn
    this.#closeReason = 'error'
    turn.record(promptEvent('turn.started', submission, this.services.secrets))
    this.keeper.connect(turn).then(
      () => this.#dispatch({ type: 'connected', generation }),
      (error) => this.#dispatch({ type: 'finished', generation, ending: endingFor(error), close: true }),
    )
  }

  async #prompt(turn: Turn, generation: number): Promise<void> {
    const keepSpare = (): void => this.keeper.keepSpare()
    this.#after(REPLACE_SPARE_MS.duringTurn, keepSpare)
    this.#dispatch({ type: 'finished', generation, ...(await this.keeper.prompt(turn)) })
    setTimeout(keepSpare, REPLACE_SPARE_MS.afterTurn).unref()
  }

  #rest(): void {
    const { generation } = this.#state
    const close = (): void => {
      this.#closeReason = 'idle'
      this.#dispatch({ type: 'idle-over', generation })
    }
    this.#after(this.keeper.idleMs, close)
    this.#leavePhase.push(this.services.slots.offer(close))
  }

  #after(ms: number, action: () => void): void {
    const timer = setTimeout(action, ms)
    this.#leavePhase.push(() => clearTimeout(timer))
  }

  #submission(turnId: string): Submission {
    return this.#waiting.get(turnId) as Submission
  }

  #record(event: SessionEvent): void {
    if (event.type === 'mcp' && this.turn) {
      this.turn.record(event)
      return
    }
    try {
      this.services.store.log.append(this.id, [this.services.secrets.redact(event)])
    } catch (error) {
      this.#onLogFault(error)
    }
  }

  /** Work that cannot be recorded must not go on. Followers hear of it directly, since the log cannot tell them. */
  #onLogFault(error: unknown): void {
    this.services.logFault(error)
    this.services.store.changes.emit(`fault:${this.id}`, error)
    this.#dispatch({ type: 'kill', ending: endingFor(error) })
  }
}
