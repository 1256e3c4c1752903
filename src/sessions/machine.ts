import type { Problem, TurnStatus } from '../protocol/values.js'

export type Ending = { status: TurnStatus; error: Problem | null }

/**
 * A held prompt was queued before a stop or a crash. It is kept, and runs only when a person says so. An `awaited` one
 * has a program waiting for it, which a cancel of the turn before it does not concern.
 */
type Queued = { turnId: string; held: boolean; awaited?: boolean }
type Activity =
  | { phase: 'dormant' | 'idle' | 'stopping' }
  /** `ending` is how the turn will end, once it has been told to. */
  | { phase: 'running'; turnId: string; ending: Ending | null; after: 'rest' | 'stop' | 'kill' }

export type State = Activity & { queue: Queued[] }

export type Input =
  | { type: 'submit'; turnId: string; awaited?: boolean }
  /** `byPerson`: they want the work to stop, and not the next prompt to begin. */
  | { type: 'cancel'; turnId?: string; ending: Ending; byPerson?: boolean }
  | { type: 'stop' | 'kill'; ending: Ending }
  /** The running turn has taken a queued prompt in. */
  | { type: 'join'; turnId: string }
  | { type: 'finished'; ending: Ending }
  | { type: 'release' | 'idle-over' | 'closed' }

export type Effect =
  | { type: 'queue' | 'hold' | 'begin'; turnId: string }
  | { type: 'end' | 'withdraw'; turnId: string; ending: Ending }
  | { type: 'interrupt' | 'close'; force: boolean }

export type Step = { state: State; effects: Effect[] }

export function initialState(heldTurnIds: string[] = []): State {
  return { phase: 'dormant', queue: heldTurnIds.map((turnId) => ({ turnId, held: true })) }
}

/**
 * The life of a session: dormant → running ⇄ idle → stopping → dormant. A turn ends only by its own `finished`, so it
 * ends once, and no turn begins while the session is stopping. Cline's processes come and go without a part in this.
 */
export function transition(state: State, input: Input): Step {
  const { state: next, effects } = react(state, input)
  const ready = next.phase === 'dormant' || next.phase === 'idle'
  const turnId = ready ? next.queue.find((entry) => !entry.held)?.turnId : undefined
  if (turnId === undefined) {
    return { state: next, effects: input.type === 'submit' ? [{ type: 'queue', turnId: input.turnId }] : effects }
  }
  return {
    state: { phase: 'running', turnId, ending: null, after: 'rest', queue: without(next.queue, turnId) },
    effects: [...effects, { type: 'begin', turnId }],
  }
}

function react(state: State, input: Input): Step {
  switch (input.type) {
    case 'submit':
      return stay({ ...state, queue: [...state.queue, { turnId: input.turnId, held: false, awaited: input.awaited }] })
    case 'release':
      return stay({ ...state, queue: state.queue.map((entry) => ({ ...entry, held: false })) })
    case 'join':
      return stay({ ...state, queue: without(state.queue, input.turnId) })
    case 'cancel': {
      const { turnId, ending } = input
      if (turnId !== undefined && state.queue.some((entry) => entry.turnId === turnId)) {
        return {
          state: { ...state, queue: without(state.queue, turnId) },
          effects: [{ type: 'withdraw', turnId, ending }],
        }
      }
      if (state.phase !== 'running' || (turnId ?? state.turnId) !== state.turnId) return stay(state)
      return hold(interrupt(state, ending, state.after), ({ awaited }) => Boolean(input.byPerson) && !awaited)
    }
    case 'stop':
    case 'kill':
      if (state.phase === 'running')
        return hold(interrupt(state, input.ending, state.after === 'kill' ? 'kill' : input.type))
      return hold(state.phase === 'idle' ? close(state, [], input.type === 'kill') : stay(state))
    case 'finished': {
      if (state.phase !== 'running') return stay(state)
      const end: Effect = { type: 'end', turnId: state.turnId, ending: state.ending ?? input.ending }
      if (state.after !== 'rest') return close(state, [end], state.after === 'kill')
      const crashed = !state.ending && input.ending.status === 'interrupted'
      return hold({ state: { phase: 'idle', queue: state.queue }, effects: [end] }, () => crashed)
    }
    case 'idle-over':
      return state.phase === 'idle' ? close(state, [], false) : stay(state)
    case 'closed':
      return stay(state.phase === 'stopping' ? { phase: 'dormant', queue: state.queue } : state)
  }
}

/** The first reason given is the one kept. */
function interrupt(state: Extract<State, { phase: 'running' }>, ending: Ending, after: 'rest' | 'stop' | 'kill'): Step {
  const force = after === 'kill'
  const isNews = !state.ending || (force && state.after !== 'kill')
  return {
    state: { ...state, ending: state.ending ?? ending, after },
    effects: isNews ? [{ type: 'interrupt', force }] : [],
  }
}

function close({ queue }: State, effects: Effect[], force: boolean): Step {
  return { state: { phase: 'stopping', queue }, effects: [...effects, { type: 'close', force }] }
}

function hold({ state, effects }: Step, applies: (entry: Queued) => boolean = () => true): Step {
  const holding = state.queue.filter((entry) => !entry.held && applies(entry))
  return {
    state: {
      ...state,
      queue: state.queue.map((entry) => (holding.includes(entry) ? { turnId: entry.turnId, held: true } : entry)),
    },
    effects: [...effects, ...holding.map(({ turnId }): Effect => ({ type: 'hold', turnId }))],
  }
}

function stay(state: State): Step {
  return { state, effects: [] }
}

function without(queue: Queued[], turnId: string): Queued[] {
  return queue.filter((entry) => entry.turnId !== turnId)
}
