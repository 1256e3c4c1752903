import type { OPERATIONS } from './operations.js'

export type OperationName = keyof typeof OPERATIONS
export type Route = {
  method: 'GET' | 'POST' | 'PATCH' | 'DELETE'
  /** Under `/api`. `:name` takes that field of the input; the rest is the query (GET, DELETE) or the JSON body. */
  path: string
  /** Answers with server-sent events. */
  stream?: true
  /** Acts with the caller's environment, which a client on the socket sends as `env` in the body. */
  env?: true
}

/** Apart from the schemas, so that clients start without loading a validator. */
export const ROUTES = {
  listSessions: { method: 'GET', path: '/sessions' },
  watchSessions: { method: 'GET', path: '/changes', stream: true },
  openSession: { method: 'POST', path: '/sessions', env: true },
  getSession: { method: 'GET', path: '/sessions/:session' },
  updateSession: { method: 'PATCH', path: '/sessions/:session', env: true },
  removeSession: { method: 'DELETE', path: '/sessions/:session' },
  stopSession: { method: 'POST', path: '/sessions/:session/stop' },
  killSession: { method: 'POST', path: '/sessions/:session/kill' },
  readEvents: { method: 'GET', path: '/sessions/:session/log' },
  followEvents: { method: 'GET', path: '/sessions/:session/events', stream: true },
  sendPrompt: { method: 'POST', path: '/sessions/:session/prompts', env: true },
  runTurn: { method: 'POST', path: '/sessions/:session/turns', env: true, stream: true },
  cancelTurn: { method: 'POST', path: '/sessions/:session/cancel' },
  runQueue: { method: 'POST', path: '/sessions/:session/queue', env: true },
  answerRequest: { method: 'POST', path: '/sessions/:session/requests/:requestId' },
  retryTurn: { method: 'POST', path: '/sessions/:session/retry', env: true },
  approvePlan: { method: 'POST', path: '/sessions/:session/plan', env: true },
  compactSession: { method: 'POST', path: '/sessions/:session/compact', env: true },
  runCommand: { method: 'POST', path: '/sessions/:session/commands', env: true },
  listJobs: { method: 'GET', path: '/sessions/:session/jobs' },
  readJob: { method: 'GET', path: '/sessions/:session/jobs/:jobId' },
  killJob: { method: 'DELETE', path: '/sessions/:session/jobs/:jobId' },
  getDiff: { method: 'GET', path: '/sessions/:session/diff' },
  undo: { method: 'POST', path: '/sessions/:session/undo' },
  redo: { method: 'POST', path: '/sessions/:session/redo' },
  rewind: { method: 'POST', path: '/sessions/:session/rewind', env: true },
  applyWorktree: { method: 'POST', path: '/sessions/:session/apply' },
  getPermissions: { method: 'POST', path: '/sessions/:session/permissions', env: true },
  search: { method: 'GET', path: '/search' },
  listHistory: { method: 'POST', path: '/history/list', env: true },
  previewHistory: { method: 'POST', path: '/history/preview', env: true },
  importHistory: { method: 'POST', path: '/history/import', env: true, stream: true },
  getProject: { method: 'POST', path: '/project', env: true },
  trustProject: { method: 'POST', path: '/project/trust', env: true },
  listModels: { method: 'POST', path: '/project/models', env: true },
  listCommands: { method: 'POST', path: '/project/commands', env: true },
  findFiles: { method: 'GET', path: '/project/files' },
  findFolders: { method: 'POST', path: '/folders', env: true },
  listProviders: { method: 'POST', path: '/providers', env: true },
  chooseProvider: { method: 'POST', path: '/project/provider', env: true },
  importConfig: { method: 'POST', path: '/project/import', env: true },
  listMcpServers: { method: 'POST', path: '/project/mcp', env: true },
  signInToMcp: { method: 'POST', path: '/project/mcp/sign-in', env: true, stream: true },
  signOutOfMcp: { method: 'POST', path: '/project/mcp/sign-out', env: true },
  warmUp: { method: 'POST', path: '/project/warm', env: true },
  openDemo: { method: 'POST', path: '/demo', env: true },
  signOut: { method: 'POST', path: '/sign-out' },
  serverStatus: { method: 'GET', path: '/server' },
  stopServer: { method: 'POST', path: '/server/stop' },
  openWeb: { method: 'POST', path: '/server/web', env: true },
} as const satisfies Record<OperationName, Route>

/** When the client was built. A server steps aside for a newer one. */
export const BUILD_HEADER = 'x-oneworks-build'
