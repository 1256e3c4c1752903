import { execFileSync } from 'node:child_process'
import { expect, test } from 'vitest'
import { sandbox } from '../support/index.js'
import { lastRequest, obeying, promptFor, trust, turn } from './turns.js'
import { bash, edit, patch, read, search, tool } from './workspace.js'

test('plan mode writes nothing on the first turn, after resume or after a switch, and switching back edits', async () => {
  const box = await sandbox({ script: obeying, config: { permissions: { allow: ['Bash', 'Edit'] } } })
  const { id: session } = await box.api.openSession({ cwd: box.project, permissionMode: 'plan' })
  const expectPlanning = async () => {
    const { decisions } = await turn(box, session, [edit('f'), bash("sh -c 'echo > f'")])
    expect(decisions).toEqual(['refused by policy', 'refused by nobody'])
    expect(box.exists('f')).toBe(false)
    expect(lastRequest(box).prompt).toMatch(/plan mode/i)
  }
  await expectPlanning()

  await box.api.stopSession({ session })
  await box.api.openSession({ cwd: box.project, resume: session })
  await expectPlanning()

  await box.api.updateSession({ session, permissionMode: 'acceptEdits' })
  await turn(box, session, [edit('g')])
  expect(box.read('g')).toBe('new')

  await box.api.updateSession({ session, permissionMode: 'plan' })
  await expectPlanning()
  await turn(box, session, [bash("sh -c 'echo > f'")], [{ decision: 'allow' }])
  expect(box.exists('f')).toBe(true)
})

test('an allowed prefix does not carry a second command or a redirection, and the exit code says so', async () => {
  const box = await sandbox({ script: obeying, config: { permissions: { allow: ['Bash(echo:*)'] } } })
  const lines = ['echo fine', 'echo a && touch x', 'echo $(touch x)', 'echo a > x']
  const { code } = await box.run([
    '-p',
    '--name',
    'echo',
    promptFor(...lines.map((line) => bash(line)), bash({ command: 'echo a; touch x' })),
  ])
  expect(code).toBe(3)
  const { events } = await box.api.readEvents({ session: 'echo' })
  const deciders = events.filter(({ type }) => type === 'tool.decided').map(({ by }) => by)
  expect(deciders).toEqual(['policy', 'nobody', 'nobody', 'nobody', 'nobody'])
  expect(lastRequest(box).toolResults[0]).toContain('fine\\n')
  expect(box.exists('x')).toBe(false)
})

test('under --yolo a denied file is not read, searched, printed, moved or inlined', async () => {
  const permissions = { deny: ['Read(.env)', 'Read(vault/**)', 'Bash(rm:*)'] }
  const box = await sandbox({ script: obeying, cline: { model: 'gpt-5' }, config: { permissions } })
  box.write('.env', 'PASSWORD=hidden-one')
  box.write('vault/plans.txt', 'merger: hidden-two')
  box.write('open.txt', 'PASSWORD is set elsewhere')
  // Older versions of Cline load `.env`.
  await trust(box)
  const calls = [
    search('merger'),
    search('PASSWORD'),
    read('.env'),
    tool('read_files', { files: '[{"path":".env"}]' }),
    bash('cat vault/plans.txt'),
    patch('*** Begin Patch\n*** Update File: .env\n*** Move to: moved\n*** End Patch'),
    bash('ls && /bin/rm open.txt'),
  ]
  const { code, stderr } = await box.run(['-p', '--yolo', `${promptFor(...calls)} with @.env and @vault/plans.txt`])
  expect(code, stderr).toBe(0)
  const { toolResults, raw } = lastRequest(box)
  expect(toolResults).toEqual([
    expect.stringContaining('rejected'),
    // With ripgrep, Cline quotes only the match.
    expect.stringContaining('open.txt'),
    ...Array(2).fill(expect.stringContaining('rejected')),
    ...Array(3).fill(expect.stringContaining('The deny rule')),
  ])
  expect(raw).not.toContain('hidden-')
  expect([box.exists('open.txt'), box.exists('moved')]).toEqual([true, false])
})

test('an answer holds once, for the session or for the project', async () => {
  const box = await sandbox({ script: obeying })
  execFileSync('git', ['init', '-q'], { cwd: box.project })
  const calls = [bash('touch once'), bash('touch session'), bash('touch project'), bash('touch never')]
  const { id: first } = await box.api.openSession({ cwd: box.project })
  const answers = [
    { decision: 'allow' },
    { decision: 'allow', scope: 'session' },
    { decision: 'allow', scope: 'project' },
    { decision: 'deny', scope: 'project' },
  ] as const
  await turn(box, first, calls, [...answers])
  expect(['once', 'session', 'project', 'never'].filter(box.exists)).toEqual(['once', 'session', 'project'])

  await box.api.stopSession({ session: first })
  expect((await turn(box, first, calls)).decisions).toEqual([
    'refused by nobody',
    'allowed by policy',
    'allowed by policy',
    'refused by policy',
  ])
  const { id: second } = await box.api.openSession({ cwd: box.project })
  expect((await turn(box, second, calls)).decisions).toEqual([
    'refused by nobody',
    'refused by nobody',
    'allowed by policy',
    'refused by policy',
  ])
  expect(execFileSync('git', ['status', '--short'], { cwd: box.project, encoding: 'utf8' })).not.toContain('.oo')
})

test('a request shows the real diff, the first answer wins, and cancel or stop closes it', async () => {
  const box = await sandbox({ script: obeying })
  box.write('f', 'one\ntwo\n')
  const { id: session } = await box.api.openSession({ cwd: box.project })
  const change = tool('editor', { path: 'f', old_text: 'two', new_text: '2' })
  const whenAsked = async (act: (requestId: string) => Promise<unknown>) => {
    const events = []
    for await (const event of box.api.runTurn({ session, text: promptFor(change) })) {
      events.push(event)
      if (event.type !== 'request.opened') continue
      expect(event.request.call.diffs).toEqual([{ path: 'f', patch: '@@ -1,2 +1,2 @@\n one\n-two\n+2' }])
      await act(event.requestId)
      const late = box.api.answerRequest({ session, requestId: event.requestId, answer: { decision: 'allow' } })
      await expect(late).rejects.toMatchObject({ code: 'request_closed' })
    }
    expect(box.read('f')).toBe('one\ntwo\n')
    return [events.find(({ type }) => type === 'request.closed').answer, events.at(-1).status]
  }
  const answer = { decision: 'deny' } as const
  expect(await whenAsked((requestId) => box.api.answerRequest({ session, requestId, answer }))).toEqual([
    answer,
    'completed',
  ])
  expect(await whenAsked(() => box.api.cancelTurn({ session }))).toEqual([null, 'cancelled'])
  expect(await whenAsked(() => box.api.stopSession({ session }))).toEqual([null, 'cancelled'])
})

test('after six refusals in a row, the error says so and the session goes on', async () => {
  const box = await sandbox({ script: obeying, config: { permissions: { deny: ['Bash'] } } })
  const prompt = promptFor(...Array.from({ length: 7 }, (_, index) => bash(`echo ${index}`)))
  const { sessionId, error } = await box.json(['-p', '--output-format', 'json', prompt])
  expect(error).toMatchObject({ code: 'turn_stopped', message: expect.stringContaining('6 replies in a row') })
  expect(box.model.requests).toHaveLength(6)
  expect(await box.run(['-p', '--resume', sessionId, 'Go on'])).toMatchObject({ code: 0, stdout: 'Done.\n' })
})
