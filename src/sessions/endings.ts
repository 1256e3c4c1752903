import { toProblem } from '../protocol/errors.js'
import type { EventOf, SessionEvent } from '../protocol/events.js'
import type { Transcript } from '../protocol/transcript.js'
import type { Problem, Usage } from '../protocol/values.js'
import type { Ending } from './machine.js'

const LONGEST_MESSAGE = 3000
const CRASHES = ['cline_exited', 'launch_killed']

export function cancelled(message: string): Ending {
  return { status: 'cancelled', error: { code: 'cancelled', message } }
}

export function failed(error: Problem): Ending {
  return { status: 'failed', error }
}

export function endingFor(error: unknown): Ending {
  const whole = toProblem(error)
  // A provider's error may quote the whole request.
  const problem =
    whole.message.length > LONGEST_MESSAGE
      ? { ...whole, message: `${whole.message.slice(0, LONGEST_MESSAGE).replace(/\S{1,500}$/, '')}…` }
      : whole
  return { status: CRASHES.includes(problem.code) ? 'interrupted' : 'failed', error: problem }
}

/** The events that close a turn and all that is still open in it. */
export function closingEvents(
  transcript: Transcript,
  { turnId, action, joined }: { turnId: string; action?: EventOf<'turn.ended'>['action']; joined: string[] },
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
    ...joined.map((id): SessionEvent => ({ type: 'turn.ended', turnId: id, ...ending, usage: null })),
    { type: 'turn.ended', turnId, ...(action && { action }), ...ending, usage },
  ]
}
