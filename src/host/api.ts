import { forgetLogin } from '../cline/index.js'
import { mapPaced } from '../platform/pacer.js'
import { repositoryRoot } from '../platform/project.js'
import type { HostApi, Input } from '../protocol/api.js'
import type { Session } from '../protocol/values.js'
import { cancelled } from '../sessions/endings.js'
import { requestClosed } from '../sessions/requests.js'
import { changeOperations } from './changes.js'
import {
  type Context,
  checkedSetup,
  checkModel,
  describeSession,
  requireOwnAuthority,
  resolveSession,
} from './context.js'
import { jobOperations } from './jobs.js'
import { readEvents } from './log-page.js'
import { mcpOperations } from './mcp.js'
import { openSession } from './open-session.js'
import { projectOperations } from './project.js'
import { promptOperations } from './prompts.js'
import { removeSession } from './removal.js'
import { followLog, watchSessions } from './streams.js'
import { applyWorktreeOf } from './worktrees.js'

export function createHostApi(context: Context): HostApi {
  const { store, sessions, history, spares, env } = context
  const done = async (work: unknown): Promise<Record<string, never>> => {
    await work
    return {}
  }
  return {
    ...promptOperations(context),
    ...jobOperations(context),
    ...changeOperations(context),
    ...projectOperations(context),
    ...mcpOperations(context),
    listSessions: async (input) => listSessions(context, input),
    watchSessions: (_, signal) => watchSessions(context, signal),
    openSession: async (input) => describeSession(context, await openSession(context, input)),
    getSession: async (input) => describeSession(context, resolveSession(context, input)),
    updateSession: (input) => updateSession(context, input),
    removeSession: (input) => done(removeSession(context, input)),
    stopSession: (input) => shutDown(context, input, 'stop'),
    killSession: (input) => shutDown(context, input, 'kill'),
    readEvents: async (input) => readEvents(context, input),
    followEvents: async function* (input, signal) {
      yield* followLog(context, resolveSession(context, input).id, input.after ?? 0, signal)
    },
    cancelTurn: async (input) => {
      const { id } = resolveSession(context, input)
      if (input.ifQueued && store.log.turn(id, input.turnId ?? '')?.status !== 'queued') return {}
      return done(sessions.get(id).cancel(cancelled('The turn was cancelled.'), input.turnId, true))
    },
    answerRequest: async (input) => {
      const turn = sessions.find(resolveSession(context, input).id)?.turn
      if (!turn) throw requestClosed()
      return done(turn.authority.requests.answer(input.requestId, input.answer))
    },
    applyWorktree: (input) => applyWorktreeOf(context, input),
    search: async ({ text, cwd, limit }) => store.search.find(text, cwd && repositoryRoot(cwd), limit),
    listHistory: (input) => history.list(input, env),
    previewHistory: (input) => history.preview(input, env),
    importHistory: (input, signal) => history.import(input, env, signal),
    openDemo: async () => {
      const { session, prompts } = await context.demo.create(store)
      return { session: describeSession(context, session), prompts }
    },
    signOut: async () => {
      // A live Cline would write its token back at the next refresh.
      const signedIn = sessions.all.filter(({ cline }) => cline?.spec.launch.route.via === 'login')
      await Promise.all([sessions.stopAll(cancelled('You signed out.'), signedIn), spares.clear()])
      return done(forgetLogin(context.layout))
    },
  }
}

function listSessions(context: Context, { cwd, running, scripted, limit }: Input<'listSessions'>): Promise<Session[]> {
  const stored = context.store.sessions
  const project = cwd && repositoryRoot(cwd)
  const records = running
    ? context.sessions.all
        .filter(({ working, resources }) => working || resources?.runningJobs)
        .flatMap(({ id }) => stored.find(id) ?? [])
        .filter((record) => record.project === (project ?? record.project))
        .sort((a, b) => b.updatedAt.localeCompare(a.updatedAt))
        .slice(0, limit)
    : stored.list(project, limit, scripted)
  return mapPaced(records, (record) => describeSession(context, record))
}

async function updateSession(context: Context, input: Input<'updateSession'>): Promise<Session> {
  const { model, permissionMode, effort } = input
  const before = resolveSession(context, input)
  if (model && model !== before.options.model) {
    const options = { ...before.options, model }
    // What is wrong with the config is for the next prompt to report.
    const setup = await checkedSetup(context, { ...before, options }).catch(() => undefined)
    if (setup) await checkModel(context, setup, options)
  }
  const { id, name, options } = context.store.sessions.get(before.id)
  if (permissionMode) requireOwnAuthority(context, id)
  const change = {
    ...(model && { model }),
    ...(permissionMode && { permissionMode }),
    ...(effort !== undefined && { effort: effort ?? undefined }),
  }
  const fields = { name: input.name === undefined ? name : input.name, options: { ...options, ...change } }
  const record = context.store.sessions.update(id, fields)
  context.sessions.find(id)?.switchTo(change)
  return describeSession(context, record)
}

async function shutDown(context: Context, input: Input<'stopSession'>, how: 'stop' | 'kill'): Promise<Session> {
  const { id } = resolveSession(context, input)
  await context.sessions.find(id)?.shutDown(how, cancelled(`The session was ${how === 'stop' ? 'stopped' : 'killed'}.`))
  return describeSession(context, context.store.sessions.get(id))
}
