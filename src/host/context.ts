import type { History } from '../history/history.js'
import { projectRoot } from '../platform/project.js'
import type { Env } from '../protocol/api.js'
import type { Session } from '../protocol/values.js'
import type { Runners } from '../sessions/runners.js'
import type { Services } from '../sessions/services.js'
import type { SessionRecord } from '../store/session-index.js'
import type { Demo } from './demo.js'

/** A host as one caller sees it. */
export type Context = Services & {
  runners: Runners
  history: History
  demo: Demo
  /** The caller's environment, with `ONEWORKS_HOME` set to this host's. */
  env: Env
  /** Aborts when the host begins to close. */
  closing: AbortSignal
  /** Aborts once the last event has been written. */
  closed: AbortSignal
}

export function resolveSession({ store }: Context, target: { session: string; cwd?: string }): SessionRecord {
  return store.sessions.resolve(target.session, target.cwd && projectRoot(target.cwd))
}

/** The stored record, with what only a running host knows. */
export function describeSession({ runners }: Context, record: SessionRecord): Session {
  const { id, name, title, cwd, project, nativeSessionId, parentId, usage, updatedAt, freshOnly, options } = record
  const runner = runners.find(id)
  return {
    id,
    name,
    title,
    cwd,
    project,
    status: runner?.status ?? 'dormant',
    pid: runner?.keeper.live?.pid ?? null,
    nativeSessionId,
    parentId,
    usage,
    updatedAt,
    model: options.model ?? runner?.keeper.live?.plan.launch.model ?? null,
    permissionMode: (runner?.turn?.submission.options ?? options).permissionMode ?? 'default',
    effort: options.effort ?? null,
    context: record.facts.context ?? null,
    worktree: record.facts.worktree?.path ?? null,
    forkOf: record.facts.forkOf ?? null,
    scripted: record.facts.scripted ?? false,
    jobs: 0,
    imported: record.origin === 'imported' || record.origin === 'continued',
    freshOnly,
  }
}
