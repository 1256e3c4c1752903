import { resolve } from 'node:path'
import { connectApi } from '../client/connection.js'
import type { Env } from '../protocol/api.js'
import { OneworksError } from '../protocol/errors.js'
import { Oneworks } from './client.js'
import { refuseUnknown } from './validation.js'

export type { Env, HostApi, Input, Output } from '../protocol/api.js'
export type { ChangedFile, Diff, Restored } from '../protocol/changes.js'
export { OneworksError } from '../protocol/errors.js'
export type { Answer, EventOf, FileDiff, Request, StoredEvent, ToolCall } from '../protocol/events.js'
export type { HistoryEntry, HistoryList, ImportResult, SearchHit } from '../protocol/history.js'
export type { Effort, EffortChoice, PermissionMode } from '../protocol/modes.js'
export { type Item, type ToolItem, Transcript } from '../protocol/transcript.js'
export type {
  ConfigImport,
  Job,
  McpServerInfo,
  Model,
  Problem,
  Session as SessionInfo,
  TurnResult,
  Usage,
} from '../protocol/values.js'
export type { HistoryOptions, Oneworks, OpenOptions, Scope } from './client.js'
export type { HookInput, HookPlugin, HookResult } from './hooks.js'
export type { Session, SessionChange } from './session.js'
export type { PromptOptions, RequestHandler, Turn, TurnOptions } from './turn.js'

export type ClientOptions = {
  /** The folder that new sessions work in, and whose project `list` and `resume` mean. Omitted: the process's. */
  cwd?: string
  /** In place of `$ONEWORKS_HOME`: the folder of the global config and the sessions. */
  home?: string
  /** Where keys and `PATH` come from. Omitted: the process's. */
  env?: Env
}

/** Uses the server that the CLI and the page use, so that all see the same live sessions. The first call starts it. */
export function connect(options: ClientOptions = {}): Oneworks {
  return new Oneworks(connectApi(environment(options)), options.cwd ?? '.', async () => {})
}

/** Runs sessions in this process, until `close`. Throws `home_in_use` while a server or another host owns `home`. */
export async function createHost(options: ClientOptions & { home: string }): Promise<Oneworks> {
  const env = environment(options)
  if (!options.home)
    throw new OneworksError('usage', 'createHost needs a home: the folder that its sessions are kept in.')
  const { openHost } = await import('../host/host.js')
  const host = await openHost({ home: resolve(options.home) })
  return new Oneworks(host.api(env), options.cwd ?? '.', () => host.close())
}

function environment(options: ClientOptions): Env {
  refuseUnknown(options, ['cwd', 'home', 'env'])
  const { home, env = process.env } = options
  return home ? { ...env, ONEWORKS_HOME: resolve(home) } : env
}
