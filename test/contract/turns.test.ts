import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { openSession, playTurn } from '../../src/cline/contract/conversation.js'
import type { Rig } from '../../src/cline/contract/rig.js'
import { findMarked, MARKER } from '../../src/platform/marked-processes.js'
import { callTool, runCommands } from '../support/index.js'
import { approved, useRig, writeIn } from './rig.js'

let rig: Rig
useRig((opened) => {
  rig = opened
})
const play = async (plan) => playTurn(rig, await openSession(rig), plan)
const inProject = (name: string) => existsSync(join(rig.project, name))
const PNG = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=='

/** Every message that Cline sends from now on, untranslated. */
async function wire() {
  const messages = []
  ;(await rig.running()).process.on('line', (line) => messages.push(JSON.parse(line)))
  return messages
}

test('reasoning and text stream in order, and a 2 MB prompt passes whole', async () => {
  const prompt = 'wörd '.repeat(400_000).trim()
  const { events, requests } = await play({ prompt, replies: [{ reasoning: 'Hm.', text: ['One', ' two'] }] })
  expect(events.map(({ type, text }) => `${type}:${text}`)).toEqual(['reasoning:Hm.', 'text:One', 'text: two'])
  expect(requests[0].prompt.includes(prompt)).toBe(true)
})

test('a call asks with one-time options, is announced afterwards, and is "completed" even when it failed', async () => {
  const messages = await wire()
  const { events } = await play(approved(runCommands('exit 3')))
  const asking = messages.findIndex(({ method }) => method === 'session/request_permission')
  const { toolCall, options } = messages[asking].params
  expect(toolCall).toMatchObject({ title: expect.stringMatching(/^run_commands/), rawInput: { commands: ['exit 3'] } })
  expect(options.map(({ kind }) => kind)).toEqual(expect.arrayContaining(['allow_once', 'reject_once']))
  const updates = messages.map(({ params }) => params?.update ?? {})
  expect(updates.findIndex(({ sessionUpdate }) => sessionUpdate === 'tool_call')).toBeGreaterThan(asking)
  expect(updates.findLast(({ rawOutput }) => rawOutput)).toMatchObject({
    status: 'completed',
    rawOutput: [{ success: false }],
  })
  expect(events).toContainEqual(expect.objectContaining({ type: 'tool.ended', status: 'failed' }))
})

test('of several calls in one reply, all ask before any runs', async () => {
  const tools = ['first', 'second'].flatMap((name) => runCommands(`touch ${name}`).tools)
  const ranWhenAsked = []
  await play({ replies: [{ tools }], approve: () => ranWhenAsked.push(inProject('first')) > 0 })
  expect([...ranWhenAsked, inProject('first'), inProject('second')]).toEqual([false, false, true, true])
})

test("a provider's refusal comes at once with its text, and the session goes on", async () => {
  const session = await openSession(rig)
  const before = rig.model.requests.length
  const refused = playTurn(rig, session, { replies: [{ error: { status: 401, message: 'That key is unknown.' } }] })
  await expect(refused).rejects.toMatchObject({
    code: 'cline_error',
    message: expect.stringContaining('key is unknown'),
  })
  expect(rig.model.requests.length - before).toBe(1)
  expect((await playTurn(rig, session)).text).toBe('Done.')
})

test('a model that keeps saying nothing fails the turn', async () => {
  await expect(play({ replies: Array(20).fill({}) })).rejects.toThrow(/empty response/)
})

test('a rate limit is retried without a word', async () => {
  const { events } = await play({
    replies: [{ error: { status: 429, message: 'Slow', headers: { 'retry-after': '0' } } }],
  })
  expect(events).toEqual([{ type: 'text', text: 'Done.' }])
})

test('a cancel waits for the answer to an open permission request', async () => {
  const session = await openSession(rig)
  const order = []
  const approve = async () => {
    session.cancel()
    await sleep(300)
    order.push('answered')
    return false
  }
  await playTurn(rig, session, { replies: [runCommands('true')], approve }).then(() => order.push('ended'))
  expect(order).toEqual(['answered', 'ended'])
})

test('a mention of a file inlines it unasked', async () => {
  writeIn(rig.project, 'secret.txt', 'the plover nests here')
  const { requests, asked } = await play({ prompt: 'Look at @secret.txt now' })
  expect([requests[0].raw.includes('the plover nests here'), asked]).toEqual([true, []])
})

test('an image in a prompt is dropped; one opened with read_files reaches the model', async () => {
  const session = await openSession(rig)
  const prompt = [
    { type: 'text', text: 'Look.' },
    { type: 'image', mimeType: 'image/png', data: PNG },
  ]
  rig.model.script = () => ({ text: 'Done.' })
  const agent = await rig.running()
  agent.launch.relay.serving = rig.relayed
  await agent.control('session/prompt', { sessionId: session.nativeSessionId, prompt })
  expect(rig.model.requests.at(-1).raw.includes(PNG)).toBe(false)
  const path = writeIn(rig.project, 'dot.png', Buffer.from(PNG, 'base64'))
  const { requests } = await playTurn(rig, session, approved(callTool('read_files', { files: [{ path }] })))
  expect(requests[1].raw.includes(PNG)).toBe(true)
})

test("commands inherit Cline's environment, less what BASH_ENV unsets", async () => {
  const { launch } = await rig.running()
  const { requests } = await play(approved(runCommands(`echo "<$${MARKER}|$CLINE_API_KEY|$E2E_TEST>"`)))
  expect(requests[1].toolResults[0]).toContain(`<${launch.marker}||>`)
})

test('a cancel ends the running command; a background job outlives Cline, and still carries the marker', async () => {
  const agent = await rig.running()
  const session = await openSession(rig)
  const others = () => findMarked(agent.launch.marker).filter((pid) => pid !== agent.process.pid)
  const turn = playTurn(rig, session, approved(runCommands('touch started; sleep 100'))).catch(() => {})
  await expect.poll(() => inProject('started')).toBe(true)
  session.cancel()
  await turn
  await expect.poll(others).toEqual([])

  await playTurn(rig, session, approved(runCommands('sleep 100 >/dev/null 2>&1 &')))
  await agent.close(false)
  expect(await agent.process.exited).toMatchObject({ code: 0, signal: null })
  expect(others()).toHaveLength(1)
})
