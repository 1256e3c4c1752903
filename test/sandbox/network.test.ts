import { once } from 'node:events'
import { createServer } from 'node:net'
import { networkInterfaces } from 'node:os'
import { join } from 'node:path'
import { expect, it } from 'vitest'
import { findMarked } from '../../src/platform/marked-processes.js'
import { forEachUser, node, serve } from './rig.js'

const get = (url: string) => node(`fetch('${url}').then((answer) => answer.text()).then(console.log)`)
const serving = (port: number, text: string) =>
  node(`require('http').createServer((_, response) => response.end('${text}')).listen(${port}, '127.0.0.1')`)
const fromBrowser = (port: number) =>
  fetch(`http://127.0.0.1:${port}`).then(
    (answer) => answer.text(),
    () => 'refused',
  )

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1')
  await once(server, 'listening')
  const { port } = server.address()
  await once(server.close(), 'close')
  return port
}

forEachUser((open) => {
  it("the host's loopback, its network and its unix sockets are out of reach", async () => {
    const rig = await open({ files: { 'oneworks/oneworks-cline/x': '', 'my project/node_modules/x': '' } })
    await rig.try('true')
    const paths = [
      'my project/app.sock',
      'my project/node_modules/a.sock',
      'oneworks/oneworks-cline/server.sock',
      'other.sock',
    ].map((path) => join(rig.root, path))
    const sockets = await Promise.all(paths.map((path) => serve({ path })))
    const local = await serve({ host: '127.0.0.1' })
    const name = `\0sandbox-test-${crypto.randomUUID()}`
    const abstract = createServer((socket) => socket.end('served'))
      .listen(name)
      .unref()
    for (const run of [rig.try, rig.write]) {
      for (const path of paths) {
        const { code, blocked } = await run(node(`require('http').get({ socketPath: '${path}' })`))
        expect([code, blocked?.what], path).toEqual([1, 'network'])
      }
      expect(
        (await run(node(`require('net').connect('\\0${name.slice(1)}').pipe(process.stdout)`))).output,
      ).not.toContain('served')
      expect((await run(`${get(`http://127.0.0.1:${local.port}`)} 2>/dev/null || true`)).blocked?.detail).toContain(
        `port ${local.port}`,
      )
      expect((await run(get(`http://127.0.0.1:${await freePort()}`))).blocked).toBeUndefined()
    }
    abstract.close()
    expect([local, ...sockets].flatMap(({ requests }) => requests)).toEqual([])
    expect((await rig.open(get(`http://127.0.0.1:${local.port}`))).output).toBe('served\n')
  })

  const address = Object.values(networkInterfaces())
    .flat()
    .find(({ internal, family }) => !internal && family === 'IPv4')?.address
  it.skipIf(!address)('a connection that a program hides is still reported', async () => {
    const { port, requests } = await serve({ host: address })
    const rig = await open({ files: { 'my project/quiet.js': `fetch('http://${address}:${port}').catch(() => {})` } })
    expect(await rig.try('node quiet.js')).toMatchObject({ code: 0, output: '', blocked: { what: 'network' } })
    expect([requests, (await rig.try('node -v')).blocked]).toEqual([[], undefined])
  })

  it("a session's commands share one loopback, which the browser can open and another session cannot", async () => {
    const [rig, other] = [await open(), await open()]
    const [confined, opened] = [await freePort(), await freePort()]
    const started = await rig.write(`${serving(confined, 'confined')} >/dev/null 2>&1 & echo $!`)
    await rig.bare(serving(opened, 'open'), { background: true })
    await expect.poll(() => Promise.all([confined, opened].map(fromBrowser))).toEqual(['confined', 'open'])
    const both = [confined, opened].map((port) => get(`http://127.0.0.1:${port}`)).join('; ')
    for (const run of [rig.try, rig.write, rig.open]) {
      const { output, blocked } = await run(both)
      expect([output, blocked]).toEqual(['confined\nopen\n', undefined])
    }
    expect((await other.try(both)).output).not.toMatch(/^(confined|open)$/m)

    await rig.try('for root in /proc/[0-9]*/root; do touch "$root$PWD/through"; done')
    expect(rig.exists('through')).toBe(false)
    expect(await rig.write(`kill ${started.output}`)).toMatchObject({ code: 0 })
    await expect.poll(() => fromBrowser(confined)).toBe('refused')
    expect(await rig.write('pkill -f nothing-by-this-name')).toMatchObject({ code: expect.toBeOneOf([1, 127]) })
  })

  it("allowed hosts are reached through the user's own proxy, and no others", async () => {
    const upstream = await serve({ host: '127.0.0.1' })
    upstream.server.on('connect', (request, socket) => {
      upstream.requests.push(`CONNECT ${request.url}`)
      socket.write('HTTP/1.1 200 OK\r\n\r\n')
      socket.once('data', () => socket.end('HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\ntunnelled'))
    })
    const proxy = `http://127.0.0.1:${upstream.port}`
    const rig = await open({ env: () => ({ HTTP_PROXY: proxy, HTTPS_PROXY: proxy, NO_PROXY: 'localhost' }) })
    const rights = { hosts: ['*.pkg.example', 'localhost'], barredHosts: ['bad.pkg.example'] }
    const allowed = await rig.write('curl -s http://a.pkg.example/x; curl -sp http://b.pkg.example:8080/', rights)
    expect([allowed.output, allowed.blocked]).toEqual(['servedtunnelled', undefined])
    for (const host of ['pkg.example', 'x.bad.pkg.example', 'other.example', 'localhost']) {
      for (const flags of ['-s', '-sp']) {
        const { blocked } = await rig.write(
          `curl ${flags} --noproxy "" http://${host}:${upstream.port}/ || true`,
          rights,
        )
        expect(blocked?.detail).toContain(`connecting to ${host}.`)
      }
    }
    expect(upstream.requests).toEqual(['http://a.pkg.example/x', 'CONNECT b.pkg.example:8080'])
  })

  it('closing ends what commands left running, and frees their ports', async () => {
    const rig = await open()
    const port = await freePort()
    await rig.write(`setsid env -i "$(which node)"${serving(port, 'up').slice('node'.length)} >/dev/null 2>&1 &`)
    await expect.poll(() => fromBrowser(port)).toBe('up')
    await rig.call('close')
    expect(await fromBrowser(port)).toBe('refused')
    // The driver itself remains.
    await expect.poll(() => findMarked(rig.marker).length).toBe(1)
    rig.outside('rm -r ../oneworks')
  })
})
