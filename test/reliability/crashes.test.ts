import { setTimeout as sleep } from 'node:timers/promises'
import { describe, expect, it } from 'vitest'
import { runCommands, sandbox, steps } from '../support/index.js'
import { eventsOf, inBackground, isAlive, statusOf, turn } from '../support/inspect.js'

const hanging = (text: string) => () => ({ text, hang: true })
const said = async (box, session) => (await eventsOf(box, session, 'text')).map(({ text }) => text).join('')
const count = (text: string, part: string) => text.split(part).length - 1
const killServer = async (box) => process.kill((await box.api.serverStatus({})).pid, 'SIGKILL')

describe('after a crash', () => {
  it('a read that the dying server accepted is answered by the next, and a write is not sent twice', async () => {
    const box = await sandbox()
    const { id } = await box.api.openSession({ cwd: box.project })
    const { pid } = await box.api.serverStatus({})
    process.kill(pid, 'SIGSTOP')
    const calls = Promise.allSettled([box.api.getSession({ session: id }), box.api.openSession({ cwd: box.project })])
    await sleep(50)
    process.kill(pid, 'SIGKILL')
    expect(await calls).toMatchObject([{ value: { id } }, { reason: { code: 'server_lost' } }])
  })

  it('the model is told what Cline lost in a first turn, in a later one, and at a cancel, each once', async () => {
    const box = await sandbox({ script: hanging('partial-one.') })
    const session = await inBackground(box, 'prompt-one')
    const interrupt = async (text, how) => {
      await expect.poll(() => said(box, session)).toContain(text)
      await how(await box.api.getSession({ session }))
      await expect.poll(() => statusOf(box, session)).toMatch(/dormant|idle/)
    }
    const killCline = ({ pid }) => process.kill(pid, 'SIGKILL')
    await interrupt('partial-one', killCline)
    const { nativeSessionId } = await box.api.getSession({ session })

    box.model.script = () => ({ text: 'Whole.' })
    expect(await turn(box, ['--resume', session, 'prompt-two'])).toMatchObject({
      code: 0,
      stderr: expect.stringContaining('interrupted turn'),
    })
    box.model.script = hanging('partial-three.')
    await inBackground(box, '--resume', session, 'prompt-three')
    await interrupt('partial-three', killCline)
    box.model.script = hanging('partial-four.')
    await inBackground(box, '--resume', session, 'prompt-four')
    await interrupt('partial-four', () => box.run(['stop', session]))
    box.model.script = () => ({ text: 'Whole.' })
    await turn(box, ['--resume', session, 'prompt-five'])
    await turn(box, ['--resume', session, 'prompt-six'])

    const parts = [
      'prompt-one',
      'partial-one',
      'prompt-two',
      'prompt-three',
      'partial-three',
      'prompt-four',
      'partial-four',
      'prompt-five',
    ]
    expect(parts.map((part) => [part, count(box.model.requests.at(-1).raw, part)])).toEqual(
      parts.map((part) => [part, 1]),
    )
    const endings = (await eventsOf(box, session, 'turn.ended')).map(({ status }) => status)
    expect(endings).toEqual(['interrupted', 'completed', 'interrupted', 'cancelled', 'completed', 'completed'])
    expect(await box.api.getSession({ session })).toMatchObject({ nativeSessionId })
  })

  it('of Cline as it starts, the prompt is not forgotten', async () => {
    const box = await sandbox()
    const session = await inBackground(box, 'prompt-one')
    await expect.poll(async () => (await box.api.getSession({ session })).pid, { interval: 2 }).not.toBeNull()
    process.kill((await box.api.getSession({ session })).pid, 'SIGKILL')
    await expect.poll(() => eventsOf(box, session, 'turn.ended')).toMatchObject([{ status: 'interrupted' }])
    await turn(box, ['--resume', session, 'prompt-two'])
    expect(box.model.requests.at(-1).raw).toContain('prompt-one')
  })

  it('of the server, the open turn, tool and request close, and a queued prompt waits for a person', async () => {
    const box = await sandbox({ script: steps({ text: 'About to ask.', ...runCommands('touch never') }) })
    const session = await inBackground(box, 'first')
    await expect.poll(() => statusOf(box, session)).toBe('waiting')
    const waiter = box.start(['-p', '--output-format', 'json', '--resume', session, 'second'])
    waiter.child.stdin.end()
    await expect.poll(() => waiter.output.stderr).toContain('Queued')
    await killServer(box)
    expect(JSON.parse((await waiter.done).stdout)).toMatchObject({
      status: 'interrupted',
      sessionId: session,
      error: { code: 'server_lost' },
    })

    // A killed server's socket can take one more request before the kernel has closed it.
    await expect.poll(() => statusOf(box, session)).toBe('dormant')
    expect((await eventsOf(box, session)).slice(-4)).toMatchObject([
      { type: 'request.closed', answer: null },
      { type: 'tool.ended', status: 'interrupted' },
      { type: 'turn.ended', status: 'interrupted' },
      { type: 'notice', code: 'prompt_held', text: expect.stringContaining('second') },
    ])
    box.model.script = ({ prompt }) => ({ text: `re ${prompt.split('\n').at(-1)}` })
    expect(await turn(box, ['--resume', session, 'third'])).toMatchObject({ code: 0, text: 're third' })
    expect(await statusOf(box, session)).toBe('idle')
    await box.api.runQueue({ session })
    await expect.poll(() => said(box, session)).toContain('re second')
    expect(box.exists('never')).toBe(false)
  })

  it('of a --print client, its turn is cancelled; Ctrl-C does the same and exits 130', async () => {
    const box = await sandbox({ script: hanging('Working.') })
    for (const signal of ['SIGKILL', 'SIGINT']) {
      const client = box.start(['-p', '--name', signal, 'work'])
      client.child.stdin.end()
      await expect.poll(() => client.output.stdout).toBe('Working.')
      client.child.kill(signal)
      expect((await client.done).code).toBe(signal === 'SIGINT' ? 130 : null)
      await expect.poll(() => eventsOf(box, signal, 'turn.ended')).toMatchObject([{ status: 'cancelled' }])
    }
  })
})

describe('no process of a session outlives', () => {
  const jobs = [
    'sleep 300 >/dev/null 2>&1 & echo $! >> pids',
    `node -e "const c = require('child_process').spawn('sleep', ['300'], { detached: true, stdio: 'ignore' }); c.unref(); console.log(c.pid)" >> pids`,
    'env -i /bin/sleep 300 & echo $! $$ >> pids; echo done >> pids; wait',
  ]
  const endings = {
    stop: (box, { id }) => box.run(['stop', id]),
    kill: (box, { id }) => box.run(['kill', id]),
    rm: (box, { id }) => box.run(['rm', id]),
    'server stop': (box) => box.run(['server', 'stop']),
    'a crash of Cline': (_, { pid }) => process.kill(pid, 'SIGKILL'),
    'a crash of the server': killServer,
  }
  it.each(Object.keys(endings))('%s', async (name) => {
    const box = await sandbox({ script: steps(runCommands(jobs.join('\n'))) })
    const id = await inBackground(box, '--yolo', 'start jobs')
    await expect.poll(() => box.exists('pids') && box.read('pids')).toContain('done')
    const session = await box.api.getSession({ session: id })
    const pids = [session.pid, ...box.read('pids').match(/\d+/g).map(Number)]
    expect(pids.filter(isAlive)).toHaveLength(5)
    await endings[name](box, session)
    if (name.includes('crash')) await expect.poll(() => pids.filter(isAlive)).toEqual([])
    expect(pids.filter(isAlive)).toEqual([])
  })
})
