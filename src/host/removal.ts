import { opendir, rm } from 'node:fs/promises'
import { join } from 'node:path'
import { NativeSessions } from '../cline/index.js'
import { repositoryRoot } from '../platform/project.js'
import type { Input } from '../protocol/api.js'
import { OneworksError, systemCode } from '../protocol/errors.js'
import { sessionFolders } from '../sessions/belongings.js'
import { cancelled } from '../sessions/endings.js'
import { type SessionRecord, UNFINISHED } from '../store/session-index.js'
import { removeWorktree } from '../workspace/index.js'
import { type Context, resolveSession, withDescendants } from './context.js'
import { unappliedWorkOf } from './worktrees.js'

type Holdings = Pick<Context, 'store' | 'layout' | 'sessions' | 'editorServers'>

/** What programs put in a home by themselves, and can fetch or make again. */
const CACHES =
  /^(\.(sandbox|cache|npm|bun|yarn|pnpm-store|node-gyp|cargo|rustup|gradle|m2|nuget|cline|cline-sessions|lesshst|wget-hsts|sudo_as_admin_successful|\w+_history)|(\.local\/(state|share\/(pnpm|uv))|\.config\/go|go\/pkg|Library\/Caches))$/
const MOST_NAMED = 10

/** Deletes a session with its sub-agents. Without `force`, never the only copy of someone's work. */
export async function removeSession(context: Context, input: Input<'removeSession'>): Promise<void> {
  const { store, sessions, env } = context
  const { id } = resolveSession(context, input)
  if (!input.force) await requireNothingUnsaved(context, store.sessions.get(id))
  const wasLive = sessions.find(id) !== undefined
  await stop(context, id)
  const session = store.sessions.get(id)
  if (!input.force && wasLive) await requireNothingUnsaved(context, session)
  const worktree = lastUseOfWorktree(context, session)
  if (worktree) await removeWorktree(worktree, env)
  for (const member of withDescendants(context, session).reverse()) await discardSession(context, member.id)
  await store.erase()
}

/** Deletes one session and its files, unasked. */
export async function discardSession(context: Holdings, id: string): Promise<void> {
  const { store, layout, sessions } = context
  await stop(context, id)
  await store.log.shed(id)
  await stop(context, id)
  const { nativeSessionId, project, cwd } = store.sessions.get(id)
  // A process that has gone on to another session still holds this one's words.
  for (const other of sessions.all)
    if (!other.working && other.cline?.hasHad(nativeSessionId ?? '')) await other.closeCline()
  if (nativeSessionId)
    NativeSessions.of(layout, project === UNFINISHED ? repositoryRoot(cwd) : project).remove(nativeSessionId)
  store.sessions.remove(id)
  context.editorServers.delete(id)
  const { root, home } = sessionFolders(layout, id)
  for (const folder of [root, home]) await rm(folder, { recursive: true, force: true, maxRetries: 3 })
}

/** Call as a host opens: a crash may have cut short a rewind's deletions, or the copying of a fork. */
export async function discardLeftovers(context: Holdings): Promise<void> {
  const { store } = context
  for (const { id } of [...store.sessions.list(UNFINISHED)]) await discardSession(context, id)
  await store.log.sweep()
}

/** A prompt may arrive while the session stops. */
async function stop({ sessions }: Holdings, id: string): Promise<void> {
  while (sessions.find(id)) await sessions.find(id)?.shutDown('stop', cancelled('The session was deleted.'))
}

async function requireNothingUnsaved(context: Context, session: SessionRecord): Promise<void> {
  const worktree = lastUseOfWorktree(context, session)
  const unapplied = worktree ? await unappliedWorkOf(context, session, worktree) : []
  if (unapplied.length)
    throw unsaved(
      `Its worktree has changes that were not applied: ${named(unapplied)}.`,
      'Bring them in with `oneworks apply`',
    )
  for (const { id } of withDescendants(context, session)) {
    const { home } = sessionFolders(context.layout, id)
    const files = await filesIn(home, '')
    if (files.length)
      throw unsaved(
        `Commands left files in the session's own home, ${home}: ${named(files)}.`,
        'Move out what you want to keep',
      )
  }
}

/** A fork works in the worktree of the session that it was copied from. */
function lastUseOfWorktree(
  { store }: Context,
  { project, facts: { worktree } }: SessionRecord,
): SessionRecord['facts']['worktree'] {
  return worktree && store.sessions.countIn(project, worktree.path) === 1 ? worktree : undefined
}

async function filesIn(home: string, below: string, found: string[] = []): Promise<string[]> {
  const entries = await opendir(join(home, below)).catch((error) =>
    systemCode(error) === 'ENOENT' ? [] : Promise.reject(error),
  )
  for await (const entry of entries) {
    const path = below ? `${below}/${entry.name}` : entry.name
    if (found.length > MOST_NAMED) break
    if (CACHES.test(path)) continue
    if (entry.isDirectory()) await filesIn(home, path, found)
    else if (entry.isFile()) found.push(path)
  }
  return found
}

function named(files: string[]): string {
  return files.slice(0, MOST_NAMED).join(', ') + (files.length > MOST_NAMED ? ', and more' : '')
}

function unsaved(message: string, step: string): OneworksError {
  return new OneworksError(
    'unsaved_work',
    `Nothing was deleted. ${message}`,
    `${step}, or delete them too with --force.`,
  )
}
