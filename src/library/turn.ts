import { randomUUID } from 'node:crypto'
import { EventEmitter, once } from 'node:events'
import type { HostApi } from '../protocol/api.js'
import { OneworksError } from '../protocol/errors.js'
import type { Answer, EventOf, Request, StoredEvent } from '../protocol/events.js'
import { Transcript } from '../protocol/transcript.js'
import type { TurnResult } from '../protocol/values.js'

/** `signal` aborts when the request closes: someone else answered, or the turn ended. */
export type RequestHandler = (request: Request, signal: AbortSignal) => Answer | Promise<Answer>

export type PromptOptions = {
  /**
   * Who answers approvals and the sign-in choice. Omitted: nobody, so what needs approval is rejected and the turn
   * runs on. `'wait'`: the turn waits for `session.answer`, the terminal chat or the page.
   */
  onRequest?: RequestHandler | 'wait'
  /** Cancels the turn, which then ends with the status `cancelled`. */
  signal?: AbortSignal
  /** Text files and images. */
  attachments?: { name: string; data: Uint8Array }[]
  timeoutSeconds?: number
}

/**
 * A turn runs from the moment it is made, read or not. Await it for the result, which also tells of a turn that failed.
 * Iterate it for its events, from the first; leaving the loop does not cancel it. Both throw if the prompt is refused,
 * the connection is lost or `onRequest` throws.
 */
export type Turn = Promise<TurnResult> & AsyncIterable<StoredEvent>

export function startTurn(
  api: HostApi,
  session: string,
  text: string,
  options: PromptOptions,
  closed: AbortSignal,
): Turn {
  const events: StoredEvent[] = []
  const progress = new EventEmitter().setMaxListeners(0)
  let ended = false
  const record = (event: StoredEvent): void => {
    events.push(event)
    progress.emit('change')
  }
  const result = runTurn(api, session, text, options, closed, record).finally(() => {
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

async function runTurn(
  api: HostApi,
  session: string,
  text: string,
  { onRequest, signal, attachments, timeoutSeconds }: PromptOptions,
  closed: AbortSignal,
  record: (event: StoredEvent) => void,
): Promise<TurnResult> {
  const turnId = randomUUID()
  const transcript = new Transcript()
  const requests = new Map<string, AbortController>()
  // Dropping the stream cancels the turn, so that it is never left waiting for an answer that will not come.
  const failure = new AbortController()
  const fail = (error: unknown): void => failure.abort(error)
  const cancel = (): void => void api.cancelTurn({ session, turnId }).catch(fail)

  async function answer({ requestId, request }: EventOf<'request.opened'>, handler: RequestHandler): Promise<void> {
    const open = new AbortController()
    requests.set(requestId, open)
    try {
      const answer = await handler(request, open.signal)
      if (!open.signal.aborted) await api.answerRequest({ session, requestId, answer })
    } catch (error) {
      if (!open.signal.aborted && !(error instanceof OneworksError && error.code === 'request_closed')) fail(error)
    }
  }

  const uploads = attachments?.map(({ name, data }) => ({ name, data: Buffer.from(data).toString('base64') }))
  const input = { session, turnId, text, attachments: uploads, timeoutSeconds, unattended: !onRequest }
  try {
    let accepted = false
    for await (const event of signal?.aborted ? [] : api.runTurn(input, AbortSignal.any([closed, failure.signal]))) {
      // The server cannot cancel a turn that it has not heard of yet.
      if (!accepted) signal?.aborted ? cancel() : signal?.addEventListener('abort', cancel)
      accepted = true
      transcript.apply(event)
      record(event)
      if (event.type === 'request.opened' && typeof onRequest === 'function') void answer(event, onRequest)
      if (event.type === 'request.closed') requests.get(event.requestId)?.abort()
      if (event.type === 'turn.ended' && event.turnId === turnId) {
        return {
          sessionId: session,
          status: event.status,
          text: transcript.reply,
          usage: event.usage,
          error: event.error,
        }
      }
    }
  } finally {
    signal?.removeEventListener('abort', cancel)
    for (const open of requests.values()) open.abort()
  }
  failure.signal.throwIfAborted()
  const error = { code: 'cancelled', message: 'The turn was cancelled.' }
  return { sessionId: session, status: 'cancelled', text: transcript.reply, usage: null, error }
}
