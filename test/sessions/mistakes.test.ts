import { spawnSync } from 'node:child_process'
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { expect, it } from 'vitest'
import { BIN } from '../support/cline-cache.js'
import { useFakeAgent } from '../support/fake-agent.js'
import { sandbox } from '../support/index.js'
import { turn } from '../support/inspect.js'

const refused = (words) => ({ code: 2, stdout: '', stderr: expect.stringMatching(words) })

/** In `script`, "$@" is the command. */
const inShell = (box, script: string) =>
  spawnSync('sh', ['-c', script, 'sh', process.execPath, BIN], { cwd: box.project, env: box.env, encoding: 'utf8' })

it.each([
  [['--json', 'list'], /A command comes first.*oneworks list/],
  [['-p', '--json', 'hello'], /--output-format json/],
  [['--continue'], /give --resume/],
  [['history', 'list', '--wat'], /\nSee `oneworks history list --help`\.\n$/],
  [['show', 'me', 'the', 'code'], /Quote a prompt/],
  [['login'], /oneworks auth login/],
  [['status', '--json'], /oneworks server status/],
  [['auth', 'login', 'google'], /cline, cline-pass, openai-codex/],
  [['rm', ''], /its id or its name/],
  [['show', '..'], /its id or its name/],
  [['-p', '--resume', '', 'hello'], /--resume.*its id or its name/],
  [['-p', '--name', '..', 'hello'], /--name.*one line/],
  [['-p', '--name', 'two\nlines', 'hello'], /one line/],
  [['-p', '--name', ' ', 'hello'], /--name.*empty/],
  [['-p', '--model', '--yolo', 'hello'], /--model.*value before it is missing/],
  [['-p', '--timeout', '1e12', 'hello'], /--timeout.*at most/],
  [['-p', '--resume', 'continue'], /"continue" was read as the session.*before --resume/],
  [['-p', '--cwd', 'nowhere', 'hello'], /nowhere does not exist.*after --cwd/s],
  [['-p', '--add-dir', '/dev/null', 'hello'], /is not a folder.*after --add-dir/s],
  [['-p', '--effort', 'max', 'hello'], /none, low, medium, high/],
  [['-p', '--deny', '--yolo', 'hello'], /--deny.*value before it is missing/],
  [['-p', '--worktree', '--resume', 'one', 'hello'], /--worktree.*--resume/],
  [['diff', 'one', '--all', '--turn', '2'], /--all.*--turn/],
  [['udno', 'one'], /oneworks undo/],
  [['web', '--port', '99999'], /--port.*65535/],
  [['search', ''], /no text to search for/],
])('%j says what to do, and starts nothing', async (args, words) => {
  const box = await sandbox()
  expect(await box.run(args)).toEqual(refused(words))
  expect(await box.json(['server', 'status', '--json'])).toMatchObject({ running: false })
})

it('says that the current folder has been deleted', async () => {
  const box = await sandbox()
  const { status, stdout } = inShell(
    box,
    'mkdir gone && cd gone && rmdir ../gone && "$@" -p --output-format json hello',
  )
  expect([status, JSON.parse(stdout).error]).toMatchObject([
    2,
    { code: 'folder_missing', message: expect.stringContaining('current folder') },
  ])
})

it('does not take a prompt beside piped text for a session silently, nor the other way round', async () => {
  const box = await sandbox()
  await turn(box, ['hello'])
  const piped = { input: 'a diff' }
  expect(await box.run(['-p', '--resume', 'Review this'], piped)).toEqual(refused(/put it before --resume/))
  expect(await box.run(['-p', 'Review this', '--resume'], piped)).toMatchObject({ code: 0, stderr: '' })
  expect(await box.run(['status', 'of', 'the', 'build', '--resume'])).toMatchObject({ code: 0 })
  expect(await box.run(['compare', 'these', 'files', '--resume'])).toMatchObject({ code: 0 })
  expect(box.model.requests.map(({ prompt }) => prompt)).toEqual([
    'hello',
    'Review this\n\na diff',
    'status of the build',
    'compare these files',
  ])
})

it("says when a name leads to another project's session, and deletes that only by its id", async () => {
  const box = await sandbox()
  useFakeAgent(box)
  const { sessionId } = await turn(box, ['--name', 'lint', 'hello'])
  const elsewhere = { cwd: join(box.root, 'second') }
  box.write(join(elsewhere.cwd, '.oo', 'keep'), '')
  expect((await turn(box, ['--resume', 'lint', 'go on'], elsewhere)).stderr).toContain(`runs in ${box.project}`)

  expect(await box.run(['rm', 'lint'], elsewhere)).toEqual(refused(`oneworks rm ${sessionId}`))
  expect(await box.json(['show', 'lint', '--json'])).toMatchObject({ session: { id: sessionId } })
  expect(await box.run(['rm', sessionId], elsewhere)).toMatchObject({ code: 0 })
  await turn(box, ['--name', 'lint', 'hello'])
  expect(await box.run(['rm', 'lint'])).toMatchObject({ code: 0 })
  expect(await box.json(['list', '--all-projects', '--json'])).toEqual([])
})

it.runIf(existsSync('/dev/full'))('says that the output did not fit on the disk, with no stack trace', async () => {
  expect(inShell(await sandbox(), '"$@" server status >/dev/full')).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/^error: .*no space left.*\nFree some space.*\n$/),
  })
})

it('leaves no empty session for --resume to take when a program sends no message', async () => {
  const box = await sandbox()
  useFakeAgent(box)
  const { sessionId } = await turn(box, ['hello'])
  for (const flags of [[], ['--resume']]) {
    expect(await box.run(['-p', '--input-format', 'stream-json', ...flags])).toMatchObject({ code: 0 })
  }
  expect(await box.json(['list', '--json'])).toMatchObject([{ id: sessionId }])
})

it('names a home that cannot be written to, in a command and in doctor', async () => {
  const box = await sandbox()
  box.write('a-file', '')
  const env = { ONEWORKS_HOME: `${box.project}/a-file` }
  expect(await box.run(['list'], { env })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('writable folder'),
  })
  const { checks } = await box.json(['doctor', '--json'], { env })
  expect(checks.find(({ name }) => /database/i.test(name))).toMatchObject({
    status: 'failed',
    hint: expect.stringContaining('writable folder'),
  })
})

it('refuses a name that no URL could carry', async () => {
  const box = await sandbox()
  await expect(box.api.openSession({ cwd: box.project, name: '..' })).rejects.toMatchObject({ code: 'usage' })
})
