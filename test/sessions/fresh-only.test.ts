import { execFileSync } from 'node:child_process'
import { describe, expect, it } from 'vitest'
import { callTool, clineBinary, KEY, runCommands, sandbox, steps, writeFile } from '../support/index.js'
import { eventsOf, filesContaining, inBackground, isAlive, turn } from '../support/inspect.js'

/** 3.0.62 is real, and not an accepted version. */
const cline = () => ({ cli: { source: 'path', path: clineBinary('3.0.62') } })
const submit = (summary: string) => callTool('submit_and_exit', { summary, verified: true })

describe('a binary that fails the gate', () => {
  it('runs one --yolo turn through the relay, says why it is fresh-only, and cannot be resumed', async () => {
    const done = 'I wrote the file.'
    const box = await sandbox({
      cline: cline(),
      script: steps({ text: 'Writing.', ...writeFile('a.txt', 'a') }, runCommands('env'), {
        text: done,
        ...submit(done),
      }),
    })
    const result = await turn(box, ['--yolo', 'Write a.txt'])
    expect(result).toMatchObject({
      code: 0,
      text: `Writing.\n\n${done}`,
      usage: { outputTokens: 60 },
      stderr: expect.stringMatching(/fresh-only.*3\.0\.62/),
    })
    expect(box.read('a.txt')).toBe('a')
    const { session, items } = await box.json(['show', result.sessionId, '--format', 'json'])
    expect(session).toMatchObject({ freshOnly: expect.stringContaining('3.0.62'), nativeSessionId: null })
    expect(items.map(({ kind, status }) => status ?? kind)).toEqual([
      'user',
      'notice',
      'assistant',
      'completed',
      'completed',
      'assistant',
    ])
    expect(box.model.requests[0].headers.authorization).toBe(`Bearer ${KEY}`)
    expect([filesContaining(box.root, KEY), box.proxy.attempts]).toEqual([[], []])
    expect(await turn(box, ['--yolo', '--resume', 'go on'])).toMatchObject({ code: 2, error: { code: 'fresh_only' } })

    await box.run(['rm', result.sessionId])
    expect(filesContaining(box.home, 'Write a.txt')).toEqual([])
  })

  it('refuses what it could not enforce', async () => {
    const box = await sandbox({ cline: cline() })
    const refused = (why) => ({
      code: 2,
      error: { code: 'fresh_only', message: expect.stringContaining(why), hint: expect.stringContaining('verify') },
    })
    expect(await turn(box, ['hello'])).toMatchObject(refused('ask for approval'))
    expect(await turn(box, ['--permission-mode', 'acceptEdits', 'hello'])).toMatchObject(refused('ask for approval'))
    box.configure({ cline: cline(), config: { permissions: { deny: ['Bash(rm:*)'] } } })
    expect(await turn(box, ['--yolo', 'hello'])).toMatchObject(refused('deny rules'))
    box.write(`${box.home}/guard.mjs`, 'export default { PreToolUse: (context, input, next) => next() }')
    box.configure({ cline: cline(), config: { plugins: [{ id: './guard.mjs' }] } })
    expect(await turn(box, ['--yolo', 'hello'])).toMatchObject(refused('PreToolUse'))
    expect(box.model.requests).toEqual([])
  })

  it('can read and cannot write in plan mode', async () => {
    const box = await sandbox({
      cline: cline(),
      script: steps(
        callTool('read_files', { files: [{ path: 'notes.txt' }] }),
        runCommands("sh -c 'echo > f'"),
        writeFile('f', 'x'),
      ),
    })
    box.write('notes.txt', 'the notes')
    expect(await turn(box, ['--permission-mode', 'plan', 'Plan it'])).toMatchObject({ code: 0, text: 'Done.' })
    expect(box.model.requests[1].toolResults[0]).toContain('the notes')
    expect(box.model.requests[0].tools.filter((name) => /spawn|edit|patch|command|verifier/.test(name))).toEqual([])
    expect(box.exists('f')).toBe(false)
  })

  it('gets any prompt intact, shows none in the process list, and leaves nothing running at stop', async () => {
    const box = await sandbox({ cline: cline(), script: () => submit('That is all done.') })
    for (const prompt of ['history', '--version', 'big '.repeat(500_000).trim()]) {
      expect(await turn(box, ['--yolo'], { input: prompt })).toMatchObject({ code: 0, text: 'That is all done.' })
      expect(box.model.requests.pop()?.raw.includes(`\\n\\n${prompt}"`)).toBe(true)
    }
    box.model.script = steps(runCommands('echo $$ > pid; sleep 25'))
    const session = await inBackground(box, '--yolo', 'a private matter')
    await expect.poll(() => box.exists('pid') && box.read('pid')).toMatch(/\d\n/)
    const { pid } = await box.api.getSession({ session })
    const commandLine = execFileSync('ps', ['-o', 'args=', '-p', String(pid)], { encoding: 'utf8' })
    expect(commandLine).toContain('--json')
    expect(commandLine).not.toMatch(/private|--id/)
    await box.run(['stop', session])
    expect([isAlive(pid), isAlive(Number(box.read('pid')))]).toEqual([false, false])
    expect(await eventsOf(box, session, 'turn.ended')).toMatchObject([{ status: 'cancelled' }])
  })

  it("stops a model that never submits at the cap, and shows a provider's error", async () => {
    const box = await sandbox({ cline: cline() })
    expect((await turn(box, ['--yolo', '--max-requests', '4', 'loop'])).error).toMatchObject({
      code: 'request_cap',
      message: expect.stringContaining('4 model requests'),
    })
    expect(box.model.requests).toHaveLength(4)
    box.model.script = () => ({ error: { status: 404, message: 'No such model.' } })
    expect(await turn(box, ['--yolo', 'hello'])).toMatchObject({
      code: 1,
      error: { message: expect.stringContaining('No such model.') },
    })
  })
})
