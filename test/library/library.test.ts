import { describe, expect, onTestFinished, test } from 'vitest'
import { connect, createHost } from '../../src/library/index.js'
import { deferred } from '../support/deferred.js'
import { callTool, runCommands, sandbox, steps, writeFile } from '../support/index.js'

const script = ({ prompt, step }) => {
  if (prompt.includes('hang')) return { text: 'Thinking', hang: true }
  const file = /touch (\w+)/.exec(prompt)?.[1]
  return file && step === 0 ? runCommands(`touch ${file}`) : { text: ['All ', 'done.'] }
}

async function until(events, type) {
  for await (const event of events) if (event.type === type) return event
  throw new Error(`The events ended without ${type}.`)
}

describe.each([
  ['connect', connect],
  ['createHost', createHost],
])('%s', (_, open) => {
  async function start() {
    const box = await sandbox({ script })
    const oneworks = await open({ cwd: box.project, home: box.home, env: box.env })
    onTestFinished(() => oneworks.close())
    return { box, oneworks }
  }

  test('a session is prompted, stopped, resumed, found and removed', async () => {
    const { box, oneworks } = await start()
    const session = await oneworks.create({ name: 'first' })
    const turn = session.prompt('Remember heron', { attachments: [{ name: 'a.txt', data: Buffer.from('żuraw') }] })
    expect(await turn).toMatchObject({ sessionId: session.id, status: 'completed', text: 'All done.', error: null })
    expect(box.model.requests[0]?.raw).toContain('żuraw')
    const types = []
    for await (const { type } of turn) types.push(type)
    expect([types[0], types.at(-1)]).toEqual(['turn.started', 'turn.ended'])

    await session.stop()
    expect(await session.info()).toMatchObject({ pid: null, status: 'dormant' })
    const resumed = await oneworks.resume('first')
    const results = await Promise.all([resumed.prompt('Second'), resumed.prompt('Third')])
    expect(results.map(({ text, usage }) => [text, usage?.outputTokens])).toEqual(Array(2).fill(['All done.', 20]))
    expect(box.model.requests.at(-1)?.raw).toContain('Remember heron')
    expect((await session.transcript()).items.filter(({ kind }) => kind === 'user')).toHaveLength(3)
    expect(await oneworks.search('heron')).toMatchObject([{ sessionId: session.id }])

    await session.remove()
    expect(await oneworks.list()).toEqual([])
    await expect(oneworks.resume('first')).rejects.toMatchObject({ name: 'OneworksError', code: 'session_not_found' })
    await expect(until(session.prompt('Gone'), 'text')).rejects.toMatchObject({ code: 'session_not_found' })
  })

  test('no request hangs by accident, and a signal or closing cancels a turn', async () => {
    const started = await start()
    await answersRequests(started)
    await obeysSignals(started)
  })

  /** A request is rejected, handled or left to wait. */
  async function answersRequests({ box, oneworks }) {
    const session = await oneworks.create()
    // Offering questions in only some turns would take a new Cline each time.
    const attended = (text, onRequest) => session.prompt(text, { onRequest, questions: false })
    await session.prompt('touch unattended')
    await attended('touch allowed', () => ({ decision: 'allow' }))
    await attended('touch denied', async () => ({ decision: 'deny' }))

    const waiting = attended('touch waited', 'wait')
    const { requestId } = await until(waiting, 'request.opened')
    await session.answer(requestId, { decision: 'allow' })
    await expect(session.answer(requestId, { decision: 'deny' })).rejects.toMatchObject({ code: 'request_closed' })
    await waiting

    let handlerSignal: AbortSignal | undefined
    const overtaken = attended('touch overtaken', (_, signal) => {
      handlerSignal = signal
      return new Promise(() => {})
    })
    await session.answer((await until(overtaken, 'request.opened')).requestId, { decision: 'deny' })
    expect((await overtaken).status).toBe('completed')
    expect(handlerSignal?.aborted).toBe(true)

    const broken = attended('touch broken', () => Promise.reject(new Error('My bug')))
    await expect(broken).rejects.toThrow('My bug')
    expect((await session.prompt('Still there?')).status).toBe('completed')
    const made = ['unattended', 'allowed', 'denied', 'waited', 'overtaken', 'broken'].filter(box.exists)
    expect(made).toEqual(['allowed', 'waited'])
  }

  /** A signal cancels its own turn, whenever it aborts, and closing cancels the rest. */
  async function obeysSignals({ box, oneworks }) {
    const session = await oneworks.create()
    expect((await session.prompt('never', { signal: AbortSignal.abort() })).status).toBe('cancelled')
    expect((await session.transcript()).items).toEqual([])

    const [first, second] = [new AbortController(), new AbortController()]
    const running = session.prompt('hang', { signal: first.signal })
    await until(running, 'text')
    const queued = session.prompt('never', { signal: second.signal })
    second.abort()
    expect((await queued).status).toBe('cancelled')
    expect((await session.info()).status).toBe('running')
    first.abort()
    expect(await running).toMatchObject({ status: 'cancelled', text: 'Thinking' })
    expect(box.model.requests.map(({ raw }) => raw).join()).not.toContain('>never<')

    const last = session.prompt('hang')
    await until(last, 'text')
    const following = until(session.events(), 'no such event').catch((error) => error.message)
    await oneworks.close()
    expect((await last).status).toBe('cancelled')
    expect(await following).toContain('The events ended')
    await expect(session.info()).rejects.toMatchObject({ code: 'closed' })
    await expect.poll(async () => (await box.json(['list', '--json']))[0].status).not.toBe('running')
  }

  test('a wrong value or an unknown option is refused, and nothing starts', async () => {
    const { box, oneworks } = await start()
    const refused = (work, words) =>
      expect(work).rejects.toMatchObject({ code: 'usage', message: expect.stringMatching(words) })
    await refused(oneworks.create({ permissionMode: 'readonly' }), /permissionMode.*plan/)
    await refused(oneworks.create({ permisionMode: 'plan' }), /"permisionMode".*nearest.*"permissionMode"/)
    await refused(oneworks.create({ modePerTurn: true }), /no option "modePerTurn"/)
    await refused(oneworks.list({ allProject: true }), /"allProjects"/)
    await refused((async () => open({ home: box.home, cdw: '.' }))(), /"cwd"/)
    expect(await oneworks.list()).toEqual([])
    const session = await oneworks.create({ permissionMode: 'plan', name: undefined })
    await refused(session.update({ permissionMode: 'readonly' }), /permissionMode/)
    await refused(session.prompt('Hello', { timeout: 5 }), /"timeoutSeconds"|"timeout"/)
    await refused(session.prompt('Hello', { timeoutSeconds: -1 }), /timeoutSeconds/)
    await refused(session.prompt('Hello', { onRequest: 'allow' }), /onRequest/)
    await refused(session.remove({ forse: true }), /"force"/)
    await refused(session.answer('one', { decision: 'yes' }), /answer/)
    expect([(await session.info()).permissionMode, box.model.requests]).toEqual(['plan', []])
  })

  test('plans, questions, steering, jobs, changes and retries have their methods', async () => {
    const { box, oneworks } = await start()
    const session = await oneworks.create({ permissionMode: 'plan' })
    box.model.script = steps(callTool('ask_question', { question: 'Which?', options: ['Red', 'Blue'] }))
    for (const [onRequest, heard] of [
      [({ options }) => ({ text: options[1] }), 'Blue'],
      [() => ({ decision: 'allow' }), 'not answered'],
      [({ call }) => ({ decision: call.kind === 'edit' ? 'allow' : 'deny' }), 'not answered'],
    ]) {
      expect((await session.prompt('Plan it', { onRequest })).status).toBe('completed')
      expect(box.model.requests.at(-1).toolResults[0]).toContain(heard)
    }

    box.model.script = steps(writeFile('plan.txt', 'done\n'), runCommands('touch unasked && mkdir unmade'))
    expect((await session.approvePlan('acceptEdits')).error).toMatchObject({
      code: 'approval_required',
      hint: expect.stringContaining('the rules Bash(touch unasked), Bash(mkdir unmade), or'),
    })
    expect((await session.diff()).files).toMatchObject([{ path: 'plan.txt', status: 'added' }])
    expect([(await session.undo()).files, box.exists('plan.txt')]).toEqual([['plan.txt'], false])
    expect([(await session.redo()).files, box.exists('plan.txt')]).toEqual([['plan.txt'], true])

    const gate = deferred<void>()
    box.model.script = ({ prompt }) =>
      gate.promise.then(() => (prompt.endsWith('STOP') ? { text: 'Stopped.' } : writeFile('late.txt', 'x')))
    const requests = box.model.requests.length
    const first = session.prompt('Write')
    await expect.poll(() => box.model.requests.length).toBe(requests + 1)
    const [steering, watching] = [session.prompt('STOP', { steer: true }), session.wait()]
    await Promise.all([until(steering, 'turn.queued'), until(watching, 'turn.started')])
    gate.resolve()
    expect(await Promise.all([first, steering, watching])).toMatchObject(
      Array(3).fill({ status: 'completed', text: 'Stopped.' }),
    )
    expect(box.exists('late.txt')).toBe(false)

    box.model.script = () => ({ error: { status: 400, message: 'No such thing.' } })
    expect((await session.prompt('Serve')).status).toBe('failed')
    box.model.script = steps(callTool('run_commands', { commands: ['touch up; echo up; sleep 600'], background: true }))
    const retried = session.retry({ onRequest: () => ({ decision: 'allow' }), questions: false })
    expect((await retried).text).toBe('Done.')
    const [{ id }] = await session.jobs()
    await expect.poll(async () => (await session.readJob(id)).text).toBe('up\n')
    expect((await session.killJob(id)).status).toBe('killed')
    const { turnId } = await until(retried, 'turn.started')
    expect(await session.rewind(turnId, { what: 'conversation' })).toMatchObject({
      text: 'Serve',
      forkId: expect.any(String),
    })
    box.model.script = () => ({ text: 'A summary of the work.' })
    expect((await session.compact({ focus: 'the plan' })).status).toBe('completed')

    box.write('servers.json', JSON.stringify({ mcpServers: { docs: { command: 'node' } } }))
    expect((await oneworks.importConfig('servers.json', { dryRun: true })).brought).toMatchObject([{ name: 'docs' }])
    expect(await oneworks.models()).toBeInstanceOf(Array)
    await expect(session.apply()).rejects.toThrow(/worktree/)
    await session.remove({ force: true })
  })
})

test('createHost refuses a home that the server owns', async () => {
  const box = await sandbox()
  await box.api.listSessions({})
  await expect(createHost({ home: box.home, env: box.env })).rejects.toMatchObject({ code: 'home_in_use' })
})
