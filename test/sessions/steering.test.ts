import { expect, test } from 'vitest'
import { deferred } from '../support/deferred.js'
import { callTool, runCommands, sandbox, steps, writeFile } from '../support/index.js'
import { eventsOf, isAlive, statusOf, turn } from '../support/inspect.js'

const PNG = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=='
const bothWrites = { tools: [...writeFile('one', '1').tools, ...runCommands('echo 2 > two').tools] }
const until = (box, session, status) => expect.poll(() => statusOf(box, session)).toBe(status)

test('a STOP sent while the model writes its reply prevents both writes, within the same turn', async () => {
  const sent = deferred()
  const box = await sandbox({
    script: async ({ prompt }) =>
      prompt.includes('STOP') ? { text: 'Stopped.' } : sent.promise.then(() => bothWrites),
  })
  const { id: session } = await box.api.openSession({ cwd: box.project, permissionMode: 'bypassPermissions' })
  const first = await box.api.sendPrompt({ session, text: 'Write two files.' })
  await expect.poll(() => box.model.requests).toHaveLength(1)
  const attachments = [{ name: 'dot.png', data: PNG }]
  const steer = await box.api.sendPrompt({ session, text: 'STOP do not write those files', steer: true, attachments })
  sent.resolve()
  await until(box, session, 'idle')

  expect([box.exists('one'), box.exists('two')]).toEqual([false, false])
  expect(box.model.requests).toHaveLength(2)
  expect(box.model.requests[1].raw).toMatch(/Write two files.*not run.*not run.*STOP do not/s)
  expect(box.model.requests[1].raw).toContain(PNG)
  const ofTurns = (await eventsOf(box, session)).filter((event) => 'turnId' in event)
  expect(ofTurns.map(({ type, turnId, status }) => [type, turnId, status])).toEqual([
    ['turn.started', first.turnId, undefined],
    ['turn.queued', steer.turnId, undefined],
    ['turn.joined', steer.turnId, undefined],
    ['turn.ended', steer.turnId, 'completed'],
    ['turn.ended', first.turnId, 'completed'],
  ])
})

test('steering closes an approval and stops waiting for a command, while a plain prompt queues', async () => {
  const replies = { Ask: writeFile('one', '1'), Wait: runCommands('sleep 600') }
  const box = await sandbox({
    script: ({ prompt, step }) => (step === 0 && replies[/Ask|Wait/.exec(prompt)?.[0]]) || { text: 'Heard.' },
    config: { permissions: { allow: ['Bash(sleep:*)'] } },
  })
  const { id: session } = await box.api.openSession({ cwd: box.project })
  await box.api.sendPrompt({ session, text: 'Ask.' })
  await until(box, session, 'waiting')
  await box.api.sendPrompt({ session, text: 'Later.' })
  expect(await statusOf(box, session)).toBe('waiting')
  await box.api.sendPrompt({ session, text: 'Wait.', steer: true })
  await expect.poll(async () => (await eventsOf(box, session, 'tool.decided')).at(-1)?.allowed).toBe(true)
  await box.api.sendPrompt({ session, text: 'Enough.', steer: true })
  await until(box, session, 'idle')

  expect(box.model.requests.map(({ prompt }) => /Ask|Wait|Enough|Later/.exec(prompt)[0])).toEqual([
    'Ask',
    'Wait',
    'Enough',
    'Later',
  ])
  expect(await box.api.listJobs({ session })).toMatchObject([{ command: 'sleep 600', status: 'running' }])
  expect(box.exists('one')).toBe(false)
})

test('Stop holds the queue, a second Stop or Withdraw does no harm, and a queued prompt follows a model switch', async () => {
  const box = await sandbox({ script: ({ prompt }) => ({ text: 'On it.', hang: !prompt.includes('Quick') }) })
  const { id: session } = await box.api.openSession({ cwd: box.project })
  const send = async (text) => (await box.api.sendPrompt({ session, text })).turnId
  const [first, second] = [await send('First.'), await send('Second.')]
  await expect.poll(() => box.model.requests).toHaveLength(1)
  for (const _ of [1, 2]) await box.api.cancelTurn({ session, turnId: first })
  await until(box, session, 'idle')
  expect(await eventsOf(box, session, 'turn.started')).toHaveLength(1)

  await box.api.runQueue({ session })
  await expect.poll(() => box.model.requests).toHaveLength(2)
  await box.api.cancelTurn({ session, turnId: second, ifQueued: true })
  const third = (async () => {
    for await (const _ of box.api.runTurn({ session, text: 'Quick.' }));
  })()
  await expect.poll(() => eventsOf(box, session, 'turn.queued')).toHaveLength(2)
  expect(await statusOf(box, session)).toBe('running')
  await box.api.updateSession({ session, model: 'vendor/other' })
  // A program waits for that one, so it goes on.
  await box.api.cancelTurn({ session })
  await third
  expect(box.model.requests.map(({ model }) => model)).toEqual([
    'vendor/test-model',
    'vendor/test-model',
    'vendor/other',
  ])
})

test('a question is offered only when someone can answer, and a plan is approved in one step', async () => {
  const question = callTool('ask_question', { question: 'Which name?', options: ['a', 'b'] })
  const box = await sandbox()
  box.model.script = ({ prompt, step }) =>
    step
      ? { text: 'Done.' }
      : prompt.includes('approved')
        ? writeFile('c', 'x')
        : prompt.includes('Plan')
          ? question
          : { text: 'Hello.' }
  await turn(box, ['Hello.'])
  expect(String(box.model.requests[0].tools)).not.toContain('ask_question')

  const { id: session } = await box.api.openSession({ cwd: box.project, permissionMode: 'plan' })
  for await (const event of box.api.runTurn({ session, text: 'Plan.' })) {
    if (event.type !== 'request.opened') continue
    expect(event.request).toEqual({ kind: 'question', question: 'Which name?', options: ['a', 'b'] })
    await box.api.answerRequest({ session, requestId: event.requestId, answer: { text: 'Neither: c.' } })
  }
  expect(box.model.requests.at(-1).toolResults[0]).toContain('Neither: c.')
  await box.api.approvePlan({ session, permissionMode: 'acceptEdits' })
  await expect.poll(() => box.exists('c')).toBe(true)
  expect(box.model.requests.at(-1).prompt).toContain('Plan mode has ended')
  expect((await box.api.getSession({ session })).permissionMode).toBe('acceptEdits')
})

test('three sub-agents run at once under the parent, even with one slot, and die with the server', async () => {
  const all = deferred()
  const waiting = new Set()
  const agents = ['denied', 'asks', 'allowed'].map((name) => ({ name, task: `Task ${name}` }))
  const calls = {
    denied: runCommands('rm kept'),
    asks: writeFile('asked', 'x'),
    allowed: writeFile('docs/a', 'x'),
    hang: runCommands('echo $$ > docs/pid; sleep 600'),
  }
  const box = await sandbox({
    config: {
      permissions: { deny: ['Bash(rm:*)'], allow: ['Edit(docs/**)', 'Bash(echo:*)', 'Bash(sleep:*)'] },
      sessions: { maxLive: 1 },
    },
  })
  box.write('kept', '')
  box.model.script = async ({ prompt, step }) => {
    const name = /Task (\w+)/.exec(prompt)?.[1]
    if (step) return { text: `Report of ${name}.` }
    if (prompt.includes('Hello')) return { text: 'Hello.' }
    if (!name)
      return callTool(
        'spawn_agent',
        prompt.includes('Again') ? { systemPrompt: 'Help.', task: 'Task hang' } : { agents },
      )
    if (waiting.add(name).size === 3) all.resolve()
    return all.promise.then(() => calls[name])
  }
  const { id: session } = await box.api.openSession({ cwd: box.project })
  const events = []
  for await (const event of box.api.runTurn({ session, text: 'Delegate.' })) {
    events.push(event)
    if (event.type === 'request.opened')
      await box.api.answerRequest({ session, requestId: event.requestId, answer: { decision: 'allow' } })
  }
  const of = (wanted) => events.filter(({ type }) => type === wanted)
  expect(of('request.opened').map(({ request }) => request.agent)).toEqual(['asks'])
  expect(['kept', 'asked', 'docs/a'].map(box.exists)).toEqual([true, true, true])
  expect(of('tool.ended')[0].output).toMatch(/Report of denied.*Report of asks.*Report of allowed/s)
  expect(of('turn.ended')[0]).toMatchObject({ status: 'completed', usage: { inputTokens: 8000 } })
  expect(of('changes')[0].files.map(({ path }) => path)).toEqual(['asked', 'docs/a'])
  const children = async () => (await box.api.listSessions({})).filter(({ parentId }) => parentId === session)
  expect((await children()).map(({ title, status }) => `${title} ${status}`).sort()).toEqual([
    'allowed dormant',
    'asks dormant',
    'denied dormant',
  ])

  await box.api.sendPrompt({ session, text: 'Again.' })
  await expect.poll(() => box.exists('docs/pid') && box.read('docs/pid')).toMatch(/\d/)
  const pids = (await box.api.listSessions({})).flatMap(({ pid }) => pid ?? [])
  expect(pids).toHaveLength(2)
  process.kill((await box.api.serverStatus({})).pid, 'SIGKILL')
  await expect.poll(() => [...pids, Number(box.read('docs/pid'))].filter(isAlive)).toEqual([])
  expect(await turn(box, ['--resume', session, 'Hello.'])).toMatchObject({ status: 'completed', text: 'Hello.' })
  await box.api.removeSession({ session })
  expect(await box.api.listSessions({})).toEqual([])
})

test('a defined agent gets its prompt and only its tools, Cline offers none of its own, and depth is bounded', async () => {
  const box = await sandbox()
  box.write(
    '.cline/agents/reader.yaml',
    '---\nname: reader\ndescription: Reads\ntools: [read_files]\n---\nYou only read.',
  )
  await box.api.trustProject({
    cwd: box.project,
    digest: (await box.api.getProject({ cwd: box.project })).trust.digest,
  })
  const deeper = callTool('spawn_agent', { task: 'Deeper.' })
  const first = steps(callTool('subagent_reader', { prompt: 'Write.' }), deeper)
  box.model.script = (request) => {
    const { prompt, step, tools } = request
    if (prompt.includes('Begin')) return first(request)
    if (step) return { text: 'Done.' }
    return prompt.includes('Write')
      ? writeFile('made', 'x')
      : tools.includes('oneworks__spawn_agent')
        ? deeper
        : { text: 'Bottom.' }
  }
  expect(await turn(box, ['--yolo', 'Begin.'])).toMatchObject({ status: 'completed' })
  const { requests } = box.model
  expect(requests[0].tools.filter((name) => /agent|ux_verifier|team_/.test(name))).toEqual([
    'oneworks__spawn_agent',
    'oneworks__subagent_reader',
  ])
  expect(requests[1].raw).toContain('You only read.')
  expect(requests[2].toolResults[0]).toContain('may use only read_files')
  expect(box.exists('made')).toBe(false)
  expect(await box.api.listSessions({})).toHaveLength(4)
})
