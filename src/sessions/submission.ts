import { redactTextFiles } from '../platform/attachments.js'
import type { Secrets } from '../platform/secrets.js'
import type { Env } from '../protocol/api.js'
import type { Attachment, EventOf } from '../protocol/events.js'
import type { PermissionMode } from '../protocol/modes.js'
import type { SessionOptions } from '../protocol/values.js'
import type { TurnRecord } from '../store/event-log.js'
import type { Store } from '../store/store.js'
import type { Setup } from './setup.js'

/** A prompt, with all that held when it was sent. Only a person's own switch changes a turn that is queued or running. */
export type Submission = {
  turnId: string
  text: string
  attachments: Attachment[]
  /** Set when `text` is `!command` or `/compact focus`, which the host does without prompting the model. */
  action?: 'command' | 'compact'
  callerEnv: Env
  options: SessionOptions & { permissionMode: PermissionMode }
  /** Made as the prompt was checked. It is dropped if the prompt has to wait. */
  setup?: Setup
  /** How much of `text` a person typed. */
  typed?: number
  /** A program waits for its end. */
  awaited?: boolean
  unattended?: boolean
  questions?: boolean
  steer?: boolean
  timeoutSeconds?: number
}

/** The fields that every event of a prompt has. */
export function promptFields(submission: Submission, secrets: Secrets): Omit<EventOf<'turn.joined'>, 'type'> {
  const { turnId, text, action, typed = text.length } = submission
  const attachments = redactTextFiles(submission.attachments, (contents) => secrets.redact(contents))
  return {
    turnId,
    text,
    ...(typed < text.length && { typed }),
    ...(action && { action }),
    ...(attachments.length ? { attachments } : {}),
  }
}

/** A prompt, read back from the log. It runs with the settings and the environment of whoever sends it on. */
export function storedPrompt(
  store: Store,
  turn: TurnRecord,
): Pick<Submission, 'turnId' | 'text' | 'attachments' | 'action' | 'typed'> {
  const [event] = store.log.read(turn.sessionId, turn.seq - 1)
  const { text, attachments = [], action, typed } = event as EventOf<'turn.queued'>
  return { turnId: turn.id, text, attachments, action, typed }
}
