import type * as z from 'zod'
import { OneworksError } from './errors.js'
import type { OPERATIONS } from './operations.js'
import { type OperationName, ROUTES, type Route } from './routes.js'
import type { Problem } from './values.js'

export type Input<N extends OperationName> = z.infer<(typeof OPERATIONS)[N]['input']>
export type Output<N extends OperationName> = z.infer<(typeof OPERATIONS)[N]['output']>
export type Reply<N extends OperationName> = (typeof ROUTES)[N] extends { stream: true }
  ? AsyncIterable<Output<N>>
  : Promise<Output<N>>

/** Every operation as a function. Failures are `OneworksError`s. Aborting `signal` ends a stream without an error. */
export type Api = { [N in OperationName]: (input: Input<N>, signal?: AbortSignal) => Reply<N> }
/** What a host does by itself; the rest belongs to the server around it. */
export type HostApi = Omit<Api, 'serverStatus' | 'stopServer' | 'openWeb'>

export type Env = Record<string, string | undefined>
export type HttpRequest = { method: Route['method']; path: string; body?: string }
export type HttpResponse = { status: number; text: AsyncIterable<string> }
export type Send = (request: HttpRequest, signal?: AbortSignal) => Promise<HttpResponse>

/** The HTTP client of the CLI, the library and the page, which differ only in `send`. */
export function createApi(send: Send, env?: Env): Api {
  const entries = Object.entries<Route>(ROUTES).map(([name, route]) => {
    const run = (input: object, signal?: AbortSignal): unknown => {
      const request = toRequest(route, route.env ? { ...input, env } : input)
      return route.stream
        ? readStream(send, request, signal)
        : send(request, signal).then((response) => readJson(response, signal))
    }
    return [name, run]
  })
  return Object.fromEntries(entries)
}

function toRequest({ method, path: pattern }: Route, input: object): HttpRequest {
  const fields = new Map(Object.entries(input).filter(([, value]) => value !== undefined))
  const path = `/api${pattern}`.replace(/:(\w+)/g, (_, field: string) => {
    const value = encodeURIComponent(fields.get(field))
    fields.delete(field)
    return value
  })
  if (method === 'POST' || method === 'PATCH') return { method, path, body: JSON.stringify(Object.fromEntries(fields)) }
  return { method, path: fields.size ? `${path}?${new URLSearchParams([...fields])}` : path }
}

async function readJson({ status, text }: HttpResponse, signal?: AbortSignal): Promise<unknown> {
  let body = ''
  try {
    for await (const piece of text) body += piece
  } catch {
    throw signal?.aborted ? signal.reason : serverLost()
  }
  const value: unknown = JSON.parse(body)
  if (status >= 400) throw OneworksError.from((value as { error: Problem }).error)
  return value
}

async function* readStream(send: Send, request: HttpRequest, signal?: AbortSignal): AsyncGenerator<unknown> {
  try {
    const response = await send(request, signal)
    if (response.status >= 400) await readJson(response)
    const { createParser } = await import('eventsource-parser')
    const messages: { event?: string; data: string }[] = []
    const parser = createParser({ onEvent: (message) => messages.push(message) })
    for await (const piece of response.text) {
      parser.feed(piece)
      for (const { event, data } of messages.splice(0)) {
        if (event === 'end') return
        if (event === 'problem') throw OneworksError.from(JSON.parse(data))
        yield JSON.parse(data)
      }
    }
    throw serverLost()
  } catch (error) {
    if (!signal?.aborted) throw error instanceof OneworksError ? error : serverLost()
  }
}

export function serverLost(): OneworksError {
  return new OneworksError(
    'server_lost',
    'The connection to the oneworks server was lost.',
    'Everything shown so far is saved. Resume the session to carry on.',
  )
}
