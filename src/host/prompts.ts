import { randomUUID } from 'node:crypto'
import { notResumable } from '../cline/index.js'
import { checkUploads } from '../platform/attachments.js'
import { Pacer } from '../platform/pacer.js'
import type { HostApi, Input } from '../protocol/api.js'
import { OneworksError } from '../protocol/errors.js'
import type { StoredEvent } from '../protocol/events.js'
import { formatBytes, LIMITS } from '../protocol/limits.js'
import { memoryOf } from '../sessions/belongings.js'
import { cancelled } from '../sessions/endings.js'
import { type Submission, storedPrompt } from '../sessions/submission.js'
import type { TurnRecord } from '../store/event-log.js'
import type { SessionRecord } from '../store/session-index.js'
import { type Context, checkedSetup, requireNoTurn, requireOwnAuthority, resolveSession, untouched } from './context.js'
import { adoptImport } from './continuation.js'
import { followLog } from './streams.js'

type Operation = 'sendPrompt' | 'runTurn' | 'runQueue' | 'retryTurn' | 'approvePlan' | 'compactSession' | 'runCommand'

export function promptOperations(context: Context): Pick<HostApi, Operation> {
  const { store } = context
  const send = async (input: Input<'sendPrompt'>, action?: Submission['action']): Promise<{ turnId: string }> => {
    const { turnId } = await submit(context, input, { action })
    return { turnId }
  }
  return {
    sendPrompt: (input) => send(input),
    runTurn: (input, signal) => runTurn(context, input, signal),
    runQueue: (input) => runQueue(context, input).then(() => ({})),
    compactSession: ({ focus = '', ...target }) => send({ ...target, text: `/compact ${focus}`.trim() }, 'compact'),
    runCommand: ({ command, ...target }) => send({ ...target, text: `!${command}` }, 'command'),
    retryTurn: async (input) => {
      const { id } = resolveSession(context, input)
      requireNoTurn(context, id)
      const startOf = (turn: TurnRecord): StoredEvent | undefined => store.log.read(id, turn.seq - 1).next().value
      const last = store.log.turns(id).findLast((turn) => startOf(turn)?.type === 'turn.started')
      if (!last || last.status === 'completed')
        throw new OneworksError('nothing_to_retry', 'The last turn did not fail.')
      const { text, attachments, action, typed } = storedPrompt(store, last)
      // Cline keeps a prompt that got no answer, and the model would read it twice.
      const [memory, sentAt] = [memoryOf(context, id), Date.parse(startOf(last)?.at ?? '')]
      const requireUntouched = untouched(context, id)
      if (await memory.unansweredSince(sentAt)) {
        requireUntouched()
        await context.sessions.find(id)?.closeCline()
        await memory.takeBackUnanswered(sentAt, (put) => {
          requireUntouched()
          put()
        })
      }
      requireUntouched()
      return send({ ...input, session: id, text, attachments, typed }, action)
    },
    approvePlan: async ({ permissionMode, ...target }) => {
      const { id, options } = resolveSession(context, target)
      requireNoTurn(context, id)
      if (permissionMode === 'plan')
        throw new OneworksError('usage', 'A plan is carried out in another mode than plan.')
      const started = await send({
        ...target,
        session: id,
        text: 'The plan is approved. Carry it out.',
        permissionMode,
      })
      store.sessions.update(id, { options: { ...options, permissionMode } })
      return started
    },
  }
}

/** Once this returns, the prompt is in the log. */
async function submit(
  context: Context,
  input: Input<'sendPrompt'>,
  how: Pick<Submission, 'action' | 'awaited'>,
): Promise<{ sessionId: string; turnId: string }> {
  const { store, sessions, env } = context
  const { text, turnId = randomUUID(), unattended, timeoutSeconds, typed, questions, steer } = input
  const session = resolveSession(context, input)
  const sessionId = session.id
  requireOwnAuthority(context, sessionId)
  const pacer = new Pacer()
  const attachments = checkUploads(input.attachments ?? [])
  if (attachments.length) await pacer.pause()
  checkText(text, attachments.length)
  if (store.log.turn(sessionId, turnId)) return { sessionId, turnId }
  const { options, setup } = await turnOptions(context, session)
  options.permissionMode = input.permissionMode ?? options.permissionMode
  if (session.origin === 'imported') await adoptImport(context, sessionId)

  if (store.log.turn(sessionId, turnId)) return { sessionId, turnId }
  if (sessions.openTurns(sessionId).length > LIMITS.queuedPrompts) {
    throw new OneworksError(
      'limit_exceeded',
      `${LIMITS.queuedPrompts} prompts are queued already.`,
      'Wait, or withdraw some.',
    )
  }
  const submission = {
    ...how,
    turnId,
    text,
    attachments,
    callerEnv: env,
    options,
    setup,
    unattended,
    timeoutSeconds,
    typed,
    questions,
    steer,
  }
  // It is about to be part of the running turn, which has one mode.
  if (steer && input.permissionMode) sessions.find(sessionId)?.turn?.authority.switchMode(input.permissionMode)
  whileRecorded(context, sessionId, () => sessions.get(sessionId).submit(submission))
  return { sessionId, turnId }
}

/** The caller owns the turn: if it goes away first, the turn is cancelled. */
async function* runTurn(context: Context, input: Input<'runTurn'>, signal?: AbortSignal): AsyncGenerator<StoredEvent> {
  const { store, sessions } = context
  const pacer = new Pacer()
  const { sessionId, turnId } = await submit(context, input, { awaited: true })
  let started = false
  let owned = true
  const abandon = (): void => {
    if (owned) sessions.find(sessionId)?.cancel(cancelled('The turn was cancelled: its client went away.'), turnId)
  }
  // Also when the caller is not reading.
  signal?.addEventListener('abort', abandon)
  try {
    // Attachments take a while to store, and as long to read back.
    if (input.attachments?.length) await pacer.pause()
    for await (const event of followLog(
      context,
      sessionId,
      (store.log.turn(sessionId, turnId)?.seq ?? 1) - 1,
      signal,
    )) {
      const ours: boolean =
        'turnId' in event ? event.turnId === turnId || (started && event.type === 'turn.joined') : started
      started ||= ours && (event.type === 'turn.started' || event.type === 'turn.joined')
      if (ours) yield event
      if (ours && event.type === 'turn.ended') return
      if (!started && store.log.turn(sessionId, turnId)?.status === 'queued' && sessions.isHeld(sessionId, turnId)) {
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

async function runQueue(context: Context, input: Input<'runQueue'>): Promise<void> {
  const { store, sessions, env } = context
  const session = resolveSession(context, input)
  const { options } = await turnOptions(context, session)
  const held = sessions
    .openTurns(session.id)
    .filter(({ id, status }) => status === 'queued' && sessions.isHeld(session.id, id))
  sessions
    .get(session.id)
    .release(held.map((turn) => ({ ...storedPrompt(store, turn), callerEnv: env, options: { ...options } })))
}

async function turnOptions(context: Context, session: SessionRecord): Promise<Pick<Submission, 'options' | 'setup'>> {
  if (session.freshOnly) throw notResumable(session.freshOnly)
  const setup = await checkedSetup(context, session)
  const { permissionMode = setup.settings.permissions.defaultMode } = session.options
  return { setup, options: { ...session.options, permissionMode } }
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
