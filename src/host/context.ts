import { installedBinary, lookUpModel } from '../cline/index.js'
import type { McpServer } from '../config/settings.js'
import type { History } from '../history/history.js'
import { repositoryRoot } from '../platform/project.js'
import type { Env } from '../protocol/api.js'
import { OneworksError } from '../protocol/errors.js'
import type { Session, SessionOptions } from '../protocol/values.js'
import type { Services } from '../sessions/services.js'
import type { Sessions } from '../sessions/sessions.js'
import type { Setup, SetupInput } from '../sessions/setup.js'
import type { SessionRecord } from '../store/session-index.js'
import type { Demo } from './demo.js'

/** A host as one caller sees it. */
export type Context = Services & {
  sessions: Sessions
  history: History
  demo: Demo
  /** The MCP servers that an editor gave for a session. They may hold secrets, and are never stored. */
  editorServers: Map<string, Record<string, McpServer>>
  /** The caller's environment, with `ONEWORKS_HOME` set to this host's. */
  env: Env
  /** Aborts when the host begins to close. */
  closing: AbortSignal
  /** Aborts once the last event has been written. */
  closed: AbortSignal
}

export function resolveSession({ store }: Context, target: { session: string; cwd?: string }): SessionRecord {
  return store.sessions.resolve(target.session, target.cwd && repositoryRoot(target.cwd))
}

/** Throws whatever would keep a turn from starting, so that the caller hears of it and nothing is logged. */
export async function checkedSetup(context: Context, session: SetupInput): Promise<Setup> {
  context.closing.throwIfAborted()
  if (session.origin === 'demo') await context.demo.start()
  return context.setUp(session, context.env)
}

/** Comes before a change of model is stored: a session would keep a mistyped id, and fail every later turn. */
export async function checkModel(
  { layout, env }: Context,
  { settings, process }: Pick<Setup, 'settings' | 'process'>,
  { model, clineVersion }: SessionOptions,
): Promise<void> {
  const binary = installedBinary(settings.cli, { layout, env, version: clineVersion })
  await lookUpModel(process.launch.route, model, env, { binary })
}

export function requireNoTurn({ sessions }: Context, sessionId: string): void {
  if (sessions.find(sessionId)?.working)
    throw new OneworksError(
      'session_busy',
      'The session is in the middle of a turn.',
      'Wait for it to end, or cancel it.',
    )
}

/** For work that takes several steps. The function throws if the session has had a turn or a rewind since this call. */
export function untouched(context: Context, sessionId: string): () => void {
  const { log, sessions } = context.store
  const mark = (): string => `${log.nextTurnNumber(sessionId)} ${sessions.get(sessionId).facts.rewoundTurns}`
  const before = mark()
  return () => {
    requireNoTurn(context, sessionId)
    if (mark() !== before) throw changedMeanwhile()
  }
}

export function changedMeanwhile(): OneworksError {
  return new OneworksError('session_busy', 'The session was changed from elsewhere meanwhile.', 'Try again.')
}

/** While a sub-agent works for its parent, it is steered and its mode is switched there. */
export function requireOwnAuthority({ sessions }: Context, sessionId: string): void {
  if (sessions.find(sessionId)?.turn?.parent)
    throw new OneworksError(
      'session_busy',
      'This sub-agent is working for another session.',
      'Write to that session instead.',
    )
}

/** Parents before their sub-agents. */
export function withDescendants({ store }: Context, session: SessionRecord): SessionRecord[] {
  const family = new Map([[session.id, session]])
  for (const id of family.keys()) for (const child of store.sessions.children(id)) family.set(child.id, child)
  return [...family.values()]
}

/** The stored record, with what only a running host knows. */
export function describeSession({ sessions }: Context, record: SessionRecord): Session {
  const { id, name, title, cwd, project, nativeSessionId, parentId, usage, updatedAt, freshOnly, options } = record
  const live = sessions.find(id)
  return {
    id,
    name,
    title,
    cwd,
    project,
    status: live?.status ?? 'dormant',
    pid: live?.cline?.pid ?? null,
    nativeSessionId,
    parentId,
    usage,
    updatedAt,
    model: options.model ?? live?.cline?.spec.launch.model ?? null,
    permissionMode: live?.turn?.authority.mode ?? options.permissionMode ?? 'default',
    effort: options.effort ?? null,
    context: record.facts.context ?? null,
    worktree: record.facts.worktree?.path ?? null,
    forkOf: record.facts.forkOf ?? null,
    scripted: record.facts.scripted ?? false,
    jobs: live?.resources?.runningJobs ?? 0,
    imported: record.origin === 'imported' || record.origin === 'continued',
    freshOnly,
  }
}
