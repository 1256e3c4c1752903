import { expect, test } from 'vitest'
import { connected, NEVER } from './connected.js'
import { remoteServer, SAMPLE } from './servers.js'

test('a server that exited is started again at the next turn, and needs no new Cline', async () => {
  const { call, turn, statuses, connections } = await connected(SAMPLE)
  const { revision } = connections
  expect(await call('count')).toBe('Count 1')
  expect(await call('exit')).toMatch(/next turn. The server exited/)
  expect(await call('count')).toMatch(/next turn/)
  await turn()
  expect(await call('count')).toBe('Count 1')
  expect(statuses).toEqual(['connected', 'failed The server exited', 'connected'])
  expect(connections.revision).toBe(revision)

  await call('unlock')
  expect(connections.revision).toBe(revision + 1)
  expect((await turn()).map(({ name }) => name)).toContain('unlocked')
})

test('a forgotten session is replaced, the call runs once, and the last session is ended', async () => {
  const { url, sessions } = await remoteServer()
  const { call, statuses, connections } = await connected({ url: `${url}/mcp` })
  expect([await call('count'), await call('count')]).toEqual(['Count 1', 'Count 2'])
  sessions.clear()
  expect(await call('count')).toMatch(/^Count 1\n.*ran in a new one/)
  expect(await call('count')).toBe('Count 2')
  expect(statuses).toEqual(['connected'])
  await connections.close()
  await expect.poll(() => sessions.size).toBe(0)
})

test('the older transport works, and is connected again after its stream is cut', async () => {
  const { url, cut } = await remoteServer()
  const { call, statuses } = await connected({ type: 'sse', url: `${url}/sse` })
  expect(await call('count')).toBe('Count 1')
  cut()
  await expect.poll(() => statuses.at(-1)).toBe('failed The server closed the connection')
  expect(await call('count')).toMatch(/^Count 1\n.*new one/)
  expect(statuses.at(-1)).toBe('connected')
})

test('a call to a server that goes away ends at once', async () => {
  const { url, close, sessions } = await remoteServer()
  const { call } = await connected({ url: `${url}/mcp` })
  const calling = call('slow', { ms: 3_600_000, progress: false })
  await call('count')
  const [transport] = sessions.values()
  await close()
  expect(await calling).toMatch(/not connected|other side closed/)
  await transport.close()
})

test('progress keeps a call alive past its limit; silence and a cancel end it', async () => {
  const { call } = await connected({ ...SAMPLE, timeoutSeconds: 2 })
  const cancel = new AbortController()
  const calls = [
    call('slow', { ms: 4500, progress: true }),
    call('slow', { ms: 60_000, progress: false }),
    call('slow', { ms: 60_000, progress: true }, cancel.signal),
  ]
  cancel.abort(new Error('Stopped'))
  expect(await Promise.all(calls)).toEqual([
    'Finished',
    expect.stringContaining('No answer or progress in 2 s'),
    'Stopped',
  ])
})

test('resources are listed and read, and a prompt takes its arguments', async () => {
  const { call, connections, known } = await connected(SAMPLE)
  await expect.poll(() => known()).toEqual([{ name: 'it:review', kind: 'prompt', description: '<file> [focus]' }])
  expect(known({ excludeMcpServers: ['it'] })).toEqual([])
  expect(await call('list_resources')).toBe('notes://day/{day} | Day\nnotes://guide | Guide')
  expect(await call('list_resources', { search: 'GUIDE' })).toBe('notes://guide | Guide')
  expect(await call('read_resource', { uri: 'notes://day/monday' })).toBe('Notes of monday')
  expect(await call('read_resource', { uri: 'notes://none' })).toContain('not found')

  const expand = (text: string) => connections.expandPrompt(text, NEVER)
  expect(await expand('/it:review "my file.ts" speed and size\nBe brief.')).toBe(
    'Review my file.ts for speed and size.\nBe brief.',
  )
  expect(await expand('/it:review focus="a b" x.ts')).toBe('Review x.ts for a b.')
  expect(await expand('/other:review x')).toBeUndefined()
  for (const text of ['/it:review', '/it:reveiw x'])
    await expect(expand(text)).rejects.toMatchObject({
      code: 'usage',
      hint: expect.stringContaining('/it:review <file> [focus]'),
    })
})
