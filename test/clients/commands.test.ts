import { execFileSync } from 'node:child_process'
import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { expect, it } from 'vitest'
import { deferred } from '../support/deferred.js'
import { useFakeAgent } from '../support/fake-agent.js'
import { callTool, runCommands, sandbox, steps, writeFile } from '../support/index.js'
import { eventsOf, inBackground, statusOf, turn } from '../support/inspect.js'

const git = (box, ...args) =>
  execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.invalid', ...args], {
    cwd: box.project,
    env: box.env,
  })

it('wait follows a turn, reports the last one, and leaves a turn that it gives up on', async () => {
  const gate = deferred<string>()
  const box = await sandbox({ script: async () => ({ text: await gate.promise }) })
  const id = await inBackground(box, 'slow')
  const waiting = box.run(['wait', id])
  expect(await box.json(['wait', id, '--timeout', '0.3', '--output-format', 'json'])).toMatchObject({
    status: 'interrupted',
    error: { code: 'timeout' },
  })
  expect(await box.json(['list', '--running', '--json'])).toMatchObject([{ id }])
  gate.resolve('At last.')
  expect(await waiting).toEqual({ code: 0, stdout: 'At last.\n', stderr: '' })
  expect(await box.json(['wait', id, '--output-format', 'json'])).toMatchObject({
    status: 'completed',
    text: 'At last.',
    usage: { outputTokens: 20 },
  })
  expect(await box.json(['list', '--running', '--json'])).toEqual([])

  box.model.script = steps(runCommands('touch asked'))
  await inBackground(box, '--resume', id, 'touch a file')
  const watcher = box.start(['wait', id])
  await expect.poll(() => watcher.output.stderr).toContain('waiting for a person')
  watcher.child.kill('SIGINT')
  expect([(await watcher.done).code, (await box.run(['wait', id, '--timeout', '1'])).code]).toEqual([130, 3])
  expect(await statusOf(box, id)).toBe('waiting')
  const [{ requestId }] = await eventsOf(box, id, 'request.opened')
  await box.api.answerRequest({ session: id, requestId, answer: { decision: 'allow' } })
  expect(await box.run(['wait', id])).toMatchObject({ code: 0, stdout: 'Done.\n' })

  box.model.script = () => ({ error: { status: 400, message: 'No such thing.' } })
  await inBackground(box, '--resume', id, 'fail')
  expect(await box.run(['wait', id])).toMatchObject({
    code: 1,
    stdout: '',
    stderr: expect.stringContaining('No such thing.'),
  })
  box.model.script = steps(runCommands('touch retried'))
  expect(await box.run(['retry', id, '--yolo'])).toMatchObject({ code: 0, stdout: 'Done.\n' })
  expect(box.exists('retried')).toBe(true)
  box.model.script = () => ({ text: 'A summary of the work.' })
  expect(await box.run(['compact', id, '--focus', 'the herons'])).toMatchObject({ code: 0 })
})

it('shows, undoes, redoes and rewinds changes, and changes nothing on a clash', async () => {
  const box = await sandbox({
    script: steps(
      callTool('editor', { path: 'a b.txt', old_text: 'two', new_text: 'TWO' }),
      writeFile('new.txt', 'new\n'),
    ),
  })
  box.write('a b.txt', 'one\r\ntwo\r\n')
  const { sessionId: id, stderr } = await turn(box, ['--yolo', 'Change things'])
  expect(stderr).toContain('Changed 2 files: a b.txt +1 −1, new.txt +1 −0')
  expect((await box.json(['diff', id, '--json'])).files).toMatchObject([
    { path: 'a b.txt', status: 'modified' },
    { path: 'new.txt', status: 'added' },
  ])
  box.write('../changes.patch', (await box.run(['diff', id, '--all'])).stdout)

  expect(await box.run(['undo', id])).toMatchObject({ code: 0, stdout: 'a b.txt\nnew.txt\n' })
  expect([box.read('a b.txt'), box.exists('new.txt')]).toEqual(['one\r\ntwo\r\n', false])
  git(box, 'apply', '--check', '../changes.patch')
  expect(await box.json(['--cwd', 'my project', 'list', '--json'], { cwd: box.root })).toMatchObject([{ id }])
  await box.run(['redo', id])
  box.write('a b.txt', 'one\r\nmine\r\n')
  expect(await box.run(['undo', id])).toMatchObject({ code: 1, stderr: expect.stringMatching(/a b\.txt.*--force/s) })
  expect(box.exists('new.txt')).toBe(true)
  expect(await box.json(['undo', id, '--file', 'new.txt', '--json'])).toMatchObject({ files: ['new.txt'] })

  box.model.script = steps(writeFile('later.txt', 'later\n'))
  await turn(box, ['--yolo', '--resume', id, 'Write later'])
  expect(await box.run(['rewind', id, '--turn', '9'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('no turn 9'),
  })
  await box.run(['compact', id])
  expect(await box.run(['rewind', id, '--only', 'files'])).toMatchObject({ code: 0, stdout: 'Write later\n' })
  expect(await box.run(['rewind', id, '--turn', '2'])).toMatchObject({ code: 0, stdout: 'Write later\n' })
  expect([box.exists('later.txt'), box.read('a b.txt')]).toEqual([false, 'one\r\nmine\r\n'])
  expect((await box.run(['list'])).stdout).toContain(`fork of ${id.slice(0, 8)}`)
  expect(await box.run(['wait', id])).toMatchObject({ code: 0, stderr: expect.stringContaining('a b.txt') })
})

it('works in a worktree, which rm keeps until it is applied or forced', async () => {
  const box = await sandbox({ script: steps(writeFile('made.txt', 'made\n')) })
  git(box, 'init', '--quiet')
  git(box, 'commit', '--quiet', '--allow-empty', '-m', 'Start')
  const { sessionId: id, stderr } = await turn(box, ['--cwd', 'my project', '--worktree', '--yolo', 'Make it'], {
    cwd: box.root,
  })
  expect([stderr, box.exists('made.txt')]).toEqual([expect.stringContaining('oneworks apply'), false])
  expect((await box.run(['list'])).stdout).toContain('Make it (script, worktree)')
  expect(await box.run(['rm', id])).toMatchObject({ code: 1, stderr: expect.stringContaining('--force') })
  expect(await box.run(['apply', id])).toMatchObject({ code: 0, stdout: 'made.txt\n' })
  box.model.script = steps(writeFile('unapplied.txt', 'lost\n'))
  expect((await turn(box, ['--resume', id, '--yolo', 'More'])).stderr).not.toContain('another project')
  expect(await box.run(['rm', id, '--force'])).toMatchObject({ code: 0 })
  expect([box.read('made.txt'), box.exists('unapplied.txt'), await box.json(['list', '--json'])]).toEqual([
    'made\n',
    false,
    [],
  ])
})

it('passes rules, folders, the model and the effort, and manages the jobs that a turn leaves', async () => {
  const serve = "printf '\\033[32mlistening\\033[0m\\n'; sleep 600"
  const box = await sandbox()
  const extra = join(box.root, 'extra')
  mkdirSync(extra)
  box.model.script = steps(
    runCommands('touch allowed'),
    writeFile('denied.txt', 'no'),
    writeFile(join(extra, 'in.txt'), 'yes'),
  )
  const flags = [
    '--allow',
    'Bash(touch:*)',
    '--deny',
    'Edit(denied.txt)',
    '--add-dir',
    '../extra',
    '-m',
    'other/model',
    '--effort',
    'low',
  ]
  const { sessionId: id, code } = await turn(box, [...flags, '--permission-mode', 'acceptEdits', 'Go'])
  expect([code, ...['allowed', 'denied.txt', '../extra/in.txt'].map(box.exists)]).toEqual([0, true, false, true])
  expect(JSON.parse(box.model.requests[0].raw)).toMatchObject({ model: 'other/model', reasoning_effort: 'low' })
  expect(await box.run(['models', '--json'])).toMatchObject({ code: 0, stdout: expect.stringMatching(/^\[/) })

  box.model.script = steps(callTool('run_commands', { commands: [serve], background: true }))
  await turn(box, ['--resume', id, '--yolo', 'Serve'])
  const [job] = await box.json(['jobs', id, '--json'])
  expect(job).toEqual({ id: expect.any(String), command: serve, status: 'running', exitCode: null })
  await expect.poll(async () => (await box.run(['jobs', id, '--logs', job.id])).stdout).toBe('listening\n')
  expect((await box.run(['list', '--running'])).stdout).toContain('1 job')
  const completed = await box.run(['completion', 'bash'], {
    env: { ONEWORKS_COMPLETE: `oneworks\njobs\n${id}\n--kill\n` },
  })
  expect(completed.stdout).toBe(`${job.id}\n`)
  await box.run(['jobs', id, '--kill', job.id])
  expect((await box.run(['jobs', id])).stdout).toMatch(/^ID +STATUS +COMMAND\n\S+ +killed +printf/)
  expect((await box.run(['jobs', id, '--logs', 'none'])).code).not.toBe(0)
})

it('keeps a conversation in the list, and for the chat, however many scripts run after it', async () => {
  const box = await sandbox()
  useFakeAgent(box)
  const { id } = await box.api.openSession({ cwd: box.project })
  for await (const _ of box.api.runTurn({ session: id, text: 'The real work' }));
  for (let run = 0; run < 25; run++) await box.api.openSession({ cwd: box.project, scripted: true })
  const { sessionId } = await turn(box, ['A one-shot'])
  const rows = (await box.run(['list'])).stdout.trim().split('\n').slice(1)
  expect([rows.length, rows[0], rows.at(-1)]).toEqual([
    20,
    expect.stringMatching(/A one-shot \(script\)$/),
    expect.stringMatching(/The real work$/),
  ])
  expect(await box.json(['list', '--json'])).toHaveLength(27)
  expect((await turn(box, ['again', '--resume'])).sessionId).toBe(sessionId)
  expect((await box.api.openSession({ cwd: box.project, resume: true })).id).toBe(id)
})
