import { randomUUID } from 'node:crypto'
import { OneworksError } from '../protocol/errors.js'
import type { Answer, Request, SessionEvent } from '../protocol/events.js'

type Handlers = {
  /** Acts on an answer. If it throws, the request stays open. */
  accept?(answer: Answer): void
  /** The answer that the mode or the rules now give, if they give one. */
  settled?(): Promise<Answer | undefined>
  /** Closes the request unanswered. */
  signal?: AbortSignal
}
type Open = Handlers & { request: Request; settle(answer: Answer | null): void }

/** The questions that a turn is waiting on. Any client may answer, and the first answer wins. */
export class Requests {
  readonly #open = new Map<string, Open>()

  constructor(
    private readonly record: (event: SessionEvent) => void,
    private readonly signal: AbortSignal,
    private readonly onChange: () => void,
  ) {
    signal.addEventListener('abort', () => this.closeAll())
  }

  get waiting(): boolean {
    return this.#open.size > 0
  }

  /** Null when it is closed unanswered. */
  ask(request: Request, handlers: Handlers = {}): Promise<Answer | null> {
    if (this.signal.aborted || handlers.signal?.aborted) return Promise.resolve(null)
    return new Promise((resolve) => {
      const requestId = randomUUID()
      const close = (): void => settle(null)
      const settle = (answer: Answer | null): void => {
        if (!this.#open.delete(requestId)) return
        handlers.signal?.removeEventListener('abort', close)
        this.record({ type: 'request.closed', requestId, answer })
        this.onChange()
        resolve(answer)
      }
      handlers.signal?.addEventListener('abort', close)
      this.#open.set(requestId, { ...handlers, request, settle })
      this.record({ type: 'request.opened', requestId, request })
      this.onChange()
    })
  }

  /** Call when the mode or the rules have changed. */
  reconsider(onFault: (error: unknown) => void): void {
    for (const { settled, settle } of this.#open.values())
      settled?.().then((answer) => answer && settle(answer), onFault)
  }

  /** A sign-in is `spared` where the turn goes on. */
  closeAll(spared?: Request['kind']): void {
    for (const { request, settle } of this.#open.values()) if (request.kind !== spared) settle(null)
  }

  answer(requestId: string, answer: Answer): void {
    const open = this.#open.get(requestId)
    if (!open) throw requestClosed()
    const wanted = missingFrom(answer, open.request)
    if (wanted) throw new OneworksError('usage', `This request needs ${wanted}.`)
    open.accept?.(answer)
    open.settle(answer)
  }
}

export function requestClosed(): OneworksError {
  return new OneworksError('request_closed', 'This request has already been answered, or its turn has ended.')
}

function missingFrom(answer: Answer, request: Request): string | undefined {
  if (request.kind === 'approval') return 'decision' in answer ? undefined : 'a decision'
  // A program that knows only approvals leaves a question unanswered with its decision.
  if (request.kind === 'question') return 'methodId' in answer ? 'a text' : undefined
  const ids = request.methods.map(({ id }) => id)
  return 'methodId' in answer && ids.includes(answer.methodId) ? undefined : `a methodId: ${ids.join(', ')}`
}
