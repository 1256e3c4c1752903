import { Readable } from 'node:stream'
import { type Context, Hono } from 'hono'
import type { ContentfulStatusCode } from 'hono/utils/http-status'
import * as z from 'zod'
import { encodeJson, parseJson } from '../platform/json.js'
import type { Api, Env } from '../protocol/api.js'
import { exitCodeFor, OneworksError } from '../protocol/errors.js'
import { LIMITS, requestTooLarge } from '../protocol/limits.js'
import { OPERATIONS } from '../protocol/operations.js'
import { type OperationName, ROUTES, type Route } from '../protocol/routes.js'
import type { Problem } from '../protocol/values.js'
import { eventStream } from './event-stream.js'

export type Backend = {
  /** `env` is what the request brought, if anything; `cwd` is the folder that it is about. */
  api(env: Env | undefined, about: { cwd?: string; session?: string }): Api | Promise<Api>
  report(error: unknown): Problem
}

const CallerEnv = z.record(z.string(), z.string()).optional()

/** The HTTP API: one route for each operation, validated by that operation's schema. */
export function createApp(backend: Backend): Hono {
  const app = new Hono().basePath('/api')
  for (const [name, route] of Object.entries<Route>(ROUTES) as [OperationName, Route][]) {
    app.on(route.method, route.path, async (c) => {
      const { env, ...fields } = await readFields(c, name, route)
      const input = validate(OPERATIONS[name].input, { ...fields, ...c.req.param() })
      const api = await backend.api(validate(CallerEnv, env), input as object)
      const call = api[name] as (input: unknown, signal?: AbortSignal) => unknown
      if (!route.stream) return asJson(await call(input))
      return eventStream((signal) => call(input, signal) as AsyncIterable<object>, c.req.raw.signal, backend.report)
    })
  }
  app.get('/openapi.json', async (c) => c.json((await import('./openapi.js')).openApiDocument()))
  app.notFound((c) =>
    c.json({ error: { code: 'not_found', message: 'There is no such route.', hint: 'See /api/openapi.json.' } }, 404),
  )
  app.onError((cause, c) => {
    const error = backend.report(cause)
    return c.json({ error }, statusFor(error))
  })
  return app
}

async function asJson(value: unknown): Promise<Response> {
  const pieces = await encodeJson(value)
  const body =
    pieces.length === 1
      ? (pieces[0] as Uint8Array<ArrayBuffer>)
      : (Readable.toWeb(Readable.from(pieces)) as ReadableStream)
  return new Response(body, { headers: { 'content-type': 'application/json' } })
}

async function readFields(c: Context, name: OperationName, { method }: Route): Promise<Record<string, unknown>> {
  if (method === 'POST' || method === 'PATCH')
    return validate(z.record(z.string(), z.unknown()), await readBody(c.req.raw))
  const shape: Record<string, z.ZodType> = OPERATIONS[name].input.shape
  const lastEventId = c.req.header('last-event-id')
  const query = { ...c.req.query(), ...(lastEventId && 'after' in shape ? { after: lastEventId } : {}) }
  const typed = Object.entries(query).map(([key, text]) => {
    const isText = !Object.hasOwn(shape, key) || shape[key]?.safeParse('text').success
    return [key, isText ? text : text === 'true' || (text !== 'false' && Number(text))]
  })
  return Object.fromEntries(typed)
}

async function readBody(request: Request): Promise<unknown> {
  const length = request.headers.get('content-length')
  if (Number(length) > LIMITS.requestBytes) throw requestTooLarge()
  const chunks: Buffer[] = []
  let size = 0
  // A declared length is enforced by the HTTP parser, and reading such a body whole is much faster.
  for await (const chunk of length ? [Buffer.from(await request.arrayBuffer())] : (request.body ?? [])) {
    size += chunk.length
    if (size > LIMITS.requestBytes) throw requestTooLarge()
    chunks.push(Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length))
  }
  try {
    return size ? await parseJson(chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks)) : {}
  } catch {
    // The parser's own message quotes the body, which may hold secrets.
    throw new OneworksError('usage', 'The request body is not JSON.')
  }
}

function validate<T extends z.ZodType>(schema: T, value: unknown): z.infer<T> {
  const result = schema.safeParse(value)
  if (result.success) return result.data
  const faults = result.error.issues
    .slice(0, 5)
    .map(({ path, message }) => [path.join('.'), message].filter(Boolean).join(': '))
  throw new OneworksError('usage', faults.join('; '), 'See /api/openapi.json.')
}

function statusFor(problem: Problem): ContentfulStatusCode {
  const known: Record<string, ContentfulStatusCode> = {
    session_not_found: 404,
    limit_exceeded: 413,
    name_taken: 409,
    request_closed: 409,
    forbidden: 403,
    server_stopping: 503,
    disk_error: 507,
    internal: 500,
  }
  return known[problem.code] ?? (exitCodeFor(problem) === 2 ? 400 : 409)
}
