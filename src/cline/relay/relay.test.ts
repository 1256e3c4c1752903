import { execFileSync } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, readFileSync, rmSync } from 'node:fs'
import { createServer, request } from 'node:http'
import { createServer as createTlsServer } from 'node:https'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { describe, expect, it, onTestFinished } from 'vitest'
import { listen } from '../../platform/loopback.js'
import { startRefusingProxy } from '../../scripted-model/refusing-proxy.js'
import { Relay } from './relay.js'

const KEY = 'made-up-relay-key'

async function provider(handler, server = createServer()) {
  const seen = []
  server.on('request', (incoming, response) => {
    seen.push(incoming)
    handler(response)
  })
  const listening = await listen(server)
  onTestFinished(listening.close)
  return { url: listening.url, seen }
}

async function relayTo(baseUrl, env = {}) {
  const relay = new Relay(baseUrl, KEY, env)
  const failures = []
  relay.traffic = { admit: () => undefined, onActivity() {}, onFailure: (problem) => failures.push(problem.code) }
  const { port } = new URL(await relay.listen())
  onTestFinished(() => relay.close())
  const post = async (path = '/v1/chat', key = relay.standIn) => {
    const outgoing = request({
      host: '127.0.0.1',
      port,
      path,
      method: 'POST',
      headers: { authorization: `Bearer ${key}` },
    })
    return (await once(outgoing.end('{}'), 'response'))[0]
  }
  return { relay, post, failures }
}

describe('the relay', () => {
  it('takes only its own stand-in, only during a turn, and only for the configured base', async () => {
    const { url, seen } = await provider((response) => response.end())
    const { relay, post } = await relayTo(`${url}/team/v1?api-version=1`)
    const stranger = new Relay(url, KEY, {})
    for (const key of [KEY, '', stranger.standIn]) expect((await post('/team/v1/chat', key)).statusCode).toBe(401)
    for (const path of ['/other/v1', '/team/v1/../../other', `${url}/team/v1/chat`, '//team/v1'])
      expect((await post(path)).statusCode).toBe(403)
    expect((await post('/team/v1/chat')).statusCode).toBe(200)
    relay.traffic = undefined
    expect((await post('/team/v1/chat')).statusCode).toBe(400)
    expect(seen.map((incoming) => [incoming.url, incoming.headers.authorization])).toEqual([
      ['/team/v1/chat?api-version=1', `Bearer ${KEY}`],
    ])
  })

  it('streams each chunk as it comes, and passes a cancel on', async () => {
    const upstreams = []
    const { url } = await provider((response) => {
      upstreams.push(response)
      response.write('first\n')
    })
    const answer = await (await relayTo(`${url}/v1`)).post()
    expect(String(await once(answer, 'data'))).toBe('first\n')
    answer.destroy()
    await once(upstreams[0], 'close')
    expect(upstreams[0].writableFinished).toBe(false)
  })

  it('removes the key from an answer, also across chunks', async () => {
    const { url } = await provider((response) => {
      response.writeHead(401, { 'x-echo': KEY }).write(`名 ${KEY.slice(0, 5)}`)
      setTimeout(() => response.end(`${KEY.slice(5)} made`), 20)
    })
    const answer = await (await relayTo(`${url}/v1`)).post()
    expect([answer.headers['x-echo'], Buffer.concat(await answer.toArray()).toString()]).toEqual([
      '[redacted]',
      '名 [redacted] made',
    ])
  })

  it('follows no redirect, and lets Cline follow none', async () => {
    const elsewhere = await provider((response) => response.end())
    const { url } = await provider((response) => response.writeHead(307, { location: elsewhere.url }).end())
    const { post, failures } = await relayTo(`${url}/v1`)
    const answer = await post()
    expect([answer.statusCode, answer.headers.location, failures, elsewhere.seen]).toEqual([
      400,
      undefined,
      ['provider_redirect'],
      [],
    ])
  })

  it('goes through HTTPS_PROXY, but not to loopback', async () => {
    const proxy = await startRefusingProxy()
    onTestFinished(proxy.close)
    const env = { HTTPS_PROXY: proxy.url, HTTP_PROXY: proxy.url }
    const outside = await relayTo('https://provider.invalid/v1', env)
    await outside.post()
    const local = await provider((response) => response.end())
    expect((await (await relayTo(`${local.url}/v1`, env)).post()).statusCode).toBe(200)
    expect([proxy.attempts, outside.failures]).toEqual([['provider.invalid:443'], ['provider_unreachable']])
  })

  it.runIf(process.platform === 'linux')('honours NO_PROXY', async () => {
    const proxy = await startRefusingProxy()
    onTestFinished(proxy.close)
    const server = createServer((_, response) => response.end()).listen(0, '127.0.0.2')
    await once(server, 'listening')
    onTestFinished(() => server.close().closeAllConnections())
    const url = `http://127.0.0.2:${server.address().port}/v1`
    expect((await (await relayTo(url, { HTTP_PROXY: proxy.url, NO_PROXY: '127.0.0.2' })).post()).statusCode).toBe(200)
    expect(proxy.attempts).toEqual([])
    await (await relayTo(url, { HTTP_PROXY: proxy.url })).post()
    expect(proxy.attempts).toHaveLength(1)
  })

  it('trusts an extra CA, and no unknown one', async () => {
    const folder = mkdtempSync(join(tmpdir(), 'ow-ca-'))
    onTestFinished(() => rmSync(folder, { recursive: true }))
    const [key, cert] = ['key.pem', 'cert.pem'].map((name) => join(folder, name))
    const subject = ['-subj', '/CN=test', '-addext', 'subjectAltName=IP:127.0.0.1']
    execFileSync(
      'openssl',
      ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-keyout', key, '-out', cert, ...subject],
      { stdio: 'ignore' },
    )
    const { url, seen } = await provider(
      (response) => response.end(),
      createTlsServer({ key: readFileSync(key), cert: readFileSync(cert) }),
    )
    const secure = `${url.replace('http', 'https')}/v1`
    expect((await (await relayTo(secure)).post()).statusCode).toBe(400)
    expect((await (await relayTo(secure, { NODE_EXTRA_CA_CERTS: cert })).post()).statusCode).toBe(200)
    expect(seen).toHaveLength(1)
  })
})
