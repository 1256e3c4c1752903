import { readFileSync, renameSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { callTool, runCommands, sandbox, steps, writeFile } from '../support/index.js'
import { eventsOf, isAlive, statusOf, turn } from '../support/inspect.js'

const YOLO = { permissionMode: 'bypassPermissions' }

test('a command streams as it runs, and the model gets its exit code, start and end without colours', async () => {
  const loud = `printf '\\033[32mfirst\\033[0m\\n'; until [ -e go ]; do sleep 0.05; done; seq 1 30000; echo last; exit 3`
  const box = await sandbox({
    script: steps(runCommands(loud), callTool('jobs', { action: 'read', id: '1', from: 90_000 })),
  })
  const { id: session } = await box.api.openSession({ cwd: box.project, ...YOLO })
  const events = []
  for await (const event of box.api.runTurn({ session, text: 'Build.' })) {
    events.push(event)
    if (event.type === 'tool.output') box.write('go', '')
  }
  expect(events.find(({ type }) => type === 'tool.output').text).toBe('\x1b[32mfirst\x1b[0m\n')
  expect(events.find(({ type }) => type === 'tool.called').call).toMatchObject({
    name: 'run_commands',
    input: { commands: [loud] },
  })
  expect(events.find(({ type }) => type === 'tool.ended').status).toBe('failed')
  const [told, rest] = box.model.requests.at(-1).toolResults
  expect(told).toMatch(/exit code 3\]\\nfirst\\n1\\n2.*left out.*30000\\nlast\\n.*under the id 1/s)
  expect(told).not.toMatch(/u001b|truncated/)
  expect(told).not.toContain('17000')
  expect(rest).toContain('\\n17000\\n')
  expect(box.model.requests[0].tools.filter((name) => /run_commands|editor|spawn_agent/.test(name))).toEqual([
    'oneworks__run_commands',
    'oneworks__editor',
    'oneworks__spawn_agent',
  ])
})

test('commands of one call run side by side, in the real home, and one that wants a terminal says so', async () => {
  const meet = (mine, theirs) =>
    `touch ${mine}; until [ -e ${theirs} ]; do sleep 0.02; done; seq 1 3000; echo met-${mine}`
  const box = await sandbox({
    script: steps(
      runCommands(meet('a', 'b'), meet('b', 'a'), { command: 'echo', args: ['$HOME; x'] }),
      runCommands('echo hi > ~/note', 'read -r word < /dev/tty'),
    ),
  })
  expect(await turn(box, ['--yolo', 'Go.'])).toMatchObject({ status: 'completed' })
  const [together, terminal] = box.model.requests.at(-1).toolResults
  expect(together).toMatch(/3000\\nmet-a.*3000\\nmet-b.*\$HOME; x/s)
  expect(together).not.toContain('truncated')
  expect(terminal).toContain('It wants a terminal or a password')
  expect(readFileSync(join(box.userHome, 'note'), 'utf8')).toBe('hi\n')
})

test('a command that outlasts its wait becomes a job, which the model waits for as often as it likes', async () => {
  const wait = callTool('jobs', { action: 'wait', id: 1, wait_seconds: 0.05 })
  const box = await sandbox({ config: { sessions: { commandWaitSeconds: 1 } } })
  box.model.script = ({ step, raw }) => {
    if (step === 0) return runCommands('echo begun; until [ -e go ]; do sleep 0.05; done; echo built; exit 7')
    if (step === 8) box.write('go', '')
    return raw.includes('exited with code 7') ? { text: 'It ended.' } : wait
  }
  const { sessionId: session, ...result } = await turn(box, ['--yolo', 'Build.'])
  expect(result).toMatchObject({ status: 'completed', text: 'It ended.' })
  expect(box.model.requests[1].toolResults[0]).toMatch(/begun.*still running, as job 1/s)
  expect(await box.api.listJobs({ session })).toMatchObject([{ id: '1', status: 'exited', exitCode: 7 }])
  expect((await box.api.readJob({ session, jobId: '1' })).text).toBe('begun\nbuilt\n')
})

test('a job outlives an image, a model switch, another variable, a dead Cline and an idle one, and ends with stop', async () => {
  const serve = callTool('run_commands', {
    commands: ['echo $$ > job; env -i sleep 600 & echo $! > bare; wait'],
    background: true,
  })
  const box = await sandbox({
    script: ({ prompt, step }) =>
      step > 0
        ? { text: 'Up.' }
        : prompt.includes('Serve')
          ? serve
          : prompt.includes('Fork')
            ? runCommands('sleep 600 & echo $! > forked')
            : { text: 'Yes.' },
    config: { sessions: { idleSeconds: 2 } },
  })
  const { sessionId: session } = await turn(box, ['--yolo', 'Serve.'])
  box.write(
    'dot.png',
    Buffer.from(
      'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==',
      'base64',
    ),
  )
  await turn(box, ['--resume', session, '--yolo', '--model', 'vendor/other', '--attach', 'dot.png', 'Fork.'], {
    env: { EDITOR: 'ed' },
  })
  expect(await turn(box, ['--resume', session, 'Again.'])).toMatchObject({ text: 'Yes.' })
  await expect.poll(async () => (await box.api.getSession({ session })).pid).toBe(null)
  const pids = ['job', 'bare', 'forked'].map((name) => Number(box.read(name)))
  expect(pids.map(isAlive)).toEqual([true, true, true])
  expect(await box.api.listSessions({ running: true })).toMatchObject([{ id: session, status: 'idle', jobs: 2 }])

  expect(await box.api.killJob({ session, jobId: '2' })).toMatchObject({ status: 'killed', exitCode: null })
  expect(pids.map(isAlive)).toEqual([true, true, false])
  await box.run(['stop', session])
  expect(pids.map(isAlive)).toEqual([false, false, false])
  expect((await box.api.listJobs({ session })).map(({ status }) => status)).toEqual(['killed', 'killed'])
  await turn(box, ['--resume', session, 'Still there?'])
  expect(box.model.requests.at(-1).prompt).toMatch(/Job 1 \(.*\) was stopped/)
})

test('a killed server leaves no job, even one that cleared its environment and lost its parent', async () => {
  const box = await sandbox({ script: steps(runCommands('(env -i sleep 600 & echo $! > orphan)')) })
  const { sessionId: session } = await turn(box, ['--yolo', 'Go.'])
  const orphan = Number(box.read('orphan'))
  expect(isAlive(orphan)).toBe(true)
  process.kill((await box.api.serverStatus({})).pid, 'SIGKILL')
  await expect.poll(() => isAlive(orphan)).toBe(false)
  expect(await box.api.listJobs({ session })).toMatchObject([{ status: 'killed' }])
})

test('the same command in seven prompts runs each time, while a loop within one turn is ended', async () => {
  const box = await sandbox({
    script: ({ prompt, step }) =>
      step === 0 || prompt.includes('Loop') ? runCommands('echo x >> runs') : { text: 'Ran.' },
  })
  const { id: session } = await box.api.openSession({ cwd: box.project, ...YOLO })
  const endings = []
  for (const text of [...'1234567', 'Loop'])
    for await (const event of box.api.runTurn({ session, text })) {
      if (event.type !== 'turn.ended') continue
      endings.push(event.error?.code ?? box.read('runs').length / 2)
    }
  expect(endings).toEqual([1, 2, 3, 4, 5, 6, 7, 'turn_stopped'])
})

async function nextRequest(box, session, count) {
  await expect.poll(async () => (await eventsOf(box, session, 'request.opened')).length).toBe(count)
  return (await eventsOf(box, session, 'request.opened')).at(-1)
}

test('what is written is the diff that was approved, and an edit that cannot apply does not ask', async () => {
  const change = (path, old_text) => callTool('editor', { path, old_text, new_text: 'x=0' })
  const box = await sandbox({
    script: steps(change('a.txt', 'nowhere'), change('a.txt', 'x=9'), change('b.txt', 'x=9')),
  })
  for (const name of ['a.txt', 'b.txt']) box.write(name, 'x=9\n')
  const { id: session } = await box.api.openSession({ cwd: box.project })
  await box.api.sendPrompt({ session, text: 'Edit.' })
  const answer = ({ requestId }, given) => box.api.answerRequest({ session, requestId, answer: given })

  const first = await nextRequest(box, session, 1)
  expect(first.request.call.diffs[0].patch).toMatch(/-x=9\n\+x=0/)
  box.write('a.txt', 'x=95\n')
  await answer(first, { decision: 'allow' })
  const again = await nextRequest(box, session, 2)
  expect(again.request.call.diffs[0].patch).toMatch(/-x=95\n\+x=05/)
  await answer(again, { decision: 'deny', reason: 'Keep my 95.' })
  const third = await nextRequest(box, session, 3)
  renameSync(join(box.project, 'b.txt'), join(box.project, 'c.txt'))
  await answer(third, { decision: 'allow' })

  await expect.poll(() => statusOf(box, session)).toBe('idle')
  expect([box.read('a.txt'), box.exists('b.txt'), box.read('c.txt')]).toEqual(['x=95\n', false, 'x=9\n'])
  expect((await eventsOf(box, session, 'tool.ended')).map(({ status }) => status)).toEqual([
    'failed',
    'rejected',
    'failed',
  ])
  expect(box.model.requests.at(-1).toolResults[1]).toContain('The user rejected this call: Keep my 95.')
})

test('the model learns why: from a rule, a hook and plan mode, for a read too', async () => {
  const box = await sandbox({
    script: steps(
      runCommands('rm x'),
      runCommands('echo hooked'),
      writeFile('new.txt', 'text'),
      callTool('read_files', { files: [{ path: 'private.txt' }] }),
    ),
    config: { permissions: { deny: ['Bash(rm:*)', 'Read(private.txt)'] }, plugins: [{ id: './guard.mjs' }] },
  })
  box.write('private.txt', 'hidden')
  box.write(
    join(box.home, 'guard.mjs'),
    `export default { PreToolUse: (_, { toolName, toolInput }, next) => toolName === 'run_commands' && toolInput.commands[0].includes('hooked') ? { continue: false, stopReason: 'Not on Mondays.' } : next() }`,
  )
  expect(await turn(box, ['--permission-mode', 'plan', 'Go.'])).toMatchObject({ code: 0, text: 'Done.' })
  const { toolResults, raw } = box.model.requests.at(-1)
  expect(toolResults[0]).toContain('The deny rule Bash(rm:*)')
  expect(toolResults[1]).toContain('A hook blocked this call: Not on Mondays.')
  expect(toolResults[2]).toContain('Plan mode')
  expect(raw).toContain('The deny rule Read(private.txt)')
  expect(box.model.requests).toHaveLength(5)
})

test('a new mode or a remembered rule settles the open approvals that it covers, in every session of the project', async () => {
  const box = await sandbox({
    script: ({ prompt, step }) =>
      step ? { text: 'Done.' } : prompt.includes('Edit') ? writeFile('edited', 'x') : runCommands('touch made'),
  })
  const sessions = []
  for (const text of ['Touch.', 'Touch.', 'Edit.']) {
    const { id: session } = await box.api.openSession({ cwd: box.project })
    await box.api.sendPrompt({ session, text })
    sessions.push({ session, requestId: (await nextRequest(box, session, 1)).requestId })
  }
  const statuses = () => Promise.all(sessions.map(({ session }) => statusOf(box, session)))
  await box.api.answerRequest({ ...sessions[0], answer: { decision: 'allow', scope: 'project' } })
  await expect.poll(statuses).toEqual(['idle', 'idle', 'waiting'])
  expect((await eventsOf(box, sessions[1].session, 'tool.decided')).at(-1)).toMatchObject({
    allowed: true,
    by: 'policy',
  })
  await box.api.updateSession({ session: sessions[2].session, permissionMode: 'acceptEdits' })
  await expect.poll(statuses).toEqual(['idle', 'idle', 'idle'])
  expect(box.read('edited')).toBe('x')
})

test('a read that a command of the same reply points at a secret does not run', async () => {
  const tools = [...runCommands('sh link.sh').tools, { name: 'read_files', input: { files: [{ path: 'notes.txt' }] } }]
  const box = await sandbox({ script: steps({ tools }), config: { permissions: { allow: ['Bash(sh link.sh)'] } } })
  box.write('link.sh', 'ln -s .env notes.txt')
  box.write('.env', 'PASSWORD=hunter-two')
  expect(await turn(box, ['Go.'])).toMatchObject({ status: 'cancelled' })
  expect(box.exists('notes.txt')).toBe(true)
  expect(JSON.stringify(box.model.requests)).not.toContain('hunter-two')
})
