import type { LiveCline } from '../cline/index.js'
import type { SessionOptions, SessionStatus } from '../protocol/values.js'
import { endingFor } from './endings.js'
import { type Effect, type Ending, type Input, initialState, type State, transition } from './machine.js'
import { Recorder } from './recorder.js'
import { heldNotice } from './recovery.js'
import { Resources } from './resources.js'
import type { Services } from './services.js'
import type { Setup } from './setup.js'
import { promptFields, type Submission } from './submission.js'
import { type Parent, Turn } from './turn.js'

/** The other sessions of the host. */
export type Neighbours = { readonly all: Session[]; get(sessionId: string): Session }

/** One session that is not dormant. It feeds the state machine, one input at a time, and carries out its effects. */
export class Session {
  turn: Turn | undefined
  /** Replaceable at any time between two prompts. */
  cline: LiveCline | undefined
  resources: Resources | undefined
  /** As the latest turn's config has it. */
  idleSeconds = 0
  readonly recorder: Recorder
  readonly #waiting = new Map<string, Submission & { parent?: Parent }>()
  readonly #inputs: Input[] = []
  readonly #whenDormant: (() => void)[] = []
  #state: State
  #leaveIdle: (() => void) | undefined
  /** Each withdraws an offer of the idle Cline, or of its slot. */
  #offers: (() => void)[] = []
  #closeReason = 'idle'

  constructor(
    private readonly services: Services,
    readonly id: string,
    heldTurnIds: string[],
    readonly neighbours: Neighbours,
    readonly onChange: () => void,
  ) {
    this.#state = initialState(heldTurnIds)
    this.recorder = new Recorder(services.store.log, services.secrets, id, (error) => this.#onLogFault(error))
  }

  get status(): SessionStatus {
    const { phase } = this.#state
    if (phase === 'idle' && !this.cline && !this.resources?.runningJobs) return 'dormant'
    return this.turn?.status ?? phase
  }

  get dormant(): boolean {
    return this.#state.phase === 'dormant'
  }

  get working(): boolean {
    return this.turn !== undefined || this.queue.some(({ held }) => !held)
  }

  get queue(): State['queue'] {
    return this.#state.queue
  }

  /** The queued prompts that want to reach the model within the running turn. */
  get steering(): Submission[] {
    return [...this.#waiting.values()].filter(({ steer }) => steer)
  }

  submit(submission: Submission, parent?: Parent): void {
    this.#waiting.set(submission.turnId, { ...submission, parent })
    this.#dispatch({ type: 'submit', turnId: submission.turnId, awaited: submission.awaited })
    if (this.#waiting.get(submission.turnId)?.steer) this.turn?.onSteered()
  }

  /** Takes a steering prompt out of the queue. The running turn then records what becomes of it. */
  join(turnId: string): void {
    this.#waiting.delete(turnId)
    this.#dispatch({ type: 'join', turnId })
  }

  release(held: Submission[]): void {
    for (const submission of held) this.#waiting.set(submission.turnId, submission)
    this.#dispatch({ type: 'release' })
  }

  cancel(ending: Ending, turnId?: string, byPerson?: boolean): void {
    const joined = byPerson && this.turn?.joined.includes(turnId ?? '')
    this.#dispatch({ type: 'cancel', turnId: joined ? undefined : turnId, ending, byPerson })
  }

  /** Resolves once the session's processes are gone. */
  shutDown(type: 'stop' | 'kill', ending: Ending): Promise<void> {
    this.#closeReason = type
    const closed = new Promise<void>((resolve) => (this.dormant ? resolve() : this.#whenDormant.push(resolve)))
    this.#dispatch({ type, ending })
    if (type === 'kill') void this.cline?.connection?.close(true)
    return closed
  }

  /** A person's switch is stored, and holds for the prompts that wait. That of a mode holds for the running turn too. */
  switchTo(change: Pick<SessionOptions, 'model' | 'effort' | 'permissionMode'>): void {
    for (const { options } of this.#waiting.values()) Object.assign(options, change)
    if (change.permissionMode) this.turn?.authority.switchMode(change.permissionMode)
  }

  resourcesFor(setup: Setup): Resources {
    this.resources ??= new Resources(this.services, this.id, setup, (event) => {
      this.recorder.record(event)
      this.onChange()
    })
    return this.resources
  }

  /** Never rejects. */
  async closeCline(force = false, cline = this.cline): Promise<void> {
    if (cline === this.cline) this.#withdrawOffers()
    await cline?.close(force)
    if (this.cline === cline) this.cline = undefined
    this.onChange()
  }

  #dispatch(input: Input): void {
    // An effect may itself dispatch. Such an input waits for the current one to finish.
    if (this.#inputs.push(input) > 1) return
    for (let next = this.#inputs[0]; next; next = this.#inputs[0]) {
      const { state, effects } = transition(this.#state, next)
      const moved = state.phase !== this.#state.phase
      this.#state = state
      if (moved) this.#leaveIdle?.()
      for (const effect of effects) this.#attempt(effect)
      if (moved && state.phase === 'idle') this.#rest()
      if (next.type === 'closed') for (const resolve of this.#whenDormant.splice(0)) resolve()
      this.#inputs.shift()
    }
    this.onChange()
  }

  /** A fault in one effect must not leave the machine stuck, with a session that nothing can stop. */
  #attempt(effect: Effect): void {
    try {
      this.#perform(effect)
    } catch (error) {
      this.#onLogFault(error)
      if (effect.type === 'begin') this.#dispatch({ type: 'finished', ending: endingFor(error) })
      if (effect.type === 'end') this.turn = undefined
    }
  }

  #perform(effect: Effect): void {
    const submission = this.#waiting.get('turnId' in effect ? effect.turnId : '')
    if (submission && effect.type !== 'queue') this.#waiting.delete(submission.turnId)
    switch (effect.type) {
      case 'queue': {
        const queued = submission as Submission
        queued.setup = undefined
        const fields = promptFields(queued, this.services.secrets)
        this.recorder.record({ type: 'turn.queued', ...fields, ...(queued.steer && { steer: true }) })
        break
      }
      case 'hold':
        this.recorder.record(heldNotice(submission?.text ?? ''))
        break
      case 'withdraw':
        this.recorder.record({ type: 'turn.ended', turnId: effect.turnId, ...effect.ending, usage: null })
        break
      case 'begin':
        this.turn = new Turn(this.services, this, submission as Submission, submission?.parent)
        void this.turn.run().then((ending) => this.#dispatch({ type: 'finished', ending }))
        break
      case 'interrupt':
        this.turn?.interrupt(effect.force)
        break
      case 'end':
        this.turn?.end(effect.ending)
        this.turn = undefined
        break
      case 'close':
        void this.#close(effect.force).then(() => this.#dispatch({ type: 'closed' }))
        break
    }
  }

  async #close(force: boolean): Promise<void> {
    await Promise.all([this.closeCline(force), this.resources?.close(this.#closeReason, force)])
    this.resources = undefined
  }

  /** An idle Cline closes after a while, or when its slot is wanted. The rest stays for as long as a job runs. */
  #rest(): void {
    const timer = setInterval(() => {
      this.#closeReason = 'idle'
      if (this.resources?.inUse) void this.closeCline()
      else this.#dispatch({ type: 'idle-over' })
    }, this.idleSeconds * 1000)
    const { cline } = this
    const giveUp = (): void => void this.closeCline(false, cline)
    // A script's session is rarely taken up again, and another script's often follows at once.
    const scripted = this.services.store.sessions.find(this.id)?.facts.scripted
    this.#offers = cline ? [this.services.slots.offer(giveUp), ...(scripted ? [cline.offer(giveUp)] : [])] : []
    this.#leaveIdle = () => {
      clearInterval(timer)
      this.#withdrawOffers()
    }
  }

  #withdrawOffers(): void {
    for (const withdraw of this.#offers.splice(0)) withdraw()
  }

  /** Work that cannot be recorded must not go on. Followers hear of it directly, since the log cannot tell them. */
  #onLogFault(error: unknown): void {
    this.services.logFault(error)
    this.services.store.changes.emit(`fault:${this.id}`, error)
    this.#closeReason = 'error'
    this.#dispatch({ type: 'kill', ending: endingFor(error) })
  }
}
