import { join } from 'node:path'
import { chosenMethod, forgetLogin } from '../cline/login-store.js'
import { NativeSessions } from '../cline/native-sessions.js'
import { loadSettings } from '../config/load.js'
import { grantTrust, trustOf } from '../config/trust.js'
import { remove } from '../platform/files.js'
import { nearestFolderWith, projectRoot, realFolder } from '../platform/project.js'
import type { HostApi, Input } from '../protocol/api.js'
import type { Project, Session } from '../protocol/values.js'
import { cancelled } from '../sessions/endings.js'
import { requestClosed } from '../sessions/requests.js'
import { type Context, describeSession, resolveSession } from './context.js'
import { readEvents } from './log-page.js'
import { openSession } from './open-session.js'
import { runQueue, runTurn, sendPrompt } from './prompts.js'
import { followLog, watchSessions } from './streams.js'

export function createHostApi(context: Context): HostApi {
  const { store, runners, history, spares, env } = context
  const done = async (work: unknown): Promise<Record<string, never>> => {
    await work
    return {}
  }
  const api: Partial<HostApi> = {
    listSessions: async (input) => listSessions(context, input),
    watchSessions: (_, signal) => watchSessions(context, signal),
    openSession: async (input) => describeSession(context, await openSession(context, input)),
    getSession: async (input) => describeSession(context, resolveSession(context, input)),
    updateSession: async (input) => updateSession(context, input),
    removeSession: (input) => done(removeSession(context, input)),
    stopSession: (input) => shutDown(context, input, 'stop'),
    killSession: (input) => shutDown(context, input, 'kill'),
    readEvents: async (input) => readEvents(context, input),
    followEvents: async function* (input, signal) {
      yield* followLog(context, resolveSession(context, input).id, input.after ?? 0, signal)
    },
    sendPrompt: async (input) => ({ turnId: (await sendPrompt(context, input)).turnId }),
    runTurn: (input, signal) => runTurn(context, input, signal),
    cancelTurn: async (input) =>
      done(runners.get(resolveSession(context, input).id).cancel(cancelled('The turn was cancelled.'), input.turnId)),
    runQueue: (input) => done(runQueue(context, input)),
    answerRequest: async (input) => {
      const turn = runners.find(resolveSession(context, input).id)?.turn
      if (!turn) throw requestClosed()
      return done(turn.requests.answer(input.requestId, input.answer))
    },
    search: async ({ text, cwd, limit }) => store.search.find(text, cwd && projectRoot(cwd), limit),
    listHistory: (input) => history.list(input, env),
    previewHistory: (input) => history.preview(input, env),
    importHistory: (input, signal) => history.import(input, env, signal),
    getProject: async ({ cwd }) => describeProject(context, cwd),
    trustProject: async ({ cwd, digest }) => {
      grantTrust(cwd, env, digest)
      return describeProject(context, cwd)
    },
    warmUp: async ({ cwd, session, model }) => {
      const record = session ? resolveSession(context, { session, cwd }) : undefined
      if (record && runners.find(record.id)) return {}
      const place = record ?? { cwd: realFolder(cwd), project: projectRoot(cwd), origin: 'live' as const }
      const options = { model: model ?? record?.options.model, clineVersion: record?.options.clineVersion }
      return done(spares.keep({ ...place, options }, env).catch(context.logFault))
    },
    openDemo: async () => {
      const { session, prompts } = await context.demo.create(store)
      return { session: describeSession(context, session), prompts }
    },
    signOut: async () => {
      // A live Cline would write its token back at the next refresh.
      const signedIn = runners.all.filter((runner) => runner.keeper.live?.plan.launch.route.via === 'login')
      await Promise.all([runners.stopAll(cancelled('You signed out.'), signedIn), spares.clear()])
      return done(forgetLogin(context.layout))
    },
  }
  return api as HostApi
}

function listSessions(context: Context, { cwd, running, limit }: Input<'listSessions'>): Session[] {
  const { sessions } = context.store
  const project = cwd && projectRoot(cwd)
  const records = running
    ? context.runners.all
        .flatMap(({ id }) => sessions.find(id) ?? [])
        .filter((record) => record.project === (project ?? record.project))
        .sort((a, b) => b.updatedAt.localeCompare(a.updatedAt))
        .slice(0, limit)
    : sessions.list(project, limit)
  return records.map((record) => describeSession(context, record))
}

function updateSession(context: Context, input: Input<'updateSession'>): Session {
  const { id, name, options } = resolveSession(context, input)
  const { model = options.model, permissionMode = options.permissionMode } = input
  const change = { name: input.name === undefined ? name : input.name, options: { ...options, model, permissionMode } }
  const record = context.store.sessions.update(id, change)
  if (input.permissionMode) context.runners.find(id)?.setMode(input.permissionMode)
  return describeSession(context, record)
}

async function shutDown(context: Context, input: Input<'stopSession'>, how: 'stop' | 'kill'): Promise<Session> {
  const { id } = resolveSession(context, input)
  await context.runners.find(id)?.shutDown(how, cancelled(`The session was ${how === 'stop' ? 'stopped' : 'killed'}.`))
  return describeSession(context, context.store.sessions.get(id))
}

async function removeSession(context: Context, input: Input<'removeSession'>): Promise<void> {
  const { store, layout, runners } = context
  const { id } = resolveSession(context, input)
  // A prompt may arrive while the session stops.
  while (runners.find(id)) await runners.find(id)?.shutDown('stop', cancelled('The session was deleted.'))
  const { project, nativeSessionId } = store.sessions.get(id)
  if (nativeSessionId) NativeSessions.of(layout, project).remove(nativeSessionId)
  remove(join(layout.homes, id))
  store.sessions.remove(id)
}

function describeProject({ env, layout }: Context, cwd: string): Project {
  const { project, provider, authMethod, model, permissions } = loadSettings(cwd, env)
  return {
    root: project,
    provider: provider ?? authMethod ?? null,
    configured: Boolean(provider ?? authMethod ?? chosenMethod(layout, 'login')),
    model: model ?? null,
    permissionMode: permissions.defaultMode,
    git: nearestFolderWith(cwd, ['.git']) !== undefined,
    trust: trustOf(cwd, env),
  }
}
