import { randomUUID } from 'node:crypto'
import { OneworksError } from '../protocol/errors.js'
import type { Answer, Request, SessionEvent } from '../protocol/events.js'

type Open = { request: Request; accept(answer: Answer): void; settle(answer: Answer | null): void }

/** The questions that a turn is waiting on. Any client may answer, and the first answer wins. */
export class Requests {
  readonly #open = new Map<string, Open>()

  constructor(
    private readonly record: (event: SessionEvent) => void,
    private readonly signal: AbortSignal,
    private readonly onChange: () => void,
  ) {
    signal.addEventListener('abort', () => {
      for (const { settle } of this.#open.values()) settle(null)
    })
  }

  get waiting(): boolean {
    return this.#open.size > 0
  }

  /** Null when the turn ends first. `accept` acts on the answer; if it throws, the request stays open. */
  ask(request: Request, accept: (answer: Answer) => void = () => {}): Promise<Answer | null> {
    if (this.signal.aborted) return Promise.resolve(null)
    return new Promise((resolve) => {
      const requestId = randomUUID()
      const settle = (answer: Answer | null): void => {
        this.#open.delete(requestId)
        this.record({ type: 'request.closed', requestId, answer })
        this.onChange()
        resolve(answer)
      }
      this.#open.set(requestId, { request, accept, settle })
      this.record({ type: 'request.opened', requestId, request })
      this.onChange()
    })
  }

  answer(requestId: string, answer: Answer): void {
    const open = this.#open.get(requestId)
    if (!open) throw requestClosed()
    const wanted = missingFrom(answer, open.request)
    if (wanted) throw new OneworksError('usage', `This request needs ${wanted}.`)
    open.accept(answer)
    open.settle(answer)
  }
}

export function requestClosed(): OneworksError {
  return new OneworksError('request_closed', 'This request has already been answered, or its turn has ended.')
}

function missingFrom(answer: Answer, request: Request): string | undefined {
  if (request.kind === 'approval') return 'decision' in answer ? undefined : 'a decision'
  if (request.kind === 'question') return 'text' in answer ? undefined : 'a text'
  const ids = request.methods.map(({ id }) => id)
  return 'methodId' in answer && ids.includes(answer.methodId) ? undefined : `a methodId: ${ids.join(', ')}`
}
