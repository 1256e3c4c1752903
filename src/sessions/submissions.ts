import { redactTextFiles } from '../platform/attachments.js'
import type { Secrets } from '../platform/secrets.js'
import type { Env } from '../protocol/api.js'
import type { EventOf } from '../protocol/events.js'
import type { TurnRecord } from '../store/event-log.js'
import type { Store } from '../store/store.js'
import type { Submission } from './turn.js'

export function promptEvent<T extends 'turn.queued' | 'turn.started'>(
  type: T,
  submission: Submission,
  secrets: Secrets,
): EventOf<T> {
  const { turnId, text } = submission
  const attachments = redactTextFiles(submission.attachments, (contents) => secrets.redact(contents))
  return { type, turnId, text, ...(attachments.length ? { attachments } : {}) } as EventOf<T>
}

/** A held prompt, read back from the log. It runs with the settings and the environment of whoever releases it. */
export function restoreSubmission(
  store: Store,
  turn: TurnRecord,
  callerEnv: Env,
  options: Submission['options'],
): Submission {
  const [event] = store.log.read(turn.sessionId, turn.seq - 1)
  const { text, attachments = [] } = event as EventOf<'turn.queued'>
  return { turnId: turn.id, text, attachments, callerEnv, options: { ...options } }
}
