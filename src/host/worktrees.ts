import { join, relative } from 'node:path'
import type { Settings } from '../config/settings.js'
import { noteOwnWrite } from '../exec/sandbox/index.js'
import { projectRoot } from '../platform/project.js'
import type { Input } from '../protocol/api.js'
import type { Restored } from '../protocol/changes.js'
import { OneworksError } from '../protocol/errors.js'
import { notice } from '../protocol/notice.js'
import { newSessionId, type SessionRecord } from '../store/session-index.js'
import { applyWorktree, createWorktree, removeWorktree, unappliedWork, type Worktree } from '../workspace/index.js'
import { checkpointsOf } from './checkpoints.js'
import { type Context, requireNoTurn, resolveSession } from './context.js'

/** Makes a worktree, and has `store` store the session that is to work in it. */
export async function inNewWorktree(
  { layout, env }: Context,
  { cwd, name, settings }: { cwd: string; name: string | undefined; settings: Settings },
  store: (fields: Pick<SessionRecord, 'id' | 'cwd' | 'facts'>) => SessionRecord | Promise<SessionRecord>,
): Promise<SessionRecord> {
  const id = newSessionId()
  const { cwd: ownCwd, ...worktree } = await createWorktree({
    cwd,
    path: join(layout.worktrees, id),
    name: name ?? id.slice(0, 8),
    env,
  })
  try {
    return await store({ id, cwd: ownCwd, facts: { worktree, pendingSetup: settings.worktree.setup } })
  } catch (error) {
    await removeWorktree(worktree, env)
    throw error
  }
}

/** The paths whose changes would be lost with a session's worktree. An ignored file counts if the agent edited it. */
export async function unappliedWorkOf(context: Context, session: SessionRecord, worktree: Worktree): Promise<string[]> {
  const changed = await checkpointsOf(context, session).changedSince(1)
  const root = projectRoot(session.cwd)
  return unappliedWork(
    worktree,
    context.env,
    changed.map((path) => relative(worktree.path, join(root, path))),
  )
}

export async function applyWorktreeOf(context: Context, input: Input<'applyWorktree'>): Promise<Restored> {
  const {
    id,
    facts: { worktree },
  } = resolveSession(context, input)
  if (!worktree)
    throw new OneworksError('no_worktree', 'This session has no worktree: its changes are in the checkout already.')
  requireNoTurn(context, id)
  const applied = await applyWorktree(worktree, context.env, noteOwnWrite)
  const { length } = applied.files
  if (length)
    context.store.log.append(id, [
      notice('info', 'applied', `Applied ${length} ${length === 1 ? 'file' : 'files'} to ${worktree.origin}.`),
    ])
  return applied
}
