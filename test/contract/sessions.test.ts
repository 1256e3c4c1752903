import { expect, test } from 'vitest'
import { warmUp } from '../../src/cline/acp/warm-up.js'
import { openSession, playTurn } from '../../src/cline/contract/conversation.js'
import { RIG_MODEL, type Rig } from '../../src/cline/contract/rig.js'
import { NativeSessions } from '../../src/cline/native-sessions.js'
import { useRig } from './rig.js'

let rig: Rig
useRig((opened) => {
  rig = opened
})
const MISSING = { code: 'native_data_missing' }

test('a session that is unknown, was never prompted, or died in its first turn cannot be loaded', async () => {
  const unprompted = await openSession(rig)
  const killed = await openSession(rig)
  const turn = playTurn(rig, killed, { replies: [{ text: 'On', hang: true }], onEvent: () => void killed.close(true) })
  await expect(turn).rejects.toMatchObject({ code: 'cline_exited' })
  for (const id of ['1700000000000_none_cli', unprompted.nativeSessionId, killed.nativeSessionId]) {
    await expect(openSession(rig, id)).rejects.toMatchObject(MISSING)
  }
})

test('a cancelled turn keeps its prompt and loses its text; a load replays, and resets the model', async () => {
  const first = await openSession(rig)
  const sessionId = first.nativeSessionId
  await (await rig.running()).control('session/set_config_option', { sessionId, configId: 'model', value: 'any/id' })
  expect((await playTurn(rig, first, { replies: [{ text: 'Whole answer' }] })).requests[0].model).toBe('any/id')
  const cut = { prompt: 'Cut prompt', replies: [{ text: 'Half answer', hang: true }], onEvent: () => first.cancel() }
  expect((await playTurn(rig, first, cut)).end).toBe('gave-up')
  await first.close(false)

  const agent = await rig.running()
  const lines = []
  agent.process.on('line', (line) => lines.push(line))
  const loaded = await openSession(rig, sessionId)
  expect(lines.join()).toContain('Whole answer')
  const [{ raw, model }] = (await playTurn(rig, loaded)).requests
  expect([raw.includes('Cut prompt'), raw.includes('Half answer'), model]).toEqual([true, false, RIG_MODEL])
})

test('a session that we write ourselves loads, also in a process that has had a throwaway turn', async () => {
  const agent = await rig.start()
  await agent.handshake
  await warmUp(agent)
  const id = NativeSessions.newId()
  const said = (role, text) => ({ id: role, role, content: [{ type: 'text', text }], ts: 1 })
  await rig.native.seed(id, rig.project, [said('user', 'Seeded question'), said('assistant', 'Seeded answer')])
  const { requests } = await playTurn(rig, await openSession(rig, id), { replies: [{ text: 'New answer' }] })
  expect(requests[0].raw).toMatch(/Seeded question.*Seeded answer/s)
  expect(requests[0].raw).not.toContain('Warm up.')
  expect(JSON.stringify(await rig.native.messages(id))).toMatch(/Seeded answer.*New answer/)
})
