import { execFileSync } from 'node:child_process'
import { once } from 'node:events'
import { appendFileSync, readFileSync } from 'node:fs'
import { createServer, request } from 'node:http'
import { createServer as createTlsServer } from 'node:https'
import { connect, createServer as createSocketServer } from 'node:net'
import { join } from 'node:path'
import { describe, expect, it, onTestFinished } from 'vitest'
import { recordingTurn } from '../../../test/providers/recording-turn.js'
import { scratchFolder } from '../../../test/support/scratch-folder.js'
import { PROVIDERS } from '../../config/providers.js'
import { listen } from '../../platform/loopback.js'
import { startRefusingProxy } from '../../scripted-model/refusing-proxy.js'
import { Relay } from './relay.js'

const KEY = 'made-up-relay-key-1'
const CHAT = '/v1/chat/completions'
const HELLO = { role: 'user', content: 'Hello.' }

const chunk = (delta, finish_reason?) => `data: ${JSON.stringify({ choices: [{ delta, finish_reason }] })}\n\n`
const whole = (response) => response.end(chunk({ content: 'Hi.' }, 'stop'))

async function provider(handler, server = createServer()) {
  const seen = []
  server.on('request', async (incoming, response) => {
    const text = Buffer.concat(await incoming.toArray()).toString()
    seen.push({ url: incoming.url, headers: incoming.headers, body: text && JSON.parse(text) })
    handler(response, seen.at(-1), seen.length)
  })
  const listening = await listen(server)
  onTestFinished(listening.close)
  return { url: listening.url, seen }
}

async function relayTo(baseUrl, env = {}, settings = {}) {
  const relay = new Relay(baseUrl, KEY, env, PROVIDERS['openai-compatible'])
  const { turn, record } = recordingTurn(scratchFolder(), settings)
  relay.serving = turn
  relay.pace = { ...relay.pace, retryMs: [1, 1] }
  const { port } = new URL(await relay.listen())
  onTestFinished(() => relay.close())
  const post = async (path = CHAT, key = relay.standIn, messages = [HELLO]) => {
    const headers = { authorization: `Bearer ${key}` }
    const outgoing = request({ host: '127.0.0.1', port, path, method: 'POST', headers })
    return (await once(outgoing.end(JSON.stringify({ model: 'large-model', messages })), 'response'))[0]
  }
  const ask = async (...messages) =>
    Buffer.concat(await (await post(CHAT, relay.standIn, messages)).toArray()).toString()
  return { relay, turn, post, ask, ...record }
}

describe('the relay', () => {
  it('takes only its own stand-in, only during a turn, and only for the configured base', async () => {
    const { url, seen } = await provider(whole)
    const { relay, post } = await relayTo(`${url}/team/v1?api-version=1`)
    const stranger = new Relay(url, KEY, {}, PROVIDERS['openai-compatible'])
    for (const key of [KEY, '', stranger.standIn]) expect((await post('/team/v1/chat', key)).statusCode).toBe(401)
    for (const path of ['/other/v1', '/team/v1/../../other', `${url}/team/v1/chat`, '//team/v1'])
      expect((await post(path)).statusCode).toBe(403)
    expect((await post('/team/v1/chat')).statusCode).toBe(200)
    relay.serving = undefined
    expect((await post('/team/v1/chat')).statusCode).toBe(400)
    expect(seen.map((incoming) => [incoming.url, incoming.headers.authorization])).toEqual([
      ['/team/v1/chat?api-version=1', `Bearer ${KEY}`],
    ])
  })

  it('streams each chunk as it comes, and passes a cancel on', async () => {
    const upstreams = []
    const { url } = await provider((response) => {
      upstreams.push(response)
      response.write(chunk({ content: 'first' }))
    })
    const answer = await (await relayTo(`${url}/v1`)).post()
    expect(String(await once(answer, 'data'))).toBe(chunk({ content: 'first' }))
    answer.destroy()
    await once(upstreams[0], 'close')
    expect(upstreams[0].writableFinished).toBe(false)
  })

  it('removes the key from a reply, also across chunks, and from an error', async () => {
    const { url } = await provider((response, _, count) => {
      if (count > 1) return response.writeHead(401).end(`Not ${KEY}`)
      const [before, after] = chunk({ content: `名 ${KEY} made` }, 'stop').split('relay')
      response.write(before)
      setTimeout(() => response.end(`relay${after}`), 20)
    })
    const { ask, failures } = await relayTo(`${url}/v1`)
    expect(await ask(HELLO)).toBe(chunk({ content: '名 [redacted] made' }, 'stop'))
    expect(await ask(HELLO)).toContain('Not [redacted]')
    expect(failures).toMatchObject([{ code: 'provider_auth', message: expect.stringContaining('Not [redacted]') }])
  })

  it('follows no redirect, and lets Cline follow none', async () => {
    const elsewhere = await provider(whole)
    const { url } = await provider((response) => response.writeHead(307, { location: elsewhere.url }).end())
    const { post, failures } = await relayTo(`${url}/v1`)
    const answer = await post()
    expect([answer.statusCode, answer.headers.location, failures, elsewhere.seen]).toMatchObject([
      400,
      undefined,
      [{ code: 'provider_redirect' }],
      [],
    ])
  })

  it('goes through HTTPS_PROXY, but not to loopback', async () => {
    const proxy = await startRefusingProxy()
    onTestFinished(proxy.close)
    const env = { HTTPS_PROXY: proxy.url, HTTP_PROXY: proxy.url }
    const outside = await relayTo('https://provider.invalid/v1', env)
    await outside.post()
    const local = await provider(whole)
    expect((await (await relayTo(`${local.url}/v1`, env)).post()).statusCode).toBe(200)
    expect([proxy.attempts, outside.failures]).toMatchObject([
      ['provider.invalid:443'],
      [{ code: 'provider_unreachable' }],
    ])
  })

  it('takes a proxy with no scheme, and a SOCKS proxy, and names a variable that is neither', async () => {
    const proxy = await startRefusingProxy()
    onTestFinished(proxy.close)
    await (await relayTo('https://provider.invalid/v1', { https_proxy: new URL(proxy.url).host })).post()
    expect(proxy.attempts).toEqual(['provider.invalid:443'])

    const behind = await provider(whole)
    const names = []
    const socks = createSocketServer(async (client) => {
      await once(client, 'data')
      client.write(Buffer.of(5, 0))
      const [wanted] = await once(client, 'data')
      names.push(wanted.toString('utf8', 5, 5 + wanted[4]))
      client.write(Buffer.of(5, 0, 0, 1, 0, 0, 0, 0, 0, 0))
      const server = connect(Number(new URL(behind.url).port), '127.0.0.1')
      for (const socket of [client, server]) socket.on('error', () => socket.destroy())
      client.pipe(server).pipe(client)
    }).listen(0, '127.0.0.1')
    await once(socks, 'listening')
    onTestFinished(() => void socks.close())
    const env = { HTTP_PROXY: `socks5h://127.0.0.1:${socks.address().port}` }
    expect(await (await relayTo('http://provider.invalid/v1', env)).ask(HELLO)).toContain('Hi.')
    expect(names).toEqual(['provider.invalid'])

    const { post, failures } = await relayTo(`${behind.url}/v1`, { HTTPS_PROXY: 'ftp://someone:password@127.0.0.1:9' })
    await post()
    expect(failures).toMatchObject([{ code: 'config_invalid', message: expect.stringMatching(/^HTTPS_PROXY is not/) }])
    expect(JSON.stringify(failures)).not.toContain('password')
  })

  it.runIf(process.platform === 'linux')('honours NO_PROXY', async () => {
    const proxy = await startRefusingProxy()
    onTestFinished(proxy.close)
    const server = createServer((_, response) => whole(response)).listen(0, '127.0.0.2')
    await once(server, 'listening')
    onTestFinished(() => server.close().closeAllConnections())
    const url = `http://127.0.0.2:${server.address().port}/v1`
    expect((await (await relayTo(url, { HTTP_PROXY: proxy.url, NO_PROXY: '127.0.0.2' })).post()).statusCode).toBe(200)
    expect(proxy.attempts).toEqual([])
    await (await relayTo(url, { HTTP_PROXY: proxy.url })).post()
    expect(proxy.attempts).toHaveLength(1)
  })

  it('trusts an extra CA, and no unknown one', async () => {
    const folder = scratchFolder()
    const [key, cert] = ['key.pem', 'cert.pem'].map((name) => join(folder, name))
    const subject = ['-subj', '/CN=test', '-addext', 'subjectAltName=IP:127.0.0.1']
    execFileSync(
      'openssl',
      ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-keyout', key, '-out', cert, ...subject],
      { stdio: 'ignore' },
    )
    const { url, seen } = await provider(whole, createTlsServer({ key: readFileSync(key), cert: readFileSync(cert) }))
    const secure = `${url.replace('http', 'https')}/v1`
    expect((await (await relayTo(secure)).post()).statusCode).toBe(400)
    expect((await (await relayTo(secure, { NODE_EXTRA_CA_CERTS: cert })).post()).statusCode).toBe(200)
    expect(seen).toHaveLength(1)
  })
})

describe('a model request', () => {
  it('waits as long as the provider asks, and gives up at once where waiting cannot help', async () => {
    const errors = [
      { details: [{ retryDelay: '0.05s' }], message: 'You exceeded your current quota.' },
      { code: 'insufficient_quota', message: 'You exceeded your current quota.' },
    ]
    const { url, seen } = await provider((response, _, count) =>
      response.writeHead(429).end(JSON.stringify({ error: errors[count - 1] })),
    )
    const { relay, post, retries, failures } = await relayTo(`${url}/v1`)
    relay.pace = { ...relay.pace, retryMs: [3_600_000, 3_600_000] }
    // The second is Cline's own retry.
    expect([(await post()).statusCode, (await post()).statusCode, seen.length]).toEqual([400, 400, 2])
    expect([retries, failures]).toMatchObject([[{ code: 'provider_rate_limited' }], [{ code: 'provider_quota' }]])
  })

  it('asks again after a connection that was cut before any byte, but not after a web page', async () => {
    const { url, seen } = await provider((response, _, count) =>
      count === 1 ? response.destroy() : response.writeHead(200, { 'content-type': 'text/html' }).end('<p>Sign in</p>'),
    )
    const { post, failures } = await relayTo(`${url}/v1`)
    await post()
    expect([seen.length, failures]).toMatchObject([
      2,
      [{ message: expect.stringMatching(/text\/html.*: Sign in$/), hint: 'Check baseUrl.' }],
    ])
  })

  it('finds the least effort that a model takes, once, and says when it takes none that was asked for', async () => {
    const { url, seen } = await provider((response, { body }) =>
      body.reasoning_effort === 'low' ? whole(response) : response.writeHead(400).end('Unsupported reasoning_effort'),
    )
    const { relay, turn, ask, failures } = await relayTo(`${url}/v1`, {}, { effort: 'none' })
    await ask(HELLO)
    await ask(HELLO)
    relay.serving = { ...turn, effort: 'high' }
    await ask(HELLO)
    expect(seen.map(({ body }) => body.reasoning_effort)).toEqual(['none', 'minimal', 'low', 'low', 'high'])
    expect(failures).toMatchObject([{ hint: expect.stringContaining('"high"') }])
  })

  it('sends signed reasoning back after the same conversation or on demand, and never again once it is refused', async () => {
    const reasoning_details = [{ type: 'reasoning.encrypted', data: 'sealed' }]
    let [demanding, refusing] = [false, false]
    const { url, seen } = await provider((response, { body }, count) => {
      if (demanding && !body.messages[1].reasoning_details) return response.writeHead(400).end('No thought_signature')
      if (refusing && body.messages[1].reasoning_details) return response.writeHead(400).end('Invalid `signature`')
      response.end(chunk({ content: 'Hi.', ...(count === 1 && { reasoning_details }) }, 'stop'))
    })
    const first = await relayTo(`${url}/v1`)
    await first.ask(HELLO)
    const { notesFolder } = first.turn
    appendFileSync(join(notesFolder, 'relay-notes'), '\ncut-short {"det')
    const { ask, failures } = await relayTo(`${url}/v1`, {}, { notesFolder })
    const rest = [{ role: 'assistant', content: 'Hi.' }, HELLO]
    await ask(HELLO, ...rest)
    await ask({ role: 'user', content: 'A summary.' }, ...rest)
    demanding = true
    await ask({ role: 'user', content: 'A summary.' }, ...rest)
    ;[demanding, refusing] = [false, true]
    await ask(HELLO, ...rest)
    await ask(HELLO, ...rest)
    const sent = seen.slice(1).map(({ body }) => body.messages[1].reasoning_details?.[0].data ?? 'none')
    expect([sent.join(' '), failures]).toEqual(['sealed none none sealed sealed none none', []])
  })

  it('names the nearest model when the provider does not know one', async () => {
    const { url } = await provider((response, { url }) =>
      url === CHAT
        ? response.writeHead(404).end(JSON.stringify({ error: { message: 'The model `large-model` does not exist.' } }))
        : response.end(JSON.stringify({ data: [{ id: 'small' }, { id: 'larger-model' }] })),
    )
    const { post, failures } = await relayTo(`${url}/v1`)
    await post()
    expect(failures).toMatchObject([
      { code: 'model_unknown', hint: expect.stringContaining('Did you mean larger-model?') },
    ])
  })
})
