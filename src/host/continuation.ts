import { cpSync } from 'node:fs'
import { NativeSessions, retold } from '../cline/index.js'
import { ifExists } from '../platform/files.js'
import { mapPaced } from '../platform/pacer.js'
import type { StoredEvent } from '../protocol/events.js'
import { notice } from '../protocol/notice.js'
import { memoryOf, sessionFolders } from '../sessions/belongings.js'
import { cancelled } from '../sessions/endings.js'
import type { PastEvent } from '../store/event-log.js'
import { type SessionRecord, UNFINISHED } from '../store/session-index.js'
import { inheritCheckpoints } from './checkpoints.js'
import { type Context, changedMeanwhile, untouched, withDescendants } from './context.js'
import { discardSession } from './removal.js'

const RETOLD = notice(
  'info',
  'context_restored',
  'Cline has no data of its own for this session, so the model is given the transcript as text.',
)

/** Gives an imported session a private copy of Cline's data, so that the user's own store is never written to. */
export async function adoptImport(context: Context, sessionId: string): Promise<void> {
  const { store, history, env } = context
  const messages = await history.nativeMessages(sessionId, env)
  const isImported = (): boolean => store.sessions.get(sessionId).origin === 'imported'
  if (!isImported()) return
  await remember(context, store.sessions.get(sessionId), messages ?? [], store.log.read(sessionId), (put) => {
    if (!isImported()) return
    put()
    store.sessions.update(sessionId, { origin: 'continued' })
  })
}

/** A new session with the same finished turns and the same memory. Their usage stays with the original. */
export async function fork(
  context: Context,
  source: SessionRecord,
  fields: Pick<SessionRecord, 'cwd' | 'project' | 'options' | 'origin'> & Partial<SessionRecord>,
): Promise<SessionRecord> {
  const { store, history, env } = context
  const imported = source.origin === 'imported' ? ((await history.nativeMessages(source.id, env)) ?? []) : undefined
  const { worktree, notes, rewoundTurns, context: contextUse } = store.sessions.get(source.id).facts
  const last = store.log.lastSeq(source.id)
  const log = await mapPaced(store.log.read(source.id), (event) => event)
  const remembered = imported ? [] : await memoryOf(context, source.id).messages()
  if (store.sessions.get(source.id).facts.rewoundTurns !== rewoundTurns) throw changedMeanwhile()
  // A turn may have begun while those were read.
  const begun = [...store.log.read(source.id, last)].find(({ type }) => type === 'turn.started')
  const { events, cutAt } = finishedTurns(log, begun)
  const messages = imported ?? remembered.filter(({ ts }) => (ts ?? 0) < cutAt)

  const { project, name = null } = fields
  const { id } = store.sessions.create({
    rules: { ...source.rules, allow: [] },
    ...fields,
    ...{ project: UNFINISHED, name: null, title: source.title },
    nativeSessionId: messages.length ? NativeSessions.newId() : null,
    facts: { worktree, notes, rewoundTurns, context: contextUse, forkOf: source.id, ...fields.facts },
  })
  try {
    const [from, to] = [source.id, id].map((each) => sessionFolders(context.layout, each).relay) as [string, string]
    ifExists(() => cpSync(from, to, { recursive: true }))
    await store.log.appendInSteps(id, events)
    store.log.append(id, [notice('info', 'forked', `Forked from ${source.name ?? source.id}.`)])
    await inheritCheckpoints(context, source, id)
    await remember(context, { id, project }, messages, store.log.read(id), (put) => {
      store.db.transaction(() => {
        store.sessions.update(id, { project, name, updatedAt: new Date().toISOString() })
        put()
      })
    })
    return store.sessions.get(id)
  } catch (error) {
    await discardSession(context, id).catch(context.logFault)
    throw error
  }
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
  const requireUntouched = untouched(context, id)
  await context.sessions.find(id)?.closeCline()
  const kept = await fork(context, store.sessions.get(id), {
    cwd,
    project,
    options,
    origin: session.origin === 'demo' ? 'demo' : 'live',
    facts: { scripted: session.facts.scripted },
  })
  // A summary tells of the turns that are being taken out, too.
  const isSummary = (event: StoredEvent): boolean => event.type === 'notice' && event.code === 'compacted'
  const summarised = (await mapPaced(store.log.read(id, start.seq), isSummary)).includes(true)
  const messages = summarised ? [] : await memoryOf(context, id).messages()
  // Many of the extension's messages have no time, so nothing says which came before an imported turn.
  const untimed = start.type === 'turn.started' && start.number === undefined && messages.some(({ ts }) => !ts)
  const earlier = untimed ? [] : messages.filter(({ ts }) => (ts ?? 0) < Date.parse(start.at))
  await remember(context, session, earlier, before(start, store.log.read(id)), (put) => {
    requireUntouched()
    store.log.takeBack(id, start.seq, () => {
      store.sessions.addFacts(id, { context: undefined, planning: undefined, notes: undefined })
      // A bare resume takes the latest session, which must not be the fork.
      const updatedAt = new Date(Math.max(Date.now(), Date.parse(kept.updatedAt) + 1)).toISOString()
      store.sessions.update(id, { updatedAt })
      put()
      store.log.append(id, [notice('info', 'rewound', `Rewound to here. What came after is in the fork ${kept.id}.`)])
    })
  })
  await store.log.sweep()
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
  { store, layout }: Pick<Context, 'store' | 'layout'>,
  { id, cwd, origin, project, nativeSessionId }: SessionRecord,
  change: Partial<SessionRecord> & Pick<SessionRecord, 'project'>,
): void {
  const moving = origin === 'imported' || project === change.project ? null : nativeSessionId
  const natives = NativeSessions.of(layout, project)
  if (moving) natives.copyTo(NativeSessions.of(layout, change.project), moving, change.cwd ?? cwd)
  store.sessions.update(id, change)
  if (moving) natives.remove(moving)
}

/** Makes `messages` a session's memory or, with none, a retelling of `transcript`. `commit` is always called. */
async function remember(
  context: Context,
  { id, project }: Pick<SessionRecord, 'id' | 'project'>,
  messages: unknown[],
  transcript: Iterable<StoredEvent>,
  commit: (put: () => void) => void,
): Promise<void> {
  const { store } = context
  const all = messages.length ? messages : await retold(transcript)
  if (all.length === 0 && !store.sessions.get(id).nativeSessionId) return commit(() => {})
  const inOneStep = (write: () => void): void =>
    commit(() => {
      write()
      if (all !== messages && all.length) store.log.append(id, [RETOLD])
    })
  await memoryOf(context, id, project).replace(all, { commit: inOneStep })
}

function* before({ seq }: StoredEvent, events: Iterable<StoredEvent>): Generator<StoredEvent> {
  for (const event of events) {
    if (event.seq >= seq) return
    yield event
  }
}

/** `cutAt` is when the turn that is still running began. */
function finishedTurns(
  log: StoredEvent[],
  begunSince: StoredEvent | undefined,
): { events: PastEvent[]; cutAt: number } {
  const events: PastEvent[] = []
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
  const running = open ?? begunSince
  return { events: events.slice(0, open?.index), cutAt: running ? Date.parse(running.at) : Number.POSITIVE_INFINITY }
}
