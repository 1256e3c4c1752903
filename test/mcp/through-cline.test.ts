import { expect, test, vi } from 'vitest'
import { connect } from '../../src/library/index.js'
import { layoutOf } from '../../src/platform/paths.js'
import { lastRequest, obeying, turn } from '../permissions/turns.js'
import { bash, tool } from '../permissions/workspace.js'
import { sandbox, terminal } from '../support/index.js'
import { filesContaining } from '../support/inspect.js'
import { png } from './sample-server.mjs'
import { authorizationServer, remoteServer, SAMPLE } from './servers.js'

// Each test starts Cline several times.
vi.setConfig({ testTimeout: 180_000 })

async function sessionWith(it: object) {
  const box = await sandbox({ script: obeying, config: { mcpServers: { it }, permissions: { allow: ['mcp__it'] } } })
  const { id: session } = await box.api.openSession({ cwd: box.project })
  const run = (...calls) => turn(box, session, calls)
  const outputs = async (...calls) => (await run(...calls)).of('tool.ended').map(({ output }) => output)
  return { box, session, run, outputs, pid: async () => (await box.api.getSession({ session })).pid }
}

test('a server keeps its state, comes back after an exit, and its screenshots reach the model whole', async () => {
  const { box, session, run, outputs, pid } = await sessionWith(SAMPLE)
  const read = tool('it__read_resource', { uri: 'notes://guide' })
  expect(await outputs(tool('it__count'), read)).toEqual(['Count 1', 'The guide says hello.'])
  expect(lastRequest(box).raw.match(/Count before you look/g)).toHaveLength(1)
  const first = await pid()

  await box.api.updateSession({ session, model: 'vendor/other-model' })
  expect(await outputs(tool('it__count'))).toEqual(['Count 2'])
  expect(await pid()).not.toBe(first)
  const unlocking = [tool('it__unlock'), tool('it__unlocked'), tool('it__count')]
  expect(await outputs(...unlocking)).toEqual(['Unlocked', 'Open', 'Count 3'])

  expect((await box.run(['-p', '--resume', session, '/it:review main.ts speed'])).code).toBe(0)
  expect(lastRequest(box).prompt).toContain('Review main.ts for speed.')
  const mistaken = await box.run(['-p', '--resume', session, '/it:review'])
  expect(mistaken).toMatchObject({ code: 2, stderr: expect.stringContaining('/it:review <file> [focus]') })

  expect(await outputs(tool('it__exit'))).toEqual([expect.stringContaining('The server exited')])
  expect(await outputs(tool('it__count'))).toEqual(['Count 1'])
  expect(lastRequest(box).tools).not.toContain('it__unlocked')

  // Beside a long text, after a resume, at 3 MiB, and one after another.
  const seen = (side: number) => lastRequest(box).raw.includes(`data:image/png;base64,${png(side)}"`)
  const shots = await run(tool('it__screenshot', { side: 8 }), tool('it__screenshot', { side: 300, words: 20_000 }))
  expect(shots.of('tool.ended')[0]).toMatchObject({ output: 'The page. ', images: [{ mediaType: 'image/png' }] })
  expect([seen(8), seen(300)]).toEqual([true, true])
  await box.api.stopSession({ session })
  await run()
  expect([seen(8), seen(300)]).toEqual([true, true])

  const sides = [1100, 1101, 1102, 1800, 1801]
  await run(...sides.map((side) => tool('it__screenshot', { side })))
  const after = box.model.requests.slice(-sides.length)
  expect(sides.filter((side, index) => after[index].raw.includes(png(side)))).toEqual(sides)
  expect(seen(8)).toBe(false)
  await run(tool('it__screenshot', { side: 2100 }))
  expect(lastRequest(box).toolResults.at(-1)).toContain('ask for a smaller image')
})

test('after `mcp login` a session connects, and the tokens stay out of its reach, its events and the logs', async () => {
  const guard = await authorizationServer()
  const { box, session, run, outputs } = await sessionWith({ url: `${(await remoteServer(guard)).url}/mcp` })
  expect((await run()).of('mcp')).toMatchObject([
    { status: 'failed', reason: 'It needs a sign-in. Run `oneworks mcp login it`.' },
  ])

  const login = box.start(['mcp', 'login', 'it'])
  await expect.poll(() => login.output.stdout, { timeout: 20_000 }).toContain('\n')
  await fetch(login.output.stdout.trim())
  expect((await login.done).code).toBe(0)
  expect(await box.json(['mcp', 'list', '--json'])).toMatchObject([{ name: 'it', type: 'http', signedIn: true }])
  guard.valid.clear()
  expect(await outputs(tool('it__header'))).toEqual(['I got Bearer [redacted]'])

  const [file] = filesContaining(layoutOf(box.home).mcpAuth, guard.issued.at(-1))
  const reads = await run(tool('read_files', { files: [{ path: file }] }), bash(`cat ${file}`))
  expect(reads.of('tool.ended').map(({ status }) => status)).not.toContain('completed')
  const told = JSON.stringify([await box.api.readEvents({ session }), box.model.requests, login.output])
  expect(guard.issued.filter((token) => told.includes(token))).toEqual([])
  expect(new Set(guard.issued.flatMap((token) => filesContaining(box.root, token)))).toEqual(new Set([file]))

  expect((await box.run(['mcp', 'logout', 'it'])).code).toBe(0)
  expect(await outputs(tool('it__count'))).toEqual([expect.stringContaining('oneworks mcp login it')])
  expect(await box.run(['mcp', 'login', 'ti'])).toMatchObject({ code: 2, stderr: expect.stringContaining('it') })

  // The library and the chat sign in and out too, and a sign-in that is given up holds nothing open.
  const client = await connect({ cwd: box.project, env: box.env })
  await client.signInToMcp('it', (url) => fetch(url))
  expect(await client.mcpServers()).toMatchObject([{ name: 'it', signedIn: true }])
  expect([await client.signOutOfMcp('it'), await client.signOutOfMcp('it')]).toEqual([true, false])
  let callback = ''
  const givingUp = client.signInToMcp('it', (url) => {
    callback = new URL(url).searchParams.get('redirect_uri')
    throw new Error('No browser')
  })
  await expect(givingUp).rejects.toThrow('No browser')
  await expect.poll(() => fetch(callback).catch(() => 'closed')).toBe('closed')
  await client.close()

  const chat = terminal(box, ['--resume', session], { columns: 500 })
  await chat.waitFor(/needs a sign-in.*K in/s)
  chat.enter('/mcp login it')
  await chat.waitFor('/authorize')
  await fetch(/http:\S+\/authorize\S+/.exec(chat.text())[0])
  await chat.waitFor('Signed in to it.')
  chat.enter('/mcp logout it')
  await chat.waitFor('Signed out of it.')
  chat.enter('/mcp login it')
  await chat.waitFor(/Signed out.*\/authorize/s)
  chat.enter('/exit')
  expect(await chat.exited).toBe(0)
})
