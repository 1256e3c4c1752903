import { createHash, randomUUID } from 'node:crypto'
import { createServer } from 'node:http'
import { text } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'
import { SSEServerTransport } from '@modelcontextprotocol/sdk/server/sse.js'
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js'
import { onTestFinished } from 'vitest'
import { listen } from '../../src/platform/loopback.js'
import { sampleServer } from './sample-server.mjs'

export const SAMPLE = {
  command: process.execPath,
  args: [fileURLToPath(new URL('sample-server.mjs', import.meta.url))],
}

async function serve(handler) {
  const server = createServer(handler)
  const { url, close } = await listen(server)
  onTestFinished(close)
  return { url, close, cut: () => server.closeAllConnections() }
}

/** The sample server at `/mcp` and, over the older transport, at `/sse`. With `guard`, it wants that one's tokens. */
export async function remoteServer(guard?: Awaited<ReturnType<typeof authorizationServer>>) {
  const sessions = new Map()
  const served = await serve(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, served.url)
    if (guard && pathname === '/metadata')
      return response.end(JSON.stringify({ resource: served.url, authorization_servers: [guard.url] }))
    const challenge = `Bearer resource_metadata="${served.url}/metadata", scope="read"`
    if (guard && !guard.valid.has(request.headers.authorization?.slice('Bearer '.length)))
      return response.writeHead(401, { 'www-authenticate': challenge }).end()
    if (guard?.lacking)
      return response
        .writeHead(403, { 'www-authenticate': `Bearer error="insufficient_scope", scope="${guard.lacking}"` })
        .end()
    if (pathname === '/sse') {
      const transport = new SSEServerTransport('/messages', response)
      sessions.set(transport.sessionId, transport)
      return sampleServer().connect(transport)
    }
    const id = request.headers['mcp-session-id'] ?? searchParams.get('sessionId')
    if (id && !sessions.has(id)) return response.writeHead(404).end()
    if (pathname === '/messages') return sessions.get(id).handlePostMessage(request, response)
    if (id) return sessions.get(id).handleRequest(request, response)
    const transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (made) => void sessions.set(made, transport),
      onsessionclosed: (ended) => void sessions.delete(ended),
    })
    await sampleServer().connect(transport)
    await transport.handleRequest(request, response)
  })
  return { ...served, sessions }
}

/** An OAuth server that agrees at once, checks PKCE, and takes each refresh token once. */
export async function authorizationServer() {
  const [codes, refreshTokens] = [new Map(), new Set()]
  const state = { valid: new Set(), issued: [], requests: [], lacking: '', down: false, refusing: false, refreshTokens }
  const { url } = await serve(async (request, response) => {
    const { pathname, searchParams: query } = new URL(request.url, url)
    const body = await text(request)
    const form = new URLSearchParams(body)
    state.requests.push({ pathname, query, form, headers: request.headers })
    const reply = (status, value) =>
      response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(value))
    if (state.down) return reply(503, { error: 'temporarily_unavailable' })
    if (pathname === '/register') return reply(201, { ...JSON.parse(body), client_id: randomUUID() })
    if (pathname === '/authorize') {
      const code = randomUUID()
      codes.set(code, query)
      const answer = new URLSearchParams({
        state: query.get('state'),
        ...(state.refusing ? { error: 'access_denied' } : { code }),
      })
      return response.writeHead(302, { location: `${query.get('redirect_uri')}?${answer}` }).end()
    }
    if (pathname !== '/token') {
      const endpoints = {
        authorization_endpoint: `${url}/authorize`,
        token_endpoint: `${url}/token`,
        registration_endpoint: `${url}/register`,
      }
      return reply(200, {
        issuer: url,
        ...endpoints,
        response_types_supported: ['code'],
        code_challenge_methods_supported: ['S256'],
      })
    }
    const asked = codes.get(form.get('code'))
    const proof = createHash('sha256')
      .update(form.get('code_verifier') ?? '')
      .digest('base64url')
    if (asked ? asked.get('code_challenge') !== proof : !refreshTokens.delete(form.get('refresh_token')))
      return reply(400, { error: 'invalid_grant' })
    const [access, refresh] = [`access-${randomUUID()}`, `refresh-${randomUUID()}`]
    state.valid.add(access)
    refreshTokens.add(refresh)
    state.issued.push(access, refresh)
    reply(200, {
      access_token: access,
      refresh_token: refresh,
      token_type: 'Bearer',
      scope: asked?.get('scope') ?? 'read',
    })
  })
  return Object.assign(state, { url })
}
