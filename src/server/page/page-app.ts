import { serveStatic } from '@hono/node-server/serve-static'
import { type Context, Hono } from 'hono'
import { bodyLimit } from 'hono/body-limit'
import { secureHeaders } from 'hono/secure-headers'
import { builtFile } from '../../platform/installation.js'
import type { Problem } from '../../protocol/values.js'
import type { Grants } from './grants.js'

export type ApiHandler = (request: Request) => Response | Promise<Response>

const NONE = ["'none'"]
const SELF = ["'self'"]
const contentSecurityPolicy = {
  defaultSrc: NONE,
  scriptSrc: SELF,
  styleSrc: SELF,
  fontSrc: SELF,
  connectSrc: SELF,
  imgSrc: [...SELF, 'data:'],
  baseUri: NONE,
  formAction: NONE,
  frameAncestors: NONE,
}

const hint = 'Run `oneworks web` for a new address.'
const REFUSALS = {
  401: { code: 'unauthorized', message: 'The code or token is missing, used or too old.', hint },
  403: { code: 'forbidden', message: 'Only the page on this address may call this server.', hint },
  413: { code: 'limit_exceeded', message: 'The body is over 1 KiB.', hint: 'Send only {"code": "..."}.' },
} satisfies Record<number, Problem>

function refuse(context: Context, status: keyof typeof REFUSALS): Response {
  return context.json({ error: REFUSALS[status] }, status, status === 401 ? { 'www-authenticate': 'Bearer' } : {})
}

/** The built page, and the gate in front of the API. */
export function createPageApp(grants: Grants, handleApi: ApiHandler): Hono {
  const origins = ['127.0.0.1', 'localhost'].map((name) => new URL(`http://${name}:${grants.port}`).origin)
  const root = builtFile('web')
  const app = new Hono()

  app.use(secureHeaders({ contentSecurityPolicy, strictTransportSecurity: false, xFrameOptions: 'DENY' }))
  app.use(async (context, next) => {
    const own = `http://${context.req.header('host')}`
    if (!origins.includes(own) || (context.req.header('origin') ?? own) !== own) return refuse(context, 403)
    await next()
    const hashedName = context.res.ok && context.req.path.startsWith('/assets/')
    context.res.headers.set('cache-control', hashedName ? 'max-age=31536000, immutable' : 'no-store')
  })

  app.post('/auth/token', bodyLimit({ maxSize: 1024, onError: (context) => refuse(context, 413) }), async (context) => {
    const body: { code?: unknown } | null = await context.req.json().catch(() => null)
    const granted = typeof body?.code === 'string' && grants.exchange(body.code)
    return granted ? context.json(granted) : refuse(context, 401)
  })
  app.get('/auth/proof/:nonce', (context) => context.json(grants.proofs(context.req.param('nonce'))))
  app.all('/api/*', (context) => {
    const token = /^Bearer (\S+)$/i.exec(context.req.header('authorization') ?? '')?.[1]
    return token && grants.accepts(token) ? handleApi(context.req.raw) : refuse(context, 401)
  })

  app.get('/assets/*', serveStatic({ root }), (context) => context.notFound())
  app.get('*', serveStatic({ root, path: 'index.html' }))
  return app
}
