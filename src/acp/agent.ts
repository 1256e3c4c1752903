import { isAbsolute } from 'node:path'
import { Readable, Writable } from 'node:stream'
import * as acp from '@agentclientprotocol/sdk'
import { VERSION } from '../platform/installation.js'
import { realFolder } from '../platform/project.js'
import type { Api } from '../protocol/api.js'
import { exitCodeFor, OneworksError, toProblem } from '../protocol/errors.js'
import { LIMITS } from '../protocol/limits.js'
import { Editor } from './editor.js'
import { EditorSession, type Opening, type Server } from './session.js'
import type { Choices } from './settings.js'

const PAGE = 100

/** Serves one editor until it closes `input`. The sessions are the server's, so every other client sees them too. */
export async function serveAcp(server: Server, defaults: Choices, input: Readable, output: Writable): Promise<void> {
  const { api } = server
  const sessions = new Map<string, EditorSession>()
  let capabilities: acp.ClientCapabilities = {}

  const session = ({ sessionId }: { sessionId: string }): EditorSession => {
    const found = sessions.get(sessionId)
    if (found) return found
    throw new OneworksError('session_not_found', `The session ${sessionId} is not open.`, 'Load it first.')
  }
  const open = async (
    params: Place & { sessionId?: string },
    replay = false,
  ): Promise<{ sessionId: string; state: acp.LoadSessionResponse }> => {
    const opening = { ...openingOf(params), ...defaults }
    const editor = (id: string): Editor => new Editor(connection.client, capabilities, id)
    const opened = params.sessionId
      ? await EditorSession.load(server, editor, opening, params.sessionId, replay)
      : await EditorSession.create(server, editor, opening)
    const sessionId = params.sessionId ?? opened.id
    sessions.get(sessionId)?.close()
    sessions.set(sessionId, opened)
    return { sessionId, state: await opened.introduce(connection.signal) }
  }
  const close = ({ sessionId }: { sessionId: string }): void => {
    sessions.get(sessionId)?.close()
    sessions.delete(sessionId)
  }

  const connection: acp.AgentConnection = acp
    .agent({ name: 'oneworks' })
    .onRequest('initialize', ({ params }) => {
      capabilities = params.clientCapabilities ?? {}
      return describeAgent(capabilities)
    })
    .onRequest('authenticate', () => {
      throw acp.RequestError.invalidParams(undefined, 'The first prompt asks how to sign in. Or run `oneworks init`.')
    })
    .onRequest(
      'session/new',
      handler(async (params) => {
        const { sessionId, state } = await open(params)
        return { sessionId, ...state }
      }),
    )
    .onRequest(
      'session/load',
      handler(async (params) => (await open(params, true)).state),
    )
    .onRequest(
      'session/resume',
      handler(async (params) => (await open(params)).state),
    )
    .onRequest(
      'session/list',
      handler((params) => listSessions(api, params)),
    )
    .onRequest(
      'session/close',
      handler(async (params) => close(params)),
    )
    .onRequest(
      'session/delete',
      handler(async (params) => {
        await api.removeSession({ session: params.sessionId })
        close(params)
      }),
    )
    .onRequest(
      'session/set_mode',
      handler(async (params) => void (await session(params).choose('mode', params.modeId))),
    )
    .onRequest(
      'session/set_config_option',
      handler((params) => session(params).choose(params.configId, String(params.value))),
    )
    .onRequest(
      'session/prompt',
      handler((params, signal) => session(params).prompt(params.prompt, signal)),
    )
    .onNotification('session/cancel', ({ params }) => sessions.get(params.sessionId)?.cancel())
    .connect(
      acp.ndJsonStream(Writable.toWeb(output), Readable.toWeb(input) as ReadableStream<Uint8Array>, {
        maxMessageBytes: LIMITS.requestBytes,
      }),
    )

  await connection.closed
  for (const opened of sessions.values()) opened.close()
}

function describeAgent({ auth }: acp.ClientCapabilities): acp.InitializeResponse {
  const description = 'Choose a provider or sign in.'
  return {
    protocolVersion: acp.PROTOCOL_VERSION,
    agentInfo: { name: 'oneworks-cline', title: 'oneworks', version: VERSION },
    agentCapabilities: {
      loadSession: true,
      promptCapabilities: { image: true, embeddedContext: true },
      mcpCapabilities: { http: true, sse: true },
      sessionCapabilities: { list: {}, resume: {}, close: {}, delete: {}, additionalDirectories: {} },
    },
    authMethods: auth?.terminal
      ? [{ type: 'terminal', id: 'init', name: 'Set up oneworks', description, args: ['--init'] }]
      : [],
  }
}

type Place = Pick<acp.ResumeSessionRequest, 'cwd' | 'additionalDirectories' | 'mcpServers'>

function openingOf({ cwd, additionalDirectories, mcpServers = [] }: Place): Opening {
  if (!isAbsolute(cwd)) throw new OneworksError('usage', `${cwd} is not the absolute path of a folder.`)
  const pairs = (list: { name: string; value: string }[]): object =>
    Object.fromEntries(list.map(({ name, value }) => [name, value]))
  const servers = mcpServers.map((server) => [
    server.name,
    'url' in server
      ? { type: server.type, url: server.url, headers: pairs(server.headers) }
      : { command: server.command, args: server.args, env: pairs(server.env) },
  ])
  return { cwd, addDirs: additionalDirectories, mcpServers: servers.length ? Object.fromEntries(servers) : undefined }
}

/** Sub-agents, and sessions that never had a prompt, are nothing to pick up. */
async function listSessions(api: Api, { cwd, cursor }: acp.ListSessionsRequest): Promise<acp.ListSessionsResponse> {
  if (cursor && !/^\d{1,9}$/.test(cursor)) throw new OneworksError('usage', 'The cursor is not one that was given out.')
  const start = Number(cursor ?? 0)
  const folder = cwd ? realFolder(cwd) : undefined
  const found = await api.listSessions({ cwd: folder, limit: start + PAGE + 1 })
  const sessions = found
    .slice(start, start + PAGE)
    .filter((session) => session.title && !session.parentId && session.cwd === (folder ?? session.cwd))
    .map(({ id, name, title, updatedAt, ...session }) => ({
      sessionId: id,
      cwd: cwd ?? session.cwd,
      title: name ?? title,
      updatedAt,
    }))
  return { sessions, ...(found.length > start + PAGE && { nextCursor: String(start + PAGE) }) }
}

/** Editors show an error's message and little else, so it carries the next step too. Its data is the whole problem. */
function handler<Params, Result>(
  run: (params: Params, signal: AbortSignal) => Promise<Result>,
): (context: acp.AgentHandlerContext<Params>) => Promise<Result> {
  return async ({ params, signal }) => {
    try {
      return await run(params, signal)
    } catch (error) {
      if (error instanceof acp.RequestError) throw error
      const problem = toProblem(error)
      const { authRequired, resourceNotFound, invalidParams, internalError } = acp.RequestError
      const kind = /^(login_required|credential_missing)$/.test(problem.code)
        ? authRequired
        : problem.code === 'session_not_found'
          ? resourceNotFound
          : exitCodeFor(problem) === 2
            ? invalidParams
            : internalError
      throw new acp.RequestError(kind().code, [problem.message, problem.hint].filter(Boolean).join('\n'), problem)
    }
  }
}
