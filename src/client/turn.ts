import { type HostApi, type Input, serverLost } from '../protocol/api.js'
import { systemCode, toProblem } from '../protocol/errors.js'
import type { Answer, EventOf, Request, StoredEvent } from '../protocol/events.js'
import { Transcript } from '../protocol/transcript.js'
import type { TurnResult } from '../protocol/values.js'

/** Undefined cancels the turn. `closed` aborts when someone else answers, or the turn ends. */
export type Responder = (request: Request, closed: AbortSignal, requestId: string) => Promise<Answer | undefined>

/** What a client does with a turn. */
export type Attendant = {
  /** `transcript` holds the turn so far, with this event. The next event waits for a promise. */
  onEvent?(event: StoredEvent, transcript: Transcript): void | Promise<void>
  /** Without one, requests are left to other clients. If it throws, the turn is cancelled. */
  respond?: Responder
  /** Cancels the turn, whose end is then awaited. */
  cancel?: AbortSignal
  /** Stops attending at once. */
  leave?: AbortSignal
}

/** One turn's events, from its first. */
export type TurnSource = {
  session: string
  turnId: string
  open(signal: AbortSignal): AsyncIterable<StoredEvent>
  /** For a client that comes late: whether a request that is replayed has been closed since. */
  isAnswered?(requestId: string, seq: number): boolean
}

/** `failure` is what kept the turn from starting or from being followed. The result tells of it too. */
export type Outcome = { result: TurnResult; failure?: unknown }

type Ending = Pick<TurnResult, 'status' | 'usage' | 'error'>

const CANCELLED: Ending = {
  status: 'cancelled',
  usage: null,
  error: { code: 'cancelled', message: 'The turn was cancelled.' },
}

/** A prompt whose turn belongs to this process: the host cancels it when the stream is dropped. */
export function promptedTurn(api: HostApi, input: Input<'runTurn'>): TurnSource {
  // Not a UUID, for which every command would have to load `node:crypto`.
  const turnId = `${Date.now().toString(36)}-${process.pid}-${Math.random().toString(36).slice(2)}`
  return { session: input.session, turnId, open: (signal) => api.runTurn({ ...input, turnId }, signal) }
}

/** Follows a turn to its end and answers its requests, for `--print`, the library and ACP alike. Never rejects. */
export async function attendTurn(api: HostApi, source: TurnSource, attendant: Attendant): Promise<Outcome> {
  const { session, turnId } = source
  const { onEvent, respond, cancel, leave } = attendant
  const transcript = new Transcript()
  const asking = new Map<string, AbortController>()
  const broken = new AbortController()
  const outcome = ({ status, usage, error }: Ending): Outcome => ({
    result: { sessionId: session, status, text: transcript.reply, usage, error },
  })
  const cancelTurn = async (): Promise<void> => {
    try {
      await api.cancelTurn({ session, turnId })
    } catch (error) {
      broken.abort(error)
    }
  }

  async function answer({ requestId, request }: EventOf<'request.opened'>, responder: Responder): Promise<void> {
    const closed = new AbortController()
    asking.set(requestId, closed)
    try {
      const answer = await responder(request, closed.signal, requestId)
      if (closed.signal.aborted) return
      await (answer ? api.answerRequest({ session, requestId, answer }) : cancelTurn())
    } catch (error) {
      if (closed.signal.aborted || systemCode(error) === 'request_closed') return
      // The request is still open, and nobody is left to answer it.
      broken.abort(error)
      await cancelTurn()
    }
  }

  try {
    let accepted = false
    for await (const event of source.open(leave ? AbortSignal.any([leave, broken.signal]) : broken.signal)) {
      // The host cannot cancel a turn that it has not heard of yet.
      if (!accepted) cancel?.aborted ? void cancelTurn() : cancel?.addEventListener('abort', cancelTurn)
      accepted = true
      transcript.apply(event)
      await onEvent?.(event, transcript)
      if (event.type === 'request.opened' && respond && !source.isAnswered?.(event.requestId, event.seq))
        void answer(event, respond)
      if (event.type === 'request.closed') asking.get(event.requestId)?.abort()
      if (event.type === 'turn.ended' && event.turnId === turnId) return outcome(event)
    }
    if (leave?.aborted) return outcome(CANCELLED)
    broken.signal.throwIfAborted()
    throw serverLost()
  } catch (failure) {
    const error = toProblem(failure)
    const status = error.code === 'server_lost' || error.code === 'prompt_held' ? 'interrupted' : 'failed'
    return { ...outcome({ status, usage: null, error }), failure }
  } finally {
    cancel?.removeEventListener('abort', cancelTurn)
    for (const closed of asking.values()) closed.abort()
  }
}

/** The result of a turn that was cancelled before it was sent. */
export function unsentTurn(sessionId: string): TurnResult {
  return { sessionId, text: '', ...CANCELLED }
}
