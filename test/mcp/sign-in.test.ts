import { readdirSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { listMcpServers, signInToMcp, signOutOfMcp } from '../../src/mcp/management.js'
import { layoutOf } from '../../src/platform/paths.js'
import { variable } from '../permissions/mcp-servers.js'
import { filesContaining } from '../support/inspect.js'
import { scratchFolder } from '../support/scratch-folder.js'
import { connected, NEVER } from './connected.js'
import { authorizationServer, remoteServer, SAMPLE } from './servers.js'

const SECRET = 'made-up-client-secret-1'
const STEP = 'Run `oneworks mcp login it`.'

async function setUp(entry: object = {}, path = '/mcp') {
  const [home, cwd, guard] = [scratchFolder(), scratchFolder(), await authorizationServer()]
  const server = { url: (await remoteServer(guard)).url + path, ...entry }
  const configure = (it: object) => writeFileSync(join(home, '.oo.config.json'), JSON.stringify({ mcpServers: { it } }))
  configure(server)
  const env = { HOME: home, ONEWORKS_HOME: home, SECRET }
  const target = { cwd, server: 'it' }
  const signIn = async (browse = (url: string): Promise<unknown> => fetch(url), signal = NEVER) => {
    for await (const { url } of signInToMcp(target, env, signal)) await browse(url)
  }
  const signedIn = () => listMcpServers(cwd, env)[0].signedIn
  return { home, guard, server, configure, signIn, signedIn, signOut: () => signOutOfMcp(target, env) }
}

test.each([
  ['http', '/mcp'],
  ['sse', '/sse'],
])('over %s, sessions share one refresh, and follow a sign-in and a sign-out', async (type, path) => {
  const { home, guard, server, signIn, signedIn, signOut } = await setUp({ type, headers: { 'X-Team': 'ours' } }, path)
  const first = await connected(server, home)
  expect(first.statuses).toEqual([`failed It needs a sign-in. ${STEP}`])
  expect(guard.requests).toEqual([])

  await signIn()
  expect(signedIn()).toBe(true)
  const folder = layoutOf(home).mcpAuth
  for (const name of ['.', ...readdirSync(folder)]) expect(statSync(join(folder, name)).mode & 0o077).toBe(0)
  await first.turn()
  const second = await connected(server, home)
  guard.valid.clear()
  expect(await Promise.all([first.call('count'), second.call('count'), first.call('header')])).toEqual([
    'Count 1',
    'Count 1',
    'I got Bearer [redacted]',
  ])
  expect(guard.requests.filter(({ form }) => form.has('refresh_token'))).toHaveLength(1)
  expect(guard.requests.filter(({ headers }) => headers['x-team'])).toEqual([])

  expect([await signOut(), await signOut(), signedIn()]).toEqual([true, false, false])
  expect(await first.call('count')).toContain(STEP)
  expect(first.statuses.slice(1)).toEqual(['connected', `failed It needs a sign-in. ${STEP}`])
})

test('an outage keeps the sign-in, a revocation ends it, and missing rights are asked for next time', async () => {
  const { home, guard, server, signIn, signedIn } = await setUp()
  await signIn()
  const { call } = await connected(server, home)
  guard.valid.clear()
  guard.down = true
  expect(await call('count')).toBe('temporarily_unavailable')
  guard.down = false
  expect(await call('count')).toBe('Count 1')

  guard.lacking = 'write'
  expect(await call('count')).toBe(`This needs more rights than were granted. ${STEP}`)
  guard.lacking = ''
  await signIn()
  expect(guard.requests.findLast(({ query }) => query.has('scope')).query.get('scope')).toBe('read write')

  guard.valid.clear()
  guard.refreshTokens.clear()
  expect(await call('count')).toBe(`Its sign-in has expired. ${STEP}`)
  expect(signedIn()).toBe(false)
})

test('a registered client is used, and its secret is stored nowhere', async () => {
  const { home, guard, signIn } = await setUp({
    signIn: { clientId: 'mine', clientSecret: variable('SECRET'), scope: 'all' },
  })
  await signIn()
  expect(guard.requests.map(({ pathname }) => pathname)).not.toContain('/register')
  expect(guard.requests.at(-1).headers.authorization).toBe(`Basic ${btoa(`mine:${SECRET}`)}`)
  expect(filesContaining(home, guard.issued[0])).toHaveLength(1)
  expect(filesContaining(home, SECRET)).toEqual([])
})

test('a refused or cancelled sign-in keeps the earlier one, and other servers take none', async () => {
  const { home, guard, server, configure, signIn, signedIn } = await setUp()
  await signIn(async (url) => {
    const stale = await fetch(`${new URL(url).searchParams.get('redirect_uri')}?code=old&state=old`)
    expect(stale.status).toBe(400)
    await fetch(url)
  })
  guard.refusing = true
  await expect(signIn()).rejects.toThrow('The sign-in to it failed: access_denied.')
  const cancel = new AbortController()
  await expect(signIn(async () => cancel.abort(), cancel.signal)).rejects.toMatchObject({ code: 'cancelled' })
  expect(signedIn()).toBe(true)

  configure({ url: `${server.url}/other` })
  expect(signedIn()).toBe(false)
  for (const other of [SAMPLE, { ...server, headers: { authorization: 'Bearer x' } }]) {
    configure(other)
    await expect(signIn()).rejects.toMatchObject({ code: 'usage' })
  }
  configure(server)
  writeFileSync(filesContaining(home, guard.issued[0])[0], '{"tok')
  expect(signedIn()).toBe(false)
})
