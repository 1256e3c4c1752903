import { once } from 'node:events'
import { readFileSync, statSync } from 'node:fs'
import { createServer, request } from 'node:http'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { expect, onTestFinished, test } from 'vitest'
import { LIMITS } from '../../src/protocol/limits.js'
import { ROUTES } from '../../src/protocol/routes.js'
import { sandbox } from '../support/index.js'
import { browserTest, conversation, inspect, openApp, promptField, sessionList } from './browser.js'
import { exchange, storeSessions } from './stored-sessions.js'

async function call(url: URL, path: string, { method = 'GET', headers = {}, body = '' } = {}) {
  const [response] = await once(request(url, { path, method, headers, agent: false }).end(body), 'response')
  return { status: response.statusCode, headers: response.headers, body: await text(response) }
}

test('a code buys one token, and only that token from this address opens the API', async () => {
  const box = await sandbox()
  const url = new URL((await box.json(['web', '--json'])).url)
  expect(url.hostname).toBe('127.0.0.1')
  const code = url.hash.replace('#code=', '')
  for (const { method, path } of [...Object.values(ROUTES), { method: 'GET', path: '/openapi.json' }]) {
    for (const headers of [{}, { authorization: `Bearer ${code}` }]) {
      expect((await call(url, `/api${path}`, { method, headers })).status, path).toBe(401)
    }
  }

  const redeem = (body = JSON.stringify({ code })) => call(url, '/auth/token', { method: 'POST', body })
  expect((await redeem('not JSON')).status).toBe(401)
  expect((await redeem('x'.repeat(2000))).status).toBe(413)
  const { token } = JSON.parse((await redeem()).body)
  expect((await redeem()).status).toBe(401)
  const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' }
  const listed = await call(url, '/api/sessions', { headers })
  expect(listed).toMatchObject({ status: 200, body: '[]' })
  expect((await call(url, '/api/openapi.json', { headers })).status).toBe(200)
  for (const foreign of [{ host: `example.test:${url.port}` }, { origin: 'http://example.test' }, { origin: 'null' }]) {
    const refused = await call(url, '/api/sessions', { headers: { ...headers, ...foreign } })
    expect(refused.status).toBe(403)
    expect(Object.keys({ ...refused.headers, ...listed.headers }).join()).not.toContain('access-control')
  }
  const oversized = { ...headers, 'content-length': LIMITS.requestBytes + 1 }
  expect((await call(url, '/api/sessions', { method: 'POST', headers: oversized })).body).toContain('limit_exceeded')
  const reopen = { method: 'POST', headers, body: JSON.stringify({ cwd: box.project }) }
  expect((await call(url, '/api/server/web', reopen)).body).not.toContain('#code=')

  expect((await call(url, '/sessions/any')).headers['content-security-policy']).toMatch(
    /default-src 'none'; script-src 'self';/,
  )
  expect((await call(url, '/assets/..%2f..%2foneworks.cjs')).status).toBe(404)
  const saved = join(box.home, 'oneworks-cline', 'page.json')
  expect(readFileSync(saved, 'utf8')).not.toContain(token)
  expect(statSync(saved).mode & 0o777).toBe(0o600)

  const taken = await box.run(['web', '--no-open', '--port', new URL(box.model.url).port])
  expect(taken).toMatchObject({ code: 1, stderr: expect.stringContaining('another program uses it') })
  expect((await call(url, '/api/sessions', { headers })).status).toBe(200)
})

browserTest(
  'text stays text, a browser without a token is told what to do, and a stranger on the port gets none',
  async () => {
    const box = await sandbox()
    const markup = `<img src=x onerror="document.title='ran'"> <script>document.title='ran'</script>`
    const reply = `${markup}\n\n[click](javascript:alert(1)) [api](/api/sessions) ![secret](${box.model.url}/leak.png)`
    storeSessions(box, [{ events: [...exchange(markup, reply), ...exchange('Nest', `${'> '.repeat(5000)}deep`)] }])
    const page = await openApp(box)
    await sessionList(page).getByText('<img src=x').click()
    await conversation(page).getByText('deep').waitFor()
    expect(await page.locator('.markdown').first().textContent()).toContain(markup)
    expect(await conversation(page).locator('img, script').count()).toBe(0)
    expect(await conversation(page).getByRole('link').allTextContents()).toEqual(['[Image: secret]'])
    expect(page.url()).not.toContain('#')

    const stranger = await page.context().browser().newPage()
    await stranger.goto(page.url())
    await stranger.getByText('Open this page from your terminal').waitFor()
    await inspect(stranger, 'locked')
    await stranger.goto(page.url() + new URL((await box.json(['web', '--json'])).url).hash)
    await promptField(stranger).waitFor()
    await stranger.close()

    await box.run(['server', 'stop'])
    const heard: object[] = []
    const other = createServer((incoming, response) => {
      heard.push([incoming.url, incoming.headers])
      response.end('[]')
    })
    onTestFinished(() => void other.close().closeAllConnections())
    await once(other.listen(Number(new URL(page.url()).port), '127.0.0.1'), 'listening')
    await page.getByText('Open this page from your terminal').waitFor()
    expect(heard.length).toBeGreaterThan(0)
    expect(JSON.stringify(heard)).not.toContain(await page.evaluate(() => localStorage.token))
    await box.api.listSessions({})
    await expect.poll(() => box.exists(join(box.home, 'oneworks-cline', 'page.json'))).toBe(false)
  },
)
