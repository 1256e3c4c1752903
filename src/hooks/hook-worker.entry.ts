import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { compileFunction, constants } from 'node:vm'
import { Worker } from 'node:worker_threads'
import { distance } from 'fastest-levenshtein'
import type { Plugin } from '../config/settings.js'
import { HOOK_EVENTS, type HookEventName, type HookReply, type HookRequest } from './messages.js'
import { pluginFile } from './plugin-files.js'

type Result = { continue?: unknown; stopReason?: unknown } | null | undefined
type Handler = (ctx: object, input: object, next: () => Promise<Result>) => Result | Promise<Result>
type Loaded = Plugin & { handlers: Partial<Record<HookEventName, Handler>> }

const EVENTS = Object.keys(HOOK_EVENTS) as HookEventName[]
const plugins: Loaded[] = []

async function load(plugin: Plugin): Promise<Loaded> {
  const file = pluginFile(plugin)
  // A package is looked up from the folder of the config file, as an import written there would be.
  const importFrom = compileFunction('return import(specifier)', ['specifier'], {
    filename: join(plugin.folder, 'config'),
    importModuleDynamically: constants.USE_MAIN_CONTEXT_DEFAULT_LOADER,
  })
  const { default: exported } = await importFrom(
    file ? pathToFileURL(file).href : `${plugin.id.replace(/\/hooks$/, '')}/hooks`,
  )
  const handlers = (typeof exported === 'function' ? await exported(plugin.options) : exported) ?? {}

  for (const [key, handler] of Object.entries(handlers)) {
    const meant = EVENTS.find((event) => distance(event.toLowerCase(), key.toLowerCase()) <= (event === 'Stop' ? 0 : 2))
    if (meant && meant !== key) throw new Error(`${key} is no event; did you mean ${meant}?`)
    if (meant && typeof handler !== 'function') throw new Error(`its ${key} is not a function`)
  }
  if (!EVENTS.some((event) => handlers[event])) throw new Error(`its default export has none of ${EVENTS.join(', ')}`)
  return { ...plugin, handlers }
}

/** A plugin that does not block cannot keep a later one from running, nor undo its block. */
async function dispatch(event: HookEventName, input: object): Promise<HookReply> {
  const reply: HookReply = {}
  const runFrom = async ([plugin, ...later]: Loaded[]): Promise<Result> => {
    if (!plugin) return { continue: true }
    let rest: Promise<Result> | undefined
    const next = (): Promise<Result> => (rest ??= runFrom(later))
    try {
      const result = await plugin.handlers[event]?.({ options: plugin.options, logger: console }, input, next)
      if (result?.continue === false && HOOK_EVENTS[event]) {
        reply.blocked ??= String(result.stopReason || `The hook plugin ${plugin.id} blocked it.`)
        return result
      }
    } catch (error) {
      reply.fault ??= `${plugin.id} threw: ${messageOf(error)}`
      if (HOOK_EVENTS[event]) return { continue: false, stopReason: reply.fault }
    }
    return next()
  }
  await runFrom(plugins)
  return reply
}

async function answer(request: HookRequest): Promise<HookReply> {
  if ('event' in request) return dispatch(request.event, request.input)
  for (const plugin of request.load) {
    try {
      plugins.push(await load(plugin))
    } catch (error) {
      return { fault: `${plugin.id}: ${messageOf(error)}` }
    }
  }
  return { handled: EVENTS.filter((event) => plugins.some(({ handlers }) => handlers[event])) }
}

function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error)
}

// A plugin may take `process.send` for its own, or never yield, so neither the channel nor the watch is left to it.
const send = process.send?.bind(process)
process.send = undefined
process.on('message', async (request: HookRequest) => send?.(await answer(request)))
process.on('disconnect', () => process.exit())
const watch = `setInterval(() => process.ppid === ${process.ppid} || process.kill(process.pid, 'SIGKILL'), 500)`
new Worker(watch, { eval: true }).unref()
