import { EventEmitter, once } from 'node:events'
import { attendTurn, type Responder, type TurnSource, unsentTurn } from '../client/turn.js'
import type { HostApi } from '../protocol/api.js'
import { OneworksError } from '../protocol/errors.js'
import type { Answer, Request, StoredEvent } from '../protocol/events.js'
import type { TurnResult } from '../protocol/values.js'

/** `signal` aborts when the request closes: someone else answered, or the turn ended. */
export type RequestHandler = (request: Request, signal: AbortSignal) => Answer | Promise<Answer>

export type TurnOptions = {
  /**
   * Who answers approvals, questions and the sign-in choice. Omitted: nobody, so what needs approval is rejected and
   * the turn runs on. `'wait'`: the turn waits for `session.answer`, the terminal chat or the page.
   */
  onRequest?: RequestHandler | 'wait'
  /** Cancels the turn, which then ends with the status `cancelled`. */
  signal?: AbortSignal
  /** Whether the model may ask questions. Omitted: it may if there is an `onRequest`. */
  questions?: boolean
  timeoutSeconds?: number
}

export type PromptOptions = TurnOptions & {
  /** Text files and images. */
  attachments?: { name: string; data: Uint8Array }[]
  /** During a turn, reach the model at the next tool boundary. The two turns then end together. */
  steer?: boolean
}

/**
 * A turn runs from the moment it is made, read or not. Await it for the result, which also tells of a turn that failed.
 * Iterate it for its events, from the first; leaving the loop does not cancel it. Both throw if the prompt is refused,
 * the connection is lost or `onRequest` throws on an approval.
 */
export type Turn = Promise<TurnResult> & AsyncIterable<StoredEvent>

/** The session that a turn is in, and what aborts when its client closes. */
export type Place = { api: HostApi; session: string; closed: AbortSignal }

/** `begin` sends or finds the turn. With `watching`, it is someone else's, and nothing here cancels it. */
export function startTurn(
  { api, session, closed }: Place,
  { onRequest, signal }: TurnOptions,
  begin: () => TurnSource | Promise<TurnSource>,
  watching = false,
): Turn {
  const events: StoredEvent[] = []
  const progress = new EventEmitter().setMaxListeners(0)
  let ended = false

  async function run(): Promise<TurnResult> {
    if (onRequest && onRequest !== 'wait' && typeof onRequest !== 'function')
      throw new OneworksError('usage', "onRequest must be a function, or 'wait'.")
    if (signal?.aborted) return unsentTurn(session)
    const over = signal ? AbortSignal.any([signal, closed]) : closed
    const { result, failure } = await attendTurn(api, await begin(), {
      ...(watching ? { leave: over } : { cancel: over, leave: closed }),
      respond: typeof onRequest === 'function' ? responderFor(onRequest) : undefined,
      onEvent(event) {
        events.push(event)
        progress.emit('change')
      },
    })
    if (failure !== undefined) throw failure
    return result
  }

  const result = run().finally(() => {
    ended = true
    progress.emit('change')
  })
  return Object.assign(result, {
    async *[Symbol.asyncIterator]() {
      // The loop reports a failure, so a caller who only iterates has handled it.
      result.catch(() => {})
      for (let next = 0; !ended || next < events.length; ) {
        if (next < events.length) yield events[next++] as StoredEvent
        else await once(progress, 'change')
      }
      await result
    },
  })
}

/** A handler may know only approvals. Whatever it then does with a question leaves it unanswered, and the turn runs on. */
function responderFor(handler: RequestHandler): Responder {
  return async (request, closed) => {
    if (request.kind !== 'question') {
      const answer = await handler(request, closed)
      if (answer) return answer
      throw new OneworksError('usage', 'onRequest returned no answer.', "Return one, such as { decision: 'deny' }.")
    }
    try {
      const answer = await handler(request, closed)
      if ('text' in answer) return answer
    } catch {
      // The decision below says that there is no answer.
    }
    return { decision: 'deny' }
  }
}
