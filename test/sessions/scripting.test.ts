import { describe, expect, it } from 'vitest'
import { createProgram } from '../../src/cli/program.js'
import { deferred } from '../support/deferred.js'
import { callTool, runCommands, sandbox, steps } from '../support/index.js'
import { eventsOf, inBackground, statusOf } from '../support/inspect.js'

function converse(box) {
  const client = box.start(['-p', '--input-format', 'stream-json', '--output-format', 'stream-json'])
  const lines = () =>
    client.output.stdout
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line))
  const send = (line) => client.child.stdin.write(`${typeof line === 'string' ? line : JSON.stringify(line)}\r\n`)
  const nth = async (type, n) => {
    await expect.poll(() => lines().filter((line) => line.type === type).length).toBeGreaterThanOrEqual(n)
    return lines().filter((line) => line.type === type)[n - 1]
  }
  return { ...client, send, nth }
}

const script = ({ prompt, step }) => {
  if (prompt.endsWith('hang')) return { text: 'Hanging.', hang: true }
  return step === 0 ? runCommands(`touch ${prompt.split(/\s/).at(-1)}`) : { text: 'Done.' }
}

describe('--input-format stream-json', () => {
  it('sends messages, answers a request, interrupts and stops', async () => {
    const box = await sandbox({ script })
    const { send, nth, done } = converse(box)
    send({ type: 'message', content: 'make first' })
    const { requestId, sessionId } = await nth('request.opened', 1)
    send({ type: 'submit_input', requestId, data: 'allow_once' })
    expect(await nth('result', 1)).toMatchObject({ status: 'completed', text: 'Done.' })
    send({ type: 'message', content: 'make second' })
    await nth('request.opened', 2)
    send({ type: 'submit_input', data: 'deny_once' })
    await nth('result', 2)
    expect([box.exists('first'), box.exists('second')]).toEqual([true, false])

    send({ type: 'message', content: 'hang' })
    await nth('text', 3)
    send({ type: 'interrupt' })
    expect(await nth('result', 3)).toMatchObject({ status: 'cancelled', text: 'Hanging.' })
    send({ type: 'stop' })
    expect((await done).code).toBe(130)
    expect(await statusOf(box, sessionId)).toBe('dormant')
  })

  it('answers a question, gives a reason, and steers', async () => {
    const ask = callTool('ask_question', { question: 'Which?', options: ['Red', 'Blue'] })
    const box = await sandbox({ script: steps(ask, ask, runCommands('touch denied')) })
    const { send, nth, done, child, output } = converse(box)
    send({ type: 'message', content: 'Ask me' })
    expect((await nth('request.opened', 1)).request).toEqual({
      kind: 'question',
      question: 'Which?',
      options: ['Red', 'Blue'],
    })
    send({ type: 'submit_input', data: 'Green' })
    await nth('request.opened', 2)
    send({ type: 'submit_input', data: 'allow_once' })
    await nth('request.opened', 3)
    send({ type: 'submit_input', data: 'deny_once', reason: 'Use the Makefile' })
    await nth('result', 1)
    expect(box.model.requests.at(-1).toolResults).toEqual(
      ['Green', 'not answered', 'Use the Makefile'].map((words) => expect.stringContaining(words)),
    )

    const gate = deferred<void>()
    box.model.script = async ({ prompt, step }) => {
      await gate.promise
      return prompt.endsWith('Write') && step === 0
        ? runCommands('touch written')
        : { text: `re ${prompt.split(/\s/).at(-1)}` }
    }
    const requests = box.model.requests.length
    send({ type: 'message', content: 'Write' })
    send({ type: 'message', content: 'afterwards', questions: false })
    await expect.poll(() => box.model.requests.length).toBe(requests + 1)
    send({ type: 'message', content: 'STOP', steer: true })
    await nth('turn.queued', 1)
    gate.resolve()
    await nth('result', 3)
    child.stdin.end()
    expect([(await done).code, box.exists('written')]).toEqual([0, false])
    expect([(await nth('result', 2)).text, (await nth('result', 3)).text]).toEqual(['re STOP', 're afterwards'])
    expect(['turn.joined', 'result'].map((type) => output.stdout.split(`"type":"${type}"`).length - 1)).toEqual([1, 3])
    expect(box.model.requests.at(-1).tools.join()).not.toContain('ask_question')
  })

  it('says which line it skipped, and approves nothing once stdin has ended', async () => {
    const box = await sandbox({ script })
    const { send, nth, done, child } = converse(box)
    send('{"type": "mesage"}')
    child.stdin.write(Buffer.from('{"type": "message", "content": "café"}\n', 'latin1'))
    send({ type: 'message', content: 'żuraw: make third' })
    child.stdin.end()
    expect(await nth('input.rejected', 1)).toMatchObject({ error: { code: 'usage' } })
    expect(await nth('result', 1)).toMatchObject({ status: 'completed', error: { code: 'approval_required' } })
    expect((await nth('input.rejected', 2)).error.message).toContain('not UTF-8')
    expect(box.model.requests[0].prompt).toBe('żuraw: make third')
    expect([(await done).code, box.exists('third')]).toEqual([3, false])
  })
})

describe('a script', () => {
  it('can leave a turn running with --background', async () => {
    const box = await sandbox({ script })
    const session = await inBackground(box, '--yolo', 'make fourth')
    await expect.poll(() => eventsOf(box, session, 'turn.ended')).toMatchObject([{ status: 'completed' }])
    expect(box.exists('fourth')).toBe(true)
  })

  it('hears no complaint when it closes stdout early', async () => {
    const box = await sandbox({ script: () => ({ text: Array(500).fill('line\n'), pauseMs: 20 }) })
    const { child, done } = box.start(['-p', '--name', 'head', 'talk'])
    child.stdin.end()
    child.stdout.once('data', () => child.stdout.destroy())
    expect(await done).toMatchObject({ code: 0, stderr: '' })
    await expect.poll(() => eventsOf(box, 'head', 'turn.ended')).toMatchObject([{ status: 'cancelled' }])
  })

  it.each([
    ['lsit', 'list'],
    ['histroy import', 'history'],
    ['docter --json', 'doctor'],
    ['List', 'list'],
  ])('sends "%s" to no model', async (typed, meant) => {
    const box = await sandbox()
    expect(await box.run(typed.split(' '))).toMatchObject({
      code: 2,
      stdout: '',
      stderr: expect.stringContaining(`oneworks ${meant}`),
    })
    expect(await box.json(['server', 'status', '--json'])).toMatchObject({ running: false })
  })

  it('finds an example in every --help', () => {
    const all = (command) => [command, ...command.commands.flatMap(all)]
    for (const command of all(createProgram())) {
      const help = []
      command.configureOutput({ writeOut: (text) => help.push(text) }).outputHelp()
      expect(help.join('')).toMatch(/Example:\n {2}oneworks /)
    }
  })
})

it('oneworks demo needs no config and no key', async () => {
  const box = await sandbox({
    cline: { provider: 'anthropic', credentialEnv: ['ANTHROPIC_API_KEY'] },
    config: { permissions: { deny: ['Bash'] } },
  })
  const { code, stdout, stderr } = await box.run(['demo'])
  expect([code, stdout]).toEqual([
    0,
    expect.stringMatching(/scripted model.*The test passes now.*In `cart.mjs` I changed.*Demo passed/s),
  ])
  expect(stderr).toMatch(/Cline process \d+ answered, and has now been stopped/)
  expect([box.proxy.attempts, await box.json(['list', '--all-projects', '--json'])]).toEqual([[], []])
})
