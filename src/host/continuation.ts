import { NativeSessions } from '../cline/native-sessions.js'
import type { StoredEvent } from '../protocol/events.js'
import { notice } from '../protocol/notice.js'
import { cancelled } from '../sessions/endings.js'
import { Memory } from '../sessions/memory.js'
import type { NewEvent } from '../store/event-log.js'
import type { SessionRecord } from '../store/session-index.js'
import type { Context } from './context.js'

/** Gives an imported session a private copy of Cline's data, so that the user's own store is never written to. */
export async function adoptImport(context: Context, sessionId: string): Promise<void> {
  const { store, history, env } = context
  const messages = await history.nativeMessages(sessionId, env)
  if (store.sessions.get(sessionId).origin !== 'imported') return
  remember(context, sessionId, messages ?? [])
  store.sessions.update(sessionId, { origin: 'continued' })
}

/** A new session with the same finished turns and the same memory. Their usage stays with the original. */
export async function fork(
  context: Context,
  source: SessionRecord,
  fields: Pick<SessionRecord, 'cwd' | 'project' | 'options' | 'origin'>,
): Promise<SessionRecord> {
  const { store, history, env } = context
  const imported = source.origin === 'imported' ? ((await history.nativeMessages(source.id, env)) ?? []) : undefined
  const { events, cutAt } = finishedTurns(store.log.read(source.id))
  const messages = imported ?? new Memory(context, source.id).messages().filter(({ ts }) => (ts ?? 0) < cutAt)
  return store.db.transaction(() => {
    const { id } = store.sessions.create({ ...fields, title: source.title, rules: { ...source.rules, allow: [] } })
    store.log.append(id, [...events, notice('info', 'forked', `Forked from ${source.name ?? source.id}.`)])
    remember(context, id, messages)
    return store.sessions.update(id, { updatedAt: new Date().toISOString() })
  })
}

/** Cline's data is kept by project, so it moves with the session. */
export async function relocate(
  context: Context,
  session: SessionRecord,
  place: Pick<SessionRecord, 'cwd' | 'project'>,
): Promise<void> {
  await context.runners.find(session.id)?.shutDown('stop', cancelled('The session moved to another folder.'))
  const messages = session.origin === 'imported' ? [] : new Memory(context, session.id).messages()
  context.store.db.transaction(() => {
    context.store.sessions.update(session.id, place)
    if (messages.length) new Memory(context, session.id).replace(messages)
  })
  if (messages.length && session.nativeSessionId)
    NativeSessions.of(context.layout, session.project).remove(session.nativeSessionId)
}

function remember(context: Context, sessionId: string, messages: unknown[]): void {
  const memory = new Memory(context, sessionId)
  if (messages.length) memory.replace(messages)
  else if (memory.rebuild()) {
    const text = 'Cline has no data of its own for this session, so the model is given the transcript as text.'
    context.store.log.append(sessionId, [notice('info', 'context_restored', text)])
  }
}

/** `cutAt` is when the turn that is still running began. */
function finishedTurns(log: Iterable<StoredEvent>): { events: NewEvent[]; cutAt: number } {
  const events: NewEvent[] = []
  let open: { turnId: string; index: number; at: string } | undefined
  for (const { sessionId: _, seq: __, ...event } of log) {
    if (event.type === 'turn.queued' || (event.type === 'notice' && event.code === 'prompt_held')) continue
    if (event.type === 'turn.started') open = { turnId: event.turnId, index: events.length, at: event.at }
    if (event.type !== 'turn.ended') events.push(event)
    else if (event.turnId === open?.turnId) {
      events.push({ ...event, usage: null })
      open = undefined
    }
  }
  return { events: events.slice(0, open?.index), cutAt: open ? Date.parse(open.at) : Number.POSITIVE_INFINITY }
}
