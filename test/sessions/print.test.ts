import { describe, expect, it } from 'vitest'
import { SCRIPTED_USAGE } from '../../src/scripted-model/script.js'
import { deferred } from '../support/deferred.js'
import { runCommands, sandbox, steps, writeFile } from '../support/index.js'

const JSON_OUT = ['--output-format', 'json']

describe('a session from the command line', () => {
  it('edits a file, and resumes in a later process with its history and its model', async () => {
    const box = await sandbox({
      script: steps({ reasoning: 'Thinking.', ...writeFile('hello.txt', 'hi') }, { text: ['Wrote ', 'it.'] }),
    })
    const first = await box.json(['-p', '--yolo', '--name', 'greeting', ...JSON_OUT, 'Write hello.txt'])
    expect(first).toEqual({
      sessionId: expect.any(String),
      status: 'completed',
      text: 'Wrote it.',
      usage: {
        inputTokens: 2 * SCRIPTED_USAGE.inputTokens,
        outputTokens: 2 * SCRIPTED_USAGE.outputTokens,
        cacheReadTokens: 2 * SCRIPTED_USAGE.cacheReadTokens,
        cacheWriteTokens: 0,
        costUsd: null,
      },
      error: null,
    })
    expect(box.read('hello.txt')).toBe('hi')
    const [before] = await box.json(['list', '--json'])
    expect(before).toMatchObject({
      name: 'greeting',
      title: 'Write hello.txt',
      status: 'idle',
      pid: expect.any(Number),
      cwd: box.project,
    })

    await box.run(['server', 'stop'])
    expect(await box.json(['server', 'status', '--json'])).toEqual({ running: false, pid: null, spares: 0 })
    box.configure({ cline: { model: 'another/default' } })
    box.model.script = () => ({ text: 'I remember.' })
    expect(await box.run(['-p', '--resume', 'greeting', 'What did you do?'])).toEqual({
      code: 0,
      stdout: 'I remember.\n',
      stderr: '',
    })
    expect(box.model.requests.at(-1)).toMatchObject({
      model: 'vendor/test-model',
      raw: expect.stringMatching(/Write hello.txt.*Wrote it\./),
    })

    const { session, items } = await box.json(['show', first.sessionId.slice(0, 6), '--format', 'json'])
    expect(items.map(({ kind, name, text }) => [kind, name ?? text])).toEqual([
      ['user', 'Write hello.txt'],
      ['reasoning', 'Thinking.'],
      ['tool', 'editor'],
      ['assistant', 'Wrote it.'],
      ['notice', 'Changed 1 file: hello.txt +1 −0'],
      ['user', 'What did you do?'],
      ['assistant', 'I remember.'],
    ])
    expect(session).toMatchObject({
      nativeSessionId: before.nativeSessionId,
      usage: { inputTokens: 3 * SCRIPTED_USAGE.inputTokens },
    })
    expect(session.pid).not.toBe(before.pid)
    expect(box.proxy.attempts).toEqual([])
  })

  it('streams events with the true outcome of each tool, and does not keep --yolo for the next command', async () => {
    const box = await sandbox({ script: steps(runCommands('echo fine'), runCommands('exit 7')) })
    const { stdout } = await box.run(['-p', '--yolo', '--output-format', 'stream-json', 'Run them'])
    const events = stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line))
    expect(events.filter(({ type }) => type === 'tool.ended').map(({ status }) => status)).toEqual([
      'completed',
      'failed',
    ])
    expect(events.slice(-2)).toMatchObject([
      { type: 'turn.ended' },
      { type: 'result', status: 'completed', text: 'Done.' },
    ])

    box.model.script = steps(runCommands('touch made'))
    for await (const _ of box.api.runTurn({
      session: events[0].sessionId,
      text: 'From another client',
      unattended: true,
    }));
    const refused = await box.run(['-p', '--resume', 'touch a file'])
    expect(refused).toMatchObject({ code: 3, stdout: 'Done.\n', stderr: expect.stringContaining('nobody to ask') })
    expect(box.exists('made')).toBe(false)
  })

  it('takes any words as the prompt, appends stdin, and prints control characters harmlessly', async () => {
    const box = await sandbox({ script: () => ({ text: ['a\r', '\nb \u001b]0;title\u0007'] }) })
    expect((await box.run(['-p', 'list'], { input: '\ufeff第二行\r\n' })).stdout).toBe('a\nb ␛]0;title␇\n')
    await box.run(['-p', '--resume', '--', '--not a flag'])
    const large = 'word '.repeat(400_000).trim()
    await box.run(['-p', '--resume'], { input: large })
    expect(box.model.requests.map(({ prompt }) => prompt === large || prompt)).toEqual([
      'list\n\n第二行',
      '--not a flag',
      true,
    ])
  })

  it('switches model with --model, and keeps it', async () => {
    const box = await sandbox()
    await box.run(['-p', 'one'])
    await box.run(['-p', '--resume', '--model', 'other/model', 'two'])
    await box.run(['-p', 'three', '--resume'])
    expect(box.model.requests.map(({ model }) => model)).toEqual(['vendor/test-model', 'other/model', 'other/model'])
  })

  it('queues a prompt that is sent during a turn, and shows each client its own turn', async () => {
    const gate = deferred<string>()
    const box = await sandbox({
      script: async ({ prompt }) => ({ text: `re ${prompt === 'slow' ? await gate.promise : prompt}` }),
    })
    const slow = box.run(['-p', '--name', 'q', 'slow'])
    await expect.poll(() => box.model.requests.length).toBe(1)
    const next = box.start(['-p', '--resume', 'q', 'next'])
    next.child.stdin.end()
    await expect.poll(() => next.output.stderr).toContain('Queued')
    gate.resolve('slow')
    expect([(await slow).stdout, (await next.done).stdout]).toEqual(['re slow\n', 're next\n'])
  })
})
