import { isAbsolute } from 'node:path'
import { checkFreshOnly, installedBinary, notResumable } from '../cline/index.js'
import { parseMcpServers } from '../config/load.js'
import { checkRemembered } from '../permissions/index.js'
import { isFolder } from '../platform/files.js'
import { realFolder, repositoryRoot } from '../platform/project.js'
import type { Input } from '../protocol/api.js'
import { OneworksError } from '../protocol/errors.js'
import { approvesAll, type RuleLists } from '../protocol/modes.js'
import { SessionOptions } from '../protocol/values.js'
import type { SessionRecord } from '../store/session-index.js'
import { type Context, checkedSetup, checkModel, resolveSession } from './context.js'
import { fork, relocate } from './continuation.js'
import { inNewWorktree } from './worktrees.js'

/** Checks all that can be checked before anything is stored or started. */
export async function openSession(context: Context, input: Input<'openSession'>): Promise<SessionRecord> {
  const { store, layout, env } = context
  if (input.resume && input.fork) throw new OneworksError('usage', 'Give either resume or fork, not both.')
  if (input.id && store.sessions.find(input.id))
    throw new OneworksError('usage', `There already is a session ${input.id}.`)
  const earlier = earlierSession(context, input)
  // A session's own folder that is gone has its own error, with the way out.
  for (const folder of [...(input.cwd === earlier?.cwd ? [] : [input.cwd]), ...(input.addDirs ?? [])])
    if (!(isAbsolute(folder) && isFolder(folder)))
      throw new OneworksError('usage', `${folder} is not the absolute path of a folder.`)
  if (input.worktree && input.resume && !earlier?.facts.worktree)
    throw new OneworksError(
      'usage',
      'Only a new session or a fork can be given a worktree.',
      'Use --fork in place of --resume.',
    )
  if (earlier?.freshOnly && input.resume) throw notResumable(earlier.freshOnly)
  const stays = earlier && (isFolder(earlier.cwd) || !input.moveHere)
  const cwd = realFolder(stays ? earlier.cwd : input.cwd)
  const place = { cwd, project: stays ? earlier.project : repositoryRoot(cwd) }

  // Approving everything is asked for each time, and never comes back by itself.
  const { permissionMode: earlierMode, ...kept } = earlier?.options ?? {}
  const given = Object.fromEntries(
    Object.entries(SessionOptions.parse(input)).filter(([, value]) => value !== undefined),
  )
  const options: SessionOptions = { ...kept, ...given }
  const origin = earlier?.origin === 'demo' ? 'demo' : 'live'
  const rules = rulesFor(input, earlier)
  const editorServers = input.mcpServers && parseMcpServers(input.mcpServers, cwd)
  const { settings, process } = await checkedSetup(context, { ...place, options, rules, given, origin })
  const ownMode = earlierMode && !approvesAll(earlierMode) ? earlierMode : settings.permissions.defaultMode
  const mode = input.permissionMode ?? ownMode
  options.permissionMode = input.modePerTurn && approvesAll(mode) ? ownMode : mode
  const binary = installedBinary(settings.cli, { layout, env, version: options.clineVersion })
  await checkFreshOnly({ nativeSessionId: earlier?.nativeSessionId ?? null, rules }, process, binary, mode, layout)
  if (earlier && input.model) await checkModel(context, { settings, process }, options)

  const fields = { ...place, options, rules, ...(input.name ? { name: input.name } : {}) }
  const create = (own: Partial<SessionRecord> = {}): SessionRecord | Promise<SessionRecord> => {
    const all = {
      ...fields,
      origin,
      ...own,
      ...(input.id && { id: input.id }),
      facts: { ...own.facts, ...(input.scripted && { scripted: true }) },
    } as const
    return earlier ? fork(context, earlier, all) : store.sessions.create(all)
  }
  let session: SessionRecord
  if (earlier && input.resume) {
    if (cwd !== earlier.cwd && !stays) await relocate(context, earlier, place)
    if (!input.scripted && earlier.facts.scripted) store.sessions.addFacts(earlier.id, { scripted: undefined })
    session = store.sessions.update(earlier.id, fields)
  } else
    session = await (input.worktree ? inNewWorktree(context, { cwd, name: input.name, settings }, create) : create())
  if (editorServers) context.editorServers.set(session.id, editorServers)
  return session
}

/** A fork keeps what was denied, and nothing that was allowed. */
function rulesFor(
  { allow = [], deny = [], fork }: Input<'openSession'>,
  earlier: SessionRecord | undefined,
): RuleLists {
  checkRemembered([...allow, ...deny])
  const kept = { allow: fork ? [] : (earlier?.rules.allow ?? []), deny: earlier?.rules.deny ?? [] }
  return { allow: [...new Set([...kept.allow, ...allow])], ask: [], deny: [...new Set([...kept.deny, ...deny])] }
}

function earlierSession(
  context: Context,
  { cwd, resume, fork, scripted }: Input<'openSession'>,
): SessionRecord | undefined {
  const session = resume ?? fork
  if (session !== true) return session === undefined ? undefined : resolveSession(context, { session, cwd })
  const latest = context.store.sessions.latest(repositoryRoot(cwd), !scripted)
  if (latest) return latest
  const hint = 'Start one, or see those of other projects with `oneworks list --all-projects`.'
  throw new OneworksError('session_not_found', `There is no session in ${repositoryRoot(cwd)} yet.`, hint)
}
