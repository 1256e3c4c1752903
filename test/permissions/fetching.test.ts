import { createServer } from 'node:http'
import { gzipSync } from 'node:zlib'
import { expect, onTestFinished, test } from 'vitest'
import { listen } from '../../src/platform/loopback.js'
import { sandbox } from '../support/index.js'
import { lastRequest, obeying, turn } from './turns.js'
import { tool, webFetch } from './workspace.js'

const PAGE = `<html><head><title>Caf\xe9</title><style>p { color: red }</style><script>alert(1)</script></head>
  <body><h1>A &amp;  B</h1><p>One <b>bold</b>er\n word</p><pre>if (a)\n  b()</pre></body></html>`

test('each host of a redirect is decided on, and the model gets the words of a page', async () => {
  const asked: string[] = []
  const site = await listen(
    createServer(({ url, headers }, response) => {
      asked.push(`${headers.host.split(':')[0]}${url}`)
      const location = { '/here': '/away', '/away': `${otherHost}/page`, '/loop': '/loop', '/file': 'file:///x' }[url]
      const type = { '/page': 'text/html; charset=iso-8859-1', '/image': 'image/png' }[url] ?? 'text/plain'
      const body = url === '/page' ? Buffer.from(PAGE, 'latin1') : `${'x'.repeat(30_000)}the end`
      if (location || url === '/gone') response.writeHead(location ? 302 : 404, location && { location }).end()
      else response.writeHead(200, { 'content-type': type, 'content-encoding': 'gzip' }).end(gzipSync(body))
    }),
  )
  onTestFinished(site.close)
  const otherHost = site.url.replace('127.0.0.1', 'localhost')
  const allow = ['WebFetch(domain:127.0.0.1)']
  const box = await sandbox({ script: obeying, config: { permissions: { allow } } })
  const { id: session } = await box.api.openSession({ cwd: box.project })
  const here = [webFetch(`${site.url}/here`)]

  const { of, decisions } = await turn(box, session, here, [{ decision: 'allow' }])
  expect(decisions).toEqual(['allowed by policy', 'allowed by user'])
  expect(of('request.opened')).toMatchObject([{ request: { call: { subjects: [`${otherHost}/page`] } } }])
  expect(of('tool.ended')[0].output).toContain('\nCafé\nA & B\nOne bolder word\nif (a)\n  b()')
  expect(lastRequest(box).toolResults.at(-1)).toContain('One bolder word')
  expect(lastRequest(box).tools.filter((name) => name.includes('fetch'))).toEqual(['oneworks__fetch_web_content'])
  expect(asked.splice(0)).toEqual(['127.0.0.1/here', '127.0.0.1/away', 'localhost/page'])

  box.configure({ config: { permissions: { allow, deny: ['WebFetch(domain:localhost)'] } } })
  expect((await turn(box, session, here)).decisions).toEqual(['allowed by policy', 'refused by policy'])
  expect(asked).toEqual(['127.0.0.1/here', '127.0.0.1/away'])

  const calls = ['loop', 'file', 'gone', 'image', 'long'].map((name) => webFetch(`${site.url}/${name}`))
  const rest = tool('fetch_web_content', { requests: [{ url: `${site.url}/long`, from: 20_000 }] })
  const endings = (await turn(box, session, [...calls, rest])).of('tool.ended')
  expect(endings.map(({ status, output }) => `${status}: ${output.replace(/x{9,}/, ({ length }) => length)}`)).toEqual([
    'failed: It could not be fetched: It redirects more than 10 times.',
    'failed: It could not be fetched: file:///x is not a web address.',
    'failed: It could not be fetched: The server answered 404 Not Found',
    'failed: It could not be fetched: It is image/png, which is not text.',
    'completed: 20000\n[There is more. Fetch it again with "from": 20000.]',
    'completed: 10000the end',
  ])
  expect(box.proxy.attempts).toEqual([])
})
