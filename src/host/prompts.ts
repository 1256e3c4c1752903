import { randomUUID } from 'node:crypto'
import { checkUploads } from '../platform/attachments.js'
import type { Input } from '../protocol/api.js'
import { OneworksError } from '../protocol/errors.js'
import type { StoredEvent } from '../protocol/events.js'
import { formatBytes, LIMITS } from '../protocol/limits.js'
import { cancelled } from '../sessions/endings.js'
import { notResumable } from '../sessions/fresh-only.js'
import { restoreSubmission } from '../sessions/submissions.js'
import type { Submission } from '../sessions/turn.js'
import type { SessionRecord } from '../store/session-index.js'
import { type Context, resolveSession } from './context.js'
import { adoptImport } from './continuation.js'
import { followLog } from './streams.js'

/** Once this returns, the prompt is in the log. */
export async function sendPrompt(
  context: Context,
  input: Input<'sendPrompt'>,
): Promise<{ sessionId: string; turnId: string }> {
  const { store, runners, env } = context
  const { text, turnId = randomUUID(), unattended, timeoutSeconds } = input
  const { id: sessionId, origin } = resolveSession(context, input)
  const attachments = checkUploads(input.attachments ?? [])
  checkText(text, attachments.length)
  if (origin === 'demo') await context.demo.start()
  if (store.log.turn(sessionId, turnId)) return { sessionId, turnId }
  const options = turnOptions(context, store.sessions.get(sessionId))
  options.permissionMode = input.permissionMode ?? options.permissionMode
  if (origin === 'imported') await adoptImport(context, sessionId)

  if (store.log.turn(sessionId, turnId)) return { sessionId, turnId }
  if (runners.openTurns(sessionId).length > LIMITS.queuedPrompts) {
    throw new OneworksError(
      'limit_exceeded',
      `${LIMITS.queuedPrompts} prompts are queued already.`,
      'Wait, or withdraw some.',
    )
  }
  const submission = { turnId, text, attachments, callerEnv: env, options, unattended, timeoutSeconds }
  whileRecorded(context, sessionId, () => runners.get(sessionId).submit(submission))
  return { sessionId, turnId }
}

/** The caller owns the turn: if it goes away first, the turn is cancelled. */
export async function* runTurn(
  context: Context,
  input: Input<'runTurn'>,
  signal?: AbortSignal,
): AsyncGenerator<StoredEvent> {
  const { store, runners } = context
  const { sessionId, turnId } = await sendPrompt(context, input)
  let started = false
  let owned = true
  const abandon = (): void => {
    if (owned) runners.find(sessionId)?.cancel(cancelled('The turn was cancelled: its client went away.'), turnId)
  }
  // Also when the caller is not reading.
  signal?.addEventListener('abort', abandon)
  try {
    for await (const event of followLog(
      context,
      sessionId,
      (store.log.turn(sessionId, turnId)?.seq ?? 1) - 1,
      signal,
    )) {
      const ours: boolean = 'turnId' in event ? event.turnId === turnId : started
      started ||= ours && event.type === 'turn.started'
      if (ours) yield event
      if (ours && event.type === 'turn.ended') return
      if (!started && store.log.turn(sessionId, turnId)?.status === 'queued' && runners.isHeld(sessionId, turnId)) {
        owned = false
        const hint = 'It is kept: run or withdraw it in the chat (--resume) or the web app.'
        throw new OneworksError('prompt_held', 'The session stopped before this prompt had its turn.', hint)
      }
    }
  } finally {
    signal?.removeEventListener('abort', abandon)
    abandon()
  }
}

export async function runQueue(context: Context, input: Input<'runQueue'>): Promise<void> {
  const { store, runners, env } = context
  const session = resolveSession(context, input)
  if (session.origin === 'demo') await context.demo.start()
  const options = turnOptions(context, session)
  const held = runners
    .openTurns(session.id)
    .filter(({ id, status }) => status === 'queued' && runners.isHeld(session.id, id))
  runners.get(session.id).release(held.map((turn) => restoreSubmission(store, turn, env, options)))
}

/** Also throws whatever would keep the turn from starting, so that the caller hears of it and nothing is logged. */
function turnOptions(context: Context, session: SessionRecord): Submission['options'] {
  context.closing.throwIfAborted()
  if (session.freshOnly) throw notResumable(session.freshOnly)
  const { settings } = context.plan(session, context.env)
  return { ...session.options, permissionMode: session.options.permissionMode ?? settings.permissions.defaultMode }
}

function checkText(text: string, attachments: number): void {
  if (!text.trim() && attachments === 0)
    throw new OneworksError('usage', 'The prompt is empty.', 'Say what you want done.')
  if (Buffer.byteLength(text) <= LIMITS.promptBytes) return
  const message = `The prompt is over the limit of ${formatBytes(LIMITS.promptBytes)}.`
  throw new OneworksError('limit_exceeded', message, 'Put the text in a file, and name the file in the prompt.')
}

/** Turns a failure to write the log during `work` into this call's own error. */
function whileRecorded({ store, closing }: Context, sessionId: string, work: () => void): void {
  closing.throwIfAborted()
  const faults: unknown[] = []
  const onFault = (error: unknown): number => faults.push(error)
  store.changes.on(`fault:${sessionId}`, onFault)
  try {
    work()
  } finally {
    store.changes.off(`fault:${sessionId}`, onFault)
  }
  if (faults.length) throw faults[0]
}
