import { fork } from 'node:child_process'
import type { Plugin } from '../config/settings.js'
import { withDeadline } from '../platform/abort.js'
import { builtFile } from '../platform/installation.js'
import { OneworksError, toProblem } from '../protocol/errors.js'
import { HOOK_EVENTS, type HookEventName, type HookReply, type HookRequest } from './messages.js'

export type { HookEventName } from './messages.js'

export type Hooks = {
  handles(event: HookEventName): boolean
  /** Never rejects. A plugin's fault blocks an event that can be blocked, and is a warning for any other. */
  run(event: HookEventName, input: object): Promise<{ blocked?: string; warning?: string }>
  close(): Promise<void>
}

export type HookOptions = {
  plugins: Plugin[]
  cwd: string
  sessionId: string
  env: Record<string, string>
  /** For all the plugins of one event together. */
  limitMs?: number
}

const LIMIT_MS = 10_000

export async function startHooks(options: HookOptions): Promise<Hooks> {
  const { plugins, cwd, sessionId, limitMs = LIMIT_MS } = options
  if (plugins.length === 0) return { handles: () => false, run: async () => ({}), close: async () => {} }

  let worker = startWorker(options)
  const { handled = [], fault } = await worker.loaded
  if (fault) {
    await worker.stop()
    throw new OneworksError(
      'config_invalid',
      `A hook plugin did not load: ${fault}`,
      'Fix it, or take it out of `plugins` in the config.',
    )
  }

  let closed = false
  const ask = async (request: HookRequest): Promise<HookReply> => {
    if (closed) return { fault: 'the session has ended' }
    if (!worker.alive()) worker = startWorker(options)
    const loaded = await worker.loaded
    if (loaded.fault) await worker.stop()
    return loaded.fault ? loaded : worker.ask(request, limitMs)
  }

  // One event at a time, so that plugins see them in order and a hung one takes no other with it.
  let latest: Promise<unknown> = Promise.resolve()
  return {
    handles: (event) => handled.includes(event),
    async run(event, input) {
      if (!handled.includes(event)) return {}
      const turn = latest.then(() => ask({ event, input: { ...input, sessionId, cwd, hookEventName: event } }))
      latest = turn
      const { blocked, fault } = await turn
      if (!fault) return blocked ? { blocked } : {}
      return { [HOOK_EVENTS[event] ? 'blocked' : 'warning']: `A ${event} hook failed: ${fault}` }
    },
    close() {
      closed = true
      return worker.stop()
    },
  }
}

function startWorker({ plugins, cwd, env }: HookOptions) {
  const child = fork(builtFile('hook-worker.cjs'), {
    cwd,
    env,
    execArgv: [],
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
  })
  const ended = new Promise<HookReply>((resolve) => {
    child.on('error', (error) => resolve({ fault: error.message }))
    child.on('exit', (code, signal) =>
      resolve({ fault: `the plugins' process ended (${signal ?? `exit code ${code}`})` }),
    )
  })
  let deliver = (_: HookReply): void => {}
  child.on('message', (reply: HookReply) => deliver(reply))
  ended.then((reply) => deliver(reply))

  const stop = async (): Promise<void> => {
    child.kill('SIGKILL')
    await ended
  }
  const ask = async (request: HookRequest, limitMs: number): Promise<HookReply> => {
    const reply = new Promise<HookReply>((resolve) => {
      deliver = resolve
      child.send(request, (error) => error && ended.then(resolve))
    })
    try {
      return await withDeadline(reply, limitMs, () => new Error(`no answer in ${limitMs / 1000} s`))
    } catch (error) {
      await stop()
      return { fault: toProblem(error).message }
    }
  }
  return { loaded: ask({ load: plugins }, LIMIT_MS), ask, stop, alive: () => child.connected && !child.killed }
}
