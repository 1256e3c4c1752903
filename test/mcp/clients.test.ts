import { expect, test } from 'vitest'
import { connect } from '../../src/library/index.js'
import { sandbox, terminal } from '../support/index.js'
import { authorizationServer, remoteServer } from './servers.js'

test('the library and the chat sign in and out, and a sign-in that is given up holds nothing open', async () => {
  const guard = await authorizationServer()
  const box = await sandbox({ config: { mcpServers: { it: { url: `${(await remoteServer(guard)).url}/mcp` } } } })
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

  const chat = terminal(box, ['Hello'], { columns: 500 })
  await chat.waitFor(/needs a sign-in.*1K in/s)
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
