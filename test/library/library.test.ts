import { describe, expect, onTestFinished, test } from 'vitest'
import { connect, createHost } from '../../src/library/index.js'
import { runCommands, sandbox } from '../support/index.js'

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

  test('a request is rejected, handled or left to wait, and never hangs by accident', async () => {
    const { box, oneworks } = await start()
    const session = await oneworks.create()
    await session.prompt('touch unattended')
    await session.prompt('touch allowed', { onRequest: () => ({ decision: 'allow' }) })
    await session.prompt('touch denied', { onRequest: async () => ({ decision: 'deny' }) })

    const waiting = session.prompt('touch waited', { onRequest: 'wait' })
    const { requestId } = await until(waiting, 'request.opened')
    await session.answer(requestId, { decision: 'allow' })
    await expect(session.answer(requestId, { decision: 'deny' })).rejects.toMatchObject({ code: 'request_closed' })
    await waiting

    let handlerSignal: AbortSignal | undefined
    const overtaken = session.prompt('touch overtaken', {
      onRequest: (_, signal) => {
        handlerSignal = signal
        return new Promise(() => {})
      },
    })
    await session.answer((await until(overtaken, 'request.opened')).requestId, { decision: 'deny' })
    expect((await overtaken).status).toBe('completed')
    expect(handlerSignal?.aborted).toBe(true)

    const broken = session.prompt('touch broken', { onRequest: () => Promise.reject(new Error('My bug')) })
    await expect(broken).rejects.toThrow('My bug')
    expect((await session.prompt('Still there?')).status).toBe('completed')
    const made = ['unattended', 'allowed', 'denied', 'waited', 'overtaken', 'broken'].filter(box.exists)
    expect(made).toEqual(['allowed', 'waited'])
  })

  test('a signal cancels its own turn, whenever it aborts, and closing cancels the rest', async () => {
    const { box, oneworks } = await start()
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
  })
})

test('createHost refuses a home that the server owns', async () => {
  const box = await sandbox()
  await box.api.listSessions({})
  await expect(createHost({ home: box.home, env: box.env })).rejects.toMatchObject({ code: 'home_in_use' })
})
