import { execFileSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import { readFileSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { createServer as createTlsServer } from 'node:https'
import { delimiter, join } from 'node:path'
import { text as readText } from 'node:stream/consumers'
import { onTestFinished } from 'vitest'
import { listen } from '../../src/platform/loopback.js'
import { chat } from '../providers/mocks/chat.js'
import { responses } from '../providers/mocks/responses.js'
import { scratchFolder } from '../support/scratch-folder.js'

const HOSTS = ['api.workos.com', 'api.cline.bot', 'auth.openai.com', 'chatgpt.com']

const claims = { 'https://api.openai.com/auth': { chatgpt_account_id: 'made-up-account' }, exp: 4_000_000_000 }
export const TOKEN = `made-up.${Buffer.from(JSON.stringify(claims)).toString('base64url')}.token`
export const DEVICE_CODE = 'WXYZ-1234'

/**
 * Cline's and OpenAI's sign-in and model services, on loopback. Cline has no setting for most of these hosts, so this is
 * a proxy that answers for them itself, with a certificate that only `env` trusts. It connects to nothing.
 */
export async function startIdentityServer() {
  const folder = scratchFolder()
  const [key, cert] = ['key.pem', 'cert.pem'].map((name) => join(folder, name))
  const names = ['-subj', '/CN=test', '-addext', `subjectAltName=${HOSTS.map((host) => `DNS:${host}`)}`]
  execFileSync('openssl', ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-keyout', key, '-out', cert, ...names], {
    stdio: 'ignore',
  })
  // Cline opens a browser by itself.
  for (const name of ['xdg-open', 'open']) writeFileSync(join(folder, name), '#!/bin/sh\n', { mode: 0o755 })

  const identity = {
    /** Whether the person has confirmed the device code. */
    confirmed: false,
    /** The PKCE challenge of the link that the person opened. */
    challenge: '',
    /** What the model was asked. */
    heard: [],
  }
  const routes = {
    'api.workos.com/user_management/authorize/device': () => [
      200,
      {
        device_code: 'made-up-device',
        user_code: DEVICE_CODE,
        verification_uri: 'https://login.invalid/device',
        interval: 1,
      },
    ],
    'api.workos.com/user_management/authenticate': (form) =>
      identity.confirmed && form.get('device_code') === 'made-up-device'
        ? [200, { access_token: 'made-up-workos', refresh_token: 'made-up-refresh' }]
        : [400, { error: 'authorization_pending' }],
    'api.cline.bot/api/v1/auth/register': () => {
      const userInfo = { clineUserId: 'made-up-account', email: 'test@example.invalid' }
      const expiresAt = new Date(Date.now() + 86_400_000)
      return [
        200,
        { success: true, data: { accessToken: TOKEN, refreshToken: 'made-up-refresh', expiresAt, userInfo } },
      ]
    },
    'auth.openai.com/oauth/token': (form) =>
      createHash('sha256').update(form.get('code_verifier')).digest('base64url') === identity.challenge
        ? [200, { access_token: TOKEN, refresh_token: 'made-up-refresh', expires_in: 86_400 }]
        : [400, { error: 'invalid_grant' }],
  }
  const models = {
    'api.cline.bot/api/v1/chat/completions': chat('cline'),
    'chatgpt.com/backend-api/codex/responses': responses(),
  }

  const services = createTlsServer({ key: readFileSync(key), cert: readFileSync(cert) }, async (request, response) => {
    const [address, text] = [request.headers.host + request.url, await readText(request)]
    const wire = request.headers.authorization?.endsWith(TOKEN) && models[address]
    if (!wire) {
      const [status, body] = routes[address]?.(new URLSearchParams(text)) ?? [404, {}]
      return response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body))
    }
    const body = JSON.parse(text)
    identity.heard.push(body)
    const { frames, ending } = wire.stream({ text: ['Signed in.'], calls: [], inputTokens: 1000 }, body)
    response.writeHead(200, { 'content-type': wire.contentType }).end([...frames, ...ending].join(''))
  })
  const tunnels = new Set()
  const proxy = createServer((_, response) => response.writeHead(403).end()).on('connect', ({ url }, socket) => {
    tunnels.add(socket.on('error', () => socket.destroy()))
    if (!HOSTS.includes(url.replace(':443', ''))) return socket.end('HTTP/1.1 403 Forbidden\r\n\r\n')
    socket.write('HTTP/1.1 200 OK\r\n\r\n')
    services.emit('connection', socket)
  })
  const { url, close } = await listen(proxy)
  onTestFinished(() => {
    for (const socket of tunnels) socket.destroy()
    return close()
  })
  const env = {
    HTTPS_PROXY: url,
    NODE_EXTRA_CA_CERTS: cert,
    BROWSER: 'true',
    PATH: folder + delimiter + process.env.PATH,
  }
  return Object.assign(identity, { env })
}
