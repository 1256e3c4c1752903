import { toProblem } from '../protocol/errors.js'
import type { SessionEvent } from '../protocol/events.js'
import type { Transcript } from '../protocol/transcript.js'
import type { Problem, Usage } from '../protocol/values.js'
import type { Ending } from './machine.js'

export function cancelled(message: string): Ending {
  return { status: 'cancelled', error: { code: 'cancelled', message } }
}

export function failed(error: Problem): Ending {
  return { status: 'failed', error }
}

export function endingFor(error: unknown): Ending {
  const problem = toProblem(error)
  return { status: problem.code === 'cline_exited' ? 'interrupted' : 'failed', error: problem }
}

/** The events that close a turn and all that is still open in it. */
export function closingEvents(
  transcript: Transcript,
  turnId: string,
  ending: Ending,
  usage: Usage | null,
): SessionEvent[] {
  return [
    ...[...transcript.requests.keys()].map(
      (requestId): SessionEvent => ({ type: 'request.closed', requestId, answer: null }),
    ),
    ...(transcript.signIn
      ? [{ type: 'sign-in', state: 'cancelled', methodId: transcript.signIn.methodId } as const]
      : []),
    ...transcript.openTools.map(({ callId, status }): SessionEvent => {
      return { type: 'tool.ended', callId, status: status === 'rejected' ? status : 'interrupted', output: '' }
    }),
    { type: 'turn.ended', turnId, ...ending, usage },
  ]
}
