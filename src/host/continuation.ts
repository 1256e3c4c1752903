import { cpSync } from 'node:fs'
import { NativeSessions } from '../cline/index.js'
import { ifExists } from '../platform/files.js'
import type { StoredEvent } from '../protocol/events.js'
import { notice } from '../protocol/notice.js'
import { memoryOf, sessionFolders } from '../sessions/belongings.js'
import { cancelled } from '../sessions/endings.js'
import type { NewEvent } from '../store/event-log.js'
import type { SessionRecord } from '../store/session-index.js'
import { inheritCheckpoints } from './checkpoints.js'
import { type Context, requireNoTurn, withDescendants } from './context.js'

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
  fields: Pick<SessionRecord, 'cwd' | 'project' | 'options' | 'origin'> & Partial<SessionRecord>,
): Promise<SessionRecord> {
  const { store, history, env } = context
  const imported = source.origin === 'imported' ? ((await history.nativeMessages(source.id, env)) ?? []) : undefined
  const { events, cutAt } = finishedTurns(store.log.read(source.id))
  const messages =
    imported ??
    memoryOf(context, source.id)
      .messages()
      .filter(({ ts }) => (ts ?? 0) < cutAt)
  const copy = store.db.transaction(() => {
    const { worktree, notes, rewoundTurns, context: contextUse } = source.facts
    const facts = { worktree, notes, rewoundTurns, context: contextUse, forkOf: source.id, ...fields.facts }
    const { id } = store.sessions.create({
      rules: { ...source.rules, allow: [] },
      ...fields,
      title: source.title,
      facts,
    })
    const [from, to] = [source.id, id].map((each) => sessionFolders(context.layout, each).relay) as [string, string]
    ifExists(() => cpSync(from, to, { recursive: true }))
    store.log.append(id, [...events, notice('info', 'forked', `Forked from ${source.name ?? source.id}.`)])
    remember(context, id, messages)
    return store.sessions.update(id, { updatedAt: new Date().toISOString() })
  })
  await inheritCheckpoints(context, source, copy.id)
  return copy
}

/** Takes a session back to just before a turn. Returns the fork that keeps what came after. */
export async function rewindConversation(
  context: Context,
  session: SessionRecord,
  start: StoredEvent,
): Promise<string> {
  const { store } = context
  const { id, cwd, project, options } = session
  if (session.origin === 'imported') await adoptImport(context, id)
  await context.sessions.find(id)?.closeCline()
  const kept = await fork(context, store.sessions.get(id), {
    cwd,
    project,
    options,
    origin: session.origin === 'demo' ? 'demo' : 'live',
  })
  requireNoTurn(context, id)
  const memory = memoryOf(context, id)
  // A summary tells of the turns that are being taken out, too.
  const summarised = [...store.log.read(id, start.seq)].some(
    (event) => event.type === 'notice' && event.code === 'compacted',
  )
  const messages = summarised ? [] : memory.messages().filter(({ ts }) => (ts ?? 0) < Date.parse(start.at))
  store.db.transaction(() => {
    store.log.takeBack(id, start.seq)
    store.sessions.addFacts(id, { context: undefined, planning: undefined, notes: undefined })
    memory.replace(messages)
    if (messages.length === 0) remember(context, id, [])
    store.log.append(id, [notice('info', 'rewound', `Rewound to here. What came after is in the fork ${kept.id}.`)])
  })
  return kept.id
}

/** Moves a session and its sub-agents to another folder. */
export async function relocate(
  context: Context,
  session: SessionRecord,
  place: Pick<SessionRecord, 'cwd' | 'project'>,
): Promise<void> {
  await context.sessions.find(session.id)?.shutDown('stop', cancelled('The session moved to another folder.'))
  for (const member of withDescendants(context, context.store.sessions.get(session.id)))
    refile(context, member, { ...place, facts: { ...member.facts, worktree: undefined } })
}

/** Cline's data is kept by project, so it moves too. The old copy goes last, so that a crash loses neither. */
export function refile(
  services: Pick<Context, 'store' | 'layout'>,
  { id, origin, project, nativeSessionId }: SessionRecord,
  change: Partial<SessionRecord>,
): void {
  const { store, layout } = services
  const messages = origin === 'imported' || project === change.project ? [] : memoryOf(services, id).messages()
  store.db.transaction(() => {
    store.sessions.update(id, change)
    if (messages.length) memoryOf(services, id).replace(messages)
  })
  if (messages.length && nativeSessionId) NativeSessions.of(layout, project).remove(nativeSessionId)
}

function remember(context: Context, sessionId: string, messages: unknown[]): void {
  const memory = memoryOf(context, sessionId)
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
    // Jobs stay with the original, and a copy counts its events afresh.
    if (event.type === 'job' || event.type === 'rewound') continue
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
