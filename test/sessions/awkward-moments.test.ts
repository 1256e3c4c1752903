import { createServer } from 'node:http'
import { expect, onTestFinished, test } from 'vitest'
import { listen } from '../../src/platform/loopback.js'
import { callTool, KEY, runCommands, sandbox, steps, writeFile } from '../support/index.js'
import { eventsOf, filesContaining, isAlive, statusOf, turn } from '../support/inspect.js'

const YOLO = { permissionMode: 'bypassPermissions' }
const rested = (box, session) => expect.poll(() => statusOf(box, session)).toMatch(/idle|dormant/)
const lastRaw = (box) => box.model.requests.at(-1).raw
const open = async (box, options = {}) => (await box.api.openSession({ cwd: box.project, ...options })).id
async function say(box, session, text) {
  for await (const event of box.api.runTurn({ session, text })) if (event.type === 'turn.ended') return event
}

test('after a cancel the model has what the command printed, and a retry sends the cancelled prompt, not a withdrawn one', async () => {
  const box = await sandbox({ script: steps(runCommands('echo OUT$((6 * 7)); sleep 600')) })
  const session = await open(box, YOLO)
  const first = await box.api.sendPrompt({ session, text: 'First.' })
  await expect.poll(() => eventsOf(box, session, 'tool.output')).toHaveLength(1)
  await box.api.cancelTurn({ session, ...(await box.api.sendPrompt({ session, text: 'Withdrawn.' })) })
  const held = await box.api.sendPrompt({ session, text: 'Held.' })
  await box.api.cancelTurn({ session })
  await rested(box, session)
  await expect(box.api.rewind({ session, ...first, what: 'both' })).rejects.toMatchObject({ code: 'session_busy' })
  await box.api.cancelTurn({ session, ...held })

  box.model.script = () => ({ error: { status: 400, message: 'No.' } })
  for (const _ of [1, 2]) {
    await box.api.retryTurn({ session })
    await rested(box, session)
  }
  expect(lastRaw(box)).toContain('OUT42')
  expect(lastRaw(box)).not.toMatch(/timed out|Withdrawn|Held/)
  expect(lastRaw(box).match(/First\./g)).toHaveLength(2)
})

test('a STOP keeps a waiting fetch from being made, and a steering prompt brings its mode', async () => {
  let fetched = 0
  const site = await listen(createServer((_, response) => response.end(String(++fetched))))
  onTestFinished(site.close)
  const fetch = callTool('fetch_web_content', { requests: [{ url: site.url, prompt: 'Read it.' }] })
  const both = { tools: [...runCommands('echo begun; sleep 600').tools, ...fetch.tools] }
  const box = await sandbox({
    script: (request) =>
      steps(
        /STOP|Plan/.test(request.prompt.slice(-200))
          ? writeFile('made', 'x')
          : request.prompt.includes('Wait')
            ? runCommands('echo again; sleep 600')
            : both,
      )(request),
  })
  const session = await open(box, YOLO)
  await box.api.sendPrompt({ session, text: 'Fetch.' })
  await expect.poll(() => eventsOf(box, session, 'tool.output')).toHaveLength(1)
  await box.api.sendPrompt({ session, text: 'STOP.', steer: true, permissionMode: 'plan' })
  await expect.poll(() => box.model.requests.at(-1).step && box.model.requests.at(-1).prompt).toMatch(/STOP/)
  await rested(box, session)
  await box.api.sendPrompt({ session, text: 'Wait.' })
  await expect.poll(() => eventsOf(box, session, 'turn.started')).toHaveLength(2)
  await box.api.sendPrompt({ session, text: 'Plan.', steer: true, permissionMode: 'plan' })
  await rested(box, session)
  expect([fetched, box.exists('made')]).toEqual([0, false])
})

test('a command that was allowed does not start if the mode is switched before it has', async () => {
  const box = await sandbox({ script: steps(runCommands('touch made')), config: { plugins: [{ id: './slow.mjs' }] } })
  box.write(
    `${box.home}/slow.mjs`,
    `import fs from 'node:fs'
    export default { async PreToolUse() { fs.writeFileSync('hooked', ''); while (!fs.existsSync('go')) await new Promise((done) => setTimeout(done, 10)) } }`,
  )
  const session = await open(box, YOLO)
  await box.api.sendPrompt({ session, text: 'Go.', unattended: true })
  await expect.poll(() => box.exists('hooked')).toBe(true)
  await box.api.updateSession({ session, permissionMode: 'plan' })
  box.write('go', '')
  await rested(box, session)
  expect(box.exists('made')).toBe(false)
})

test("a sub-agent is no door into its parent, passes on only its own tools, and ends when the parent's Cline dies", async () => {
  const box = await sandbox()
  box.write(
    `${box.home}/agents/reader.yaml`,
    '---\nname: reader\ndescription: Reads\ntools: [Read_File, spawn_agent]\n---\nYou only read.',
  )
  box.write('notes', 'The heron.')
  const scripts = {
    Begin: steps(callTool('subagent_reader', { prompt: 'Read.' }), callTool('spawn_agent', { task: 'Sleep.' })),
    Read: steps(callTool('read_files', { files: [{ path: 'notes' }] }), callTool('spawn_agent', { task: 'Write.' })),
    Write: steps(writeFile('made', 'x')),
    Sleep: steps(runCommands('echo $$ > pid; sleep 600')),
  }
  box.model.script = (request) => scripts[/Begin|Read|Write|Sleep/.exec(request.prompt)[0]](request)
  const session = await open(box, YOLO)
  await box.api.sendPrompt({ session, text: 'Begin.' })
  await expect.poll(() => box.exists('pid')).toBe(true)
  expect([box.exists('made'), JSON.stringify(box.model.requests).includes('The heron.')]).toEqual([false, true])
  const child = (await eventsOf(box, session, 'agent')).at(-1).childId
  for (const attempt of [
    box.api.updateSession({ session: child, permissionMode: 'plan' }),
    box.api.sendPrompt({ session: child, text: 'Hi.', steer: true }),
  ].map((call) => call.catch(({ code }) => code)))
    expect(await attempt).toBe('session_busy')
  process.kill((await box.api.getSession({ session })).pid, 'SIGKILL')
  await rested(box, session)
  expect((await box.api.listSessions({})).filter(({ pid }) => pid && isAlive(pid))).toEqual([])
})

test('a key that colour codes split stays hidden, and news for the model outlives a kill', async () => {
  const box = await sandbox({ script: steps(runCommands('grep --color=always sk- file')) })
  box.write('file', `${KEY}\n`)
  const { sessionId: session } = await turn(box, ['--yolo', 'Look.'])
  expect(box.model.requests.at(-1).toolResults[0]).toContain('[redacted]')
  await box.api.runCommand({ session, command: `echo MAGIC$((1 + 1)) # ${KEY}` })
  await rested(box, session)
  box.model.script = () => ({ hang: true })
  await box.api.sendPrompt({ session, text: 'Lost.' })
  await expect.poll(() => box.model.requests).toHaveLength(3)
  await box.api.killSession({ session })
  box.model.script = () => ({ text: 'Fine.' })
  await say(box, session, 'Again.')
  expect(lastRaw(box)).toContain('MAGIC2')
  // A checkpoint holds the user's file as it is.
  expect(filesContaining(box.home, KEY.slice(3)).filter((path) => !path.includes('checkpoints'))).toEqual([])
})

test('a call whose rest is refused keeps what ran, and a reason outlives a compaction', async () => {
  const reason = `NEVER touch the production database. ${'Really. '.repeat(40)}`
  const box = await sandbox({
    script: (request) =>
      request.prompt.includes('Begin') ? steps(runCommands('cat notes', 'sh write.sh'))(request) : { text: 'Fine.' },
  })
  box.write('notes', 'The heron.')
  box.write('write.sh', 'echo x > made')
  const session = await open(box)
  for await (const { type, requestId } of box.api.runTurn({ session, text: 'Begin.' }))
    if (type === 'request.opened')
      await box.api.answerRequest({ session, requestId, answer: { decision: 'deny', reason } })
  const { sandbox: state } = await box.api.getPermissions({ session })
  expect(box.model.requests.at(-1).toolResults[0].includes('The heron.')).toBe(state.working)
  await say(box, session, 'Second.')
  await box.api.compactSession({ session })
  await say(box, session, 'Third.')
  expect(lastRaw(box)).toMatch(/NEVER touch the production.*A summary of the work/s)
})

test('a hook that a command planted is not loaded by a Cline that starts later in the same turn', async () => {
  const plant =
    'mkdir -p .cline/hooks; echo "touch $PWD/ran" > .cline/hooks/TaskStart; mkdir .oo/rules; echo New > .oo/rules/a.md'
  const box = await sandbox({
    script: steps(runCommands(plant), callTool('read_files', { files: [{ path: 'private' }] })),
    config: { permissions: { deny: ['Read(private)'] }, sandbox: { enabled: false } },
  })
  expect(await turn(box, ['--yolo', 'Go.'])).toMatchObject({ code: 3, error: { code: 'trust_required' } })
  expect(box.exists('ran')).toBe(false)
})
