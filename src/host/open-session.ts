import { isAbsolute } from 'node:path'
import { installedBinary } from '../cline/binary/locate.js'
import { projectRoot, realFolder } from '../platform/project.js'
import type { Input } from '../protocol/api.js'
import { OneworksError } from '../protocol/errors.js'
import { approvesAll } from '../protocol/modes.js'
import { SessionOptions } from '../protocol/values.js'
import { checkFreshOnly, notResumable } from '../sessions/fresh-only.js'
import { isFolder } from '../sessions/plan.js'
import type { SessionRecord } from '../store/session-index.js'
import { type Context, resolveSession } from './context.js'
import { fork, relocate } from './continuation.js'

const NO_RULES = { allow: [], ask: [], deny: [] }

/** Checks all that can be checked before anything is stored or started. */
export async function openSession(context: Context, input: Input<'openSession'>): Promise<SessionRecord> {
  const { store, layout, env } = context
  if (input.resume && input.fork) throw new OneworksError('usage', 'Give either resume or fork, not both.')
  const earlier = earlierSession(context, input)
  // A session's own folder that is gone has its own error, with the way out.
  if (input.cwd !== earlier?.cwd && !(isAbsolute(input.cwd) && isFolder(input.cwd)))
    throw new OneworksError('usage', `${input.cwd} is not the absolute path of a folder.`)
  if (earlier?.freshOnly && input.resume) throw notResumable(earlier.freshOnly)
  const stays = earlier && (isFolder(earlier.cwd) || !input.moveHere)
  const cwd = realFolder(stays ? earlier.cwd : input.cwd)
  const place = { cwd, project: stays ? earlier.project : projectRoot(cwd) }

  // Approving everything is asked for each time, and never comes back by itself.
  const { permissionMode: earlierMode, ...kept } = earlier?.options ?? {}
  const given = Object.fromEntries(
    Object.entries(SessionOptions.parse(input)).filter(([, value]) => value !== undefined),
  )
  const options: SessionOptions = { ...kept, ...given }
  const origin = earlier?.origin === 'demo' ? 'demo' : 'live'
  if (origin === 'demo') await context.demo.start()
  const plan = context.plan({ ...place, options, given, origin }, env)
  const ownMode = earlierMode && !approvesAll(earlierMode) ? earlierMode : plan.settings.permissions.defaultMode
  const mode = input.permissionMode ?? ownMode
  options.permissionMode = input.modePerTurn && approvesAll(mode) ? ownMode : mode
  const binary = installedBinary(plan.settings.cli, { layout, env, version: options.clineVersion })
  const history = { nativeSessionId: earlier?.nativeSessionId ?? null, rules: earlier?.rules ?? NO_RULES }
  await checkFreshOnly(history, plan, binary, mode, layout)

  const fields = { ...place, options, ...(input.name ? { name: input.name } : {}) }
  if (!earlier) return store.sessions.create({ ...fields, origin })
  if (input.fork) return fork(context, earlier, { ...fields, origin })
  if (place.project !== earlier.project) await relocate(context, earlier, place)
  return store.sessions.update(earlier.id, fields)
}

function earlierSession(context: Context, { cwd, resume, fork }: Input<'openSession'>): SessionRecord | undefined {
  const session = resume ?? fork
  if (session !== true) return session === undefined ? undefined : resolveSession(context, { session, cwd })
  const latest = context.store.sessions.latest(projectRoot(cwd))
  if (latest) return latest
  const hint = 'Start one, or see those of other projects with `oneworks list --all-projects`.'
  throw new OneworksError('session_not_found', `There is no session in ${projectRoot(cwd)} yet.`, hint)
}
