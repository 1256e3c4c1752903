import type { Problem, TurnStatus } from '../protocol/values.js'

export type Ending = { status: TurnStatus; error: Problem | null }

/** A held prompt was queued before a stop or a crash. It is kept, and runs only when a person says so. */
type Queued = { turnId: string; held: boolean }
type Activity =
  | { phase: 'dormant' | 'idle' | 'stopping' }
  | { phase: 'starting'; turnId: string }
  /** `ending` is how the turn will end, once it has been told to. */
  | { phase: 'running'; turnId: string; ending: Ending | null; thenClose: boolean }

/** `generation` counts turns. Replies and timers carry it, so that a late one cannot touch a later turn. */
export type State = Activity & { generation: number; queue: Queued[] }

export type Input =
  | { type: 'submit'; turnId: string }
  | { type: 'cancel'; turnId?: string; ending: Ending }
  | { type: 'stop' | 'kill'; ending: Ending }
  | { type: 'release' | 'closed' }
  | { type: 'connected' | 'grace-over' | 'idle-over'; generation: number }
  | { type: 'finished'; generation: number; ending: Ending; close: boolean }
  | { type: 'exited'; generation: number; error: Problem }

export type Effect =
  | { type: 'queue' | 'hold' | 'begin'; turnId: string }
  | { type: 'end' | 'withdraw'; turnId: string; ending: Ending }
  | { type: 'prompt' | 'interrupt' }
  | { type: 'close'; force: boolean }

export type Step = { state: State; effects: Effect[] }

export function initialState(heldTurnIds: string[] = []): State {
  return { phase: 'dormant', generation: 0, queue: heldTurnIds.map((turnId) => ({ turnId, held: true })) }
}

/**
 * The life of a session: dormant → starting → running ⇄ idle → stopping → dormant. A turn ends only by leaving
 * `starting` or `running`, so it ends once, and no turn begins before the last process is closed.
 */
export function transition(state: State, input: Input): Step {
  if ('generation' in input && input.generation !== state.generation) return stay(state)
  const { state: next, effects } = react(state, input)
  const ready = next.phase === 'dormant' || next.phase === 'idle'
  const turnId = ready ? next.queue.find((entry) => !entry.held)?.turnId : undefined
  if (turnId === undefined) {
    return { state: next, effects: input.type === 'submit' ? [{ type: 'queue', turnId: input.turnId }] : effects }
  }
  return {
    state: { phase: 'starting', turnId, generation: next.generation + 1, queue: without(next.queue, turnId) },
    effects: [...effects, { type: 'begin', turnId }],
  }
}

function react(state: State, input: Input): Step {
  switch (input.type) {
    case 'submit':
      return stay({ ...state, queue: [...state.queue, { turnId: input.turnId, held: false }] })
    case 'release':
      return stay({ ...state, queue: state.queue.map(({ turnId }) => ({ turnId, held: false })) })
    case 'cancel': {
      const { turnId, ending } = input
      if (turnId !== undefined && state.queue.some((entry) => entry.turnId === turnId)) {
        return {
          state: { ...state, queue: without(state.queue, turnId) },
          effects: [{ type: 'withdraw', turnId, ending }],
        }
      }
      return 'turnId' in state && (turnId ?? state.turnId) === state.turnId ? cancel(state, ending, false) : stay(state)
    }
    case 'stop':
      return holdQueue(state.phase === 'idle' ? close(state, input.ending, false) : cancel(state, input.ending, true))
    case 'kill':
      return holdQueue(
        state.phase === 'dormant' || state.phase === 'stopping' ? stay(state) : close(state, input.ending, true),
      )
    case 'connected':
      if (state.phase !== 'starting') return stay(state)
      return { state: { ...state, phase: 'running', ending: null, thenClose: false }, effects: [{ type: 'prompt' }] }
    case 'finished':
      return finish(state, input.ending, input.close)
    case 'exited':
      if (state.phase === 'idle') return close(state, null, true)
      // While starting, the attempt to connect reports the exit itself.
      return state.phase === 'running'
        ? finish(state, { status: 'interrupted', error: input.error }, true)
        : stay(state)
    case 'grace-over':
      return state.phase === 'running' && state.ending ? close(state, state.ending, true) : stay(state)
    case 'idle-over':
      return state.phase === 'idle' ? close(state, null, false) : stay(state)
    case 'closed':
      return state.phase === 'stopping' ? stay(rest(state, 'dormant')) : stay(state)
  }
}

/** A running turn is asked to stop first, so that Cline saves its prompt. The first reason given is the one kept. */
function cancel(state: State, ending: Ending, thenClose: boolean): Step {
  if (state.phase === 'starting') return close(state, ending, true)
  if (state.phase !== 'running') return stay(state)
  return {
    state: { ...state, ending: state.ending ?? ending, thenClose: state.thenClose || thenClose },
    effects: state.ending ? [] : [{ type: 'interrupt' }],
  }
}

function finish(state: State, ending: Ending, thenClose: boolean): Step {
  if (state.phase !== 'starting' && state.phase !== 'running') return stay(state)
  const keepsProcess = state.phase === 'running' && !state.thenClose && !thenClose
  const step = keepsProcess ? { state: rest(state, 'idle'), effects: end(state, ending) } : close(state, ending, false)
  const crashed = ending.status === 'interrupted' && !(state.phase === 'running' && state.ending)
  return crashed ? holdQueue(step) : step
}

function close(state: State, ending: Ending | null, force: boolean): Step {
  return { state: rest(state, 'stopping'), effects: [...end(state, ending), { type: 'close', force }] }
}

function end(state: State, ending: Ending | null): Effect[] {
  if (!('turnId' in state) || !ending) return []
  return [{ type: 'end', turnId: state.turnId, ending: (state.phase === 'running' && state.ending) || ending }]
}

function holdQueue({ state, effects }: Step): Step {
  const holds = state.queue.filter((entry) => !entry.held).map(({ turnId }): Effect => ({ type: 'hold', turnId }))
  return {
    state: { ...state, queue: state.queue.map(({ turnId }) => ({ turnId, held: true })) },
    effects: [...effects, ...holds],
  }
}

function rest({ generation, queue }: State, phase: 'dormant' | 'idle' | 'stopping'): State {
  return { phase, generation, queue }
}

function stay(state: State): Step {
  return { state, effects: [] }
}

function without(queue: Queued[], turnId: string): Queued[] {
  return queue.filter((entry) => entry.turnId !== turnId)
}
