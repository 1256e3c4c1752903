import { expect, onTestFinished, test } from 'vitest'
import { startMockProvider } from '../providers/mocks/server.js'
import { isMissing, startLlamaServer, startOllama, TINY } from '../providers/model-servers.js'
import { callTool, runCommands, sandbox } from '../support/index.js'
import { eventsOf, statusOf, turn } from '../support/inspect.js'

const FIRST = 'Never touch the heron file.'
const asksForSummary = ({ prompt }) => prompt.includes('Write a summary of the conversation')
const filler = (words) => Array.from({ length: words }, (_, index) => `word${index}`).join(' ')
const codes = async (box, session) => (await eventsOf(box, session, 'notice')).map(({ code }) => code)

async function withProvider(provider, window, script, cline = {}) {
  const mock = await startMockProvider(provider, {
    window,
    script: (request) => (asksForSummary(request) ? { text: 'The gist.' } : script(request)),
  })
  onTestFinished(mock.close)
  const credentialEnv = [provider === 'anthropic' ? 'ANTHROPIC_API_KEY' : 'OPENAI_API_KEY']
  const box = await sandbox({
    cline: { provider, credentialEnv, baseUrl: mock.baseUrl, ...cline },
    config: { sessions: { spare: true } },
  })
  box.env.ANTHROPIC_API_KEY = box.env.OPENAI_API_KEY
  return { box, mock }
}

async function say(box, session, text) {
  for await (const event of box.api.runTurn({ session, text })) if (event.type === 'turn.ended') return event
}

test('one turn of 200 calls on a 16,000-token window loses and repeats no step', { timeout: 400_000 }, async () => {
  const { box, mock } = await withProvider(
    'anthropic',
    16_000,
    // The model knows where it is only from the last result in its request.
    ({ raw }) => {
      if (!raw.includes('job 1') && !/Job 1 /.test(raw) && !raw.includes('finished-'))
        return callTool('run_commands', { commands: ['sleep 600'], background: true })
      const step = Number([...raw.matchAll(/finished-(\d+)/g)].at(-1)?.[1] ?? 0) + 1
      const reply = runCommands(`echo ${step} >> steps; seq 1000 1300; echo finished-$((${step}))`)
      return step > 200 ? { text: 'All done.' } : { ...reply, reasoning: 'Next.' }
    },
    { model: 'claude-sonnet-4-5', contextWindow: 16_000 },
  )
  const { sessionId: session, ...result } = await turn(box, ['--yolo', FIRST])
  expect(result).toMatchObject({ status: 'completed', text: 'All done.' })
  expect(box.read('steps').trim().split('\n').map(Number)).toEqual(Array.from({ length: 200 }, (_, index) => index + 1))
  expect([mock.overflows, mock.rejections]).toEqual([[], []])
  expect(mock.requests.at(-1).raw).toMatch(/Never touch the heron file.*The gist.*Job 1 \(sleep 600\) is running/s)
  // Old output goes before anything is summarised.
  expect((await codes(box, session)).find((code) => code.startsWith('compact'))).toBe('compacted')
  expect(await eventsOf(box, session, 'tool.ended')).toHaveLength(201)
  expect((await box.api.getSession({ session })).context).toEqual({ used: expect.any(Number), window: 16_000 })
})

test('a session ten windows long goes on, though the window is known only from the first refusal', {
  timeout: 400_000,
}, async () => {
  const { box, mock } = await withProvider('openai-compatible', 12_000, () => ({ text: filler(1250) }))
  const { id: session } = await box.api.openSession({ cwd: box.project, permissionMode: 'plan' })
  const endings = [await say(box, session, FIRST)]
  for (let index = 1; index < 40; index++) endings.push(await say(box, session, `Prompt ${index}. ${filler(220)}`))
  expect(endings.filter(({ status }) => status !== 'completed')).toEqual([])
  const asked = mock.requests.filter((request) => !asksForSummary(request))
  expect(asked.map(({ prompt }) => Number(/Prompt (\d+)/.exec(prompt)?.[1] ?? 0))).toEqual(
    endings.map((_, index) => index),
  )
  expect(mock.overflows).toHaveLength(1)
  expect(asked.at(-1).raw).toMatch(/Never touch the heron file.*plan mode/s)
  expect(await eventsOf(box, session, 'turn.started')).toHaveLength(40)
})

test('a failed, empty or cancelled summary loses nothing, and a prompt that can never fit leaves the session usable', async () => {
  const { box, mock } = await withProvider('openai-compatible', 12_000, () => ({ text: 'Noted.' }))
  const { id: session } = await box.api.openSession({ cwd: box.project })
  await say(box, session, FIRST)
  mock.script = () => ({ text: 'An unmistakable answer.' })
  await say(box, session, 'Second.')
  mock.script = () => ({ text: 'Noted.' })
  await say(box, session, 'Third.')
  const compact = async (reply, focus) => {
    mock.script = (request) => (asksForSummary(request) ? reply : { text: 'Noted.' })
    const before = mock.requests.length
    const { turnId } = await box.api.compactSession({ session, focus })
    await expect.poll(() => mock.requests.length).toBeGreaterThan(before)
    if (reply.hang) await box.api.cancelTurn({ session })
    await expect.poll(() => statusOf(box, session)).toMatch(/idle|dormant/)
    const { status } = (await eventsOf(box, session, 'turn.ended')).find((event) => event.turnId === turnId)
    await say(box, session, 'And now?')
    return [status, mock.requests.at(-1).raw.includes('unmistakable')]
  }
  expect(await compact({ error: { status: 400, message: 'No.' } })).toEqual(['failed', true])
  expect(await compact({ text: ' ' })).toEqual(['failed', true])
  expect(await compact({ text: 'Half', hang: true })).toEqual(['cancelled', true])
  expect(await compact({ text: 'The gist.' }, 'the otter')).toEqual(['completed', false])
  expect(mock.requests.at(-2).prompt).toMatch(/unmistakable.*the otter/s)
  expect(mock.requests.at(-1).raw).toMatch(/Never touch the heron file.*The gist/s)

  expect(await say(box, session, filler(9000))).toMatchObject({ status: 'failed', error: { code: 'context_overflow' } })
  expect(await say(box, session, 'Short.')).toMatchObject({ status: 'completed' })
  expect(mock.requests.at(-1).raw).toContain(FIRST)
})

test('a conversation of many windows, as an import or a stuck session has, is read a part at a time', async () => {
  const { box, mock } = await withProvider('openai', 1_000_000, () => ({ text: filler(5000) }), { model: 'gpt-4.1' })
  const { id: session } = await box.api.openSession({ cwd: box.project })
  for (const text of [FIRST, 'Two.', 'Three.', 'Four.']) await say(box, session, text)
  mock.window = 12_000
  expect(await turn(box, ['--fork', session, 'Go on.'])).toMatchObject({ status: 'completed' })
  expect(mock.requests.filter(asksForSummary).length).toBeGreaterThan(2)
  expect(mock.requests.at(-1).raw).toMatch(/Never touch the heron file.*Go on/s)
})

for (const [server, provider, start] of [
  ['llama-server', 'openai-compatible', startLlamaServer],
  ['ollama', 'ollama', startOllama],
]) {
  test.skipIf(isMissing(server))(
    `a session goes on past the window of real ${server}`,
    { timeout: 400_000 },
    async () => {
      const box = await sandbox({
        cline: { provider, credentialEnv: [], model: TINY, baseUrl: await start({ window: 20_480 }) },
      })
      const { id: session } = await box.api.openSession({ cwd: box.project })
      for (const text of [FIRST, ...Array(5).fill(filler(300))])
        expect(await say(box, session, text)).toMatchObject({ status: 'completed' })
      expect(await codes(box, session)).toContain('compacted')
      const { used, window } = (await box.api.getSession({ session })).context
      expect([window, used < window]).toEqual([20_480, true])
    },
  )
}
