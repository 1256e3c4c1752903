import { execFileSync } from 'node:child_process'
import { existsSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { callTool, runCommands, sandbox, steps, writeFile } from '../support/index.js'
import { eventsOf, inBackground, isAlive, turn } from '../support/inspect.js'
import { numbered, snapshot, tick } from './project.js'

const TEXT = numbered(50)
const replace = (n: number) => callTool('editor', { path: 'a.txt', old_text: `line ${n}\n`, new_text: `LINE ${n}\n` })
const changedLines = (text: string) => text.match(/(?<=LINE )\d+/g)?.map(Number) ?? []

async function repository(options = {}) {
  const box = await sandbox(options)
  const git = (...args: string[]) =>
    execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', ...args], {
      cwd: box.project,
      env: box.env,
      encoding: 'utf8',
    })
  for (const [path, text] of Object.entries({ 'a.txt': TEXT, 'old.txt': 'old\n', '.gitignore': '*.local\n' }))
    box.write(path, text)
  for (const args of [
    ['init', '-q'],
    ['add', '-A'],
    ['commit', '-qm', 'first'],
  ])
    git(...args)
  return { box, git }
}

test('a turn reports its changes, which are shown, undone, redone and rewound', async () => {
  const { box } = await repository()
  const first = snapshot(box.project, { git: true })
  box.model.script = (request) => {
    // The person is at work while the model thinks.
    if (request.step === 1) box.write('mine.txt', 'mine\n')
    return steps(replace(5), runCommands('rm old.txt; echo new > new.txt; touch x.local'))(request)
  }
  const { sessionId: session } = await turn(box, ['--yolo', 'First.'])
  expect(await eventsOf(box, session, 'changes')).toMatchObject([
    {
      turn: 1,
      files: [
        { path: 'a.txt', status: 'modified', added: 1, removed: 1 },
        { path: 'new.txt', status: 'added', added: 1, removed: 0 },
        { path: 'old.txt', status: 'deleted', added: 0, removed: 1 },
      ],
    },
  ])
  expect((await box.json(['diff', session, '--json'])).files[1]?.patch).toBe('@@ -0,0 +1,1 @@\n+new')

  box.write('new.txt', 'mine too\n')
  expect(await box.run(['undo', session])).toMatchObject({ code: 1, stderr: expect.stringContaining('new.txt') })
  expect(await box.json(['undo', session, '--force', '--json'])).toEqual({
    files: ['a.txt', 'new.txt', 'old.txt'],
    notCovered: [expect.stringContaining('x.local')],
  })
  expect(snapshot(box.project, { git: true })).toEqual({
    ...first,
    'mine.txt': expect.stringContaining('mine'),
    'x.local': expect.any(String),
  })
  box.model.script = steps(replace(20))
  await turn(box, ['--yolo', '--resume', session, 'Second.'])
  expect(box.model.requests.at(-1).raw).toContain('undone your changes to a.txt, new.txt, old.txt')
  expect((await box.run(['redo', session])).code).toBe(0)
  expect([changedLines(box.read('a.txt')), box.read('new.txt')]).toEqual([[5, 20], 'mine too\n'])

  const { turnId } = (await eventsOf(box, session, 'turn.started'))[1]
  const rewound = await box.api.rewind({ session, turnId, what: 'both' })
  expect(rewound).toMatchObject({ text: 'Second.', files: ['a.txt'] })
  expect(await eventsOf(box, rewound.forkId, 'turn.started')).toHaveLength(2)
  expect(await box.api.getDiff({ session: rewound.forkId })).toMatchObject({ turn: 1, files: { length: 3 } })
  box.model.script = steps(replace(30))
  expect(await turn(box, ['Third.', '--yolo', '--resume'])).toMatchObject({ sessionId: session })
  expect(box.model.requests.at(-1).raw).toContain('First.')
  expect(box.model.requests.at(-1).raw).not.toContain('Second.')

  const third = (await eventsOf(box, session, 'turn.started')).at(-1)
  await box.api.rewind({ session, turnId: third.turnId, what: 'conversation' })
  box.model.script = steps(
    callTool('run_commands', { commands: ['sleep 600'], background: true }),
    writeFile('b.txt', 'b'),
  )
  await turn(box, ['--yolo', '--resume', session, 'Fourth.'])
  expect(box.model.requests.at(-1).raw).toContain('taken out of this conversation changed a.txt')
  expect((await box.api.undo({ session })).notCovered).toEqual([expect.stringContaining('sleep 600')])
  expect(changedLines(box.read('a.txt'))).toEqual([5, 30])

  const folder = join(box.home, 'oneworks-cline', 'sessions', session, 'checkpoints')
  expect(existsSync(folder)).toBe(true)
  expect((await box.run(['rm', session])).code).toBe(0)
  expect(existsSync(folder)).toBe(false)
  await box.api.undo({ session: rewound.forkId, paths: ['old.txt'] })
  expect(box.read('old.txt')).toBe('old\n')
})

test('a turn that changes many files lists some, and counts the rest', async () => {
  const { box } = await repository({ script: steps(runCommands('touch $(seq 250)')) })
  const { sessionId: session } = await turn(box, ['--yolo', 'Go.'])
  expect(await eventsOf(box, session, 'changes')).toMatchObject([{ files: { length: 200 }, more: 50 }])
  expect((await box.api.getDiff({ session })).files).toHaveLength(250)
})

test('what a command did before the server was killed is undone, and what the person did afterwards stays', async () => {
  const { box } = await repository({
    script: steps(runCommands('rm old.txt; echo agent >> a.txt; touch begun; sleep 600')),
  })
  const session = await inBackground(box, '--yolo', 'Go.')
  await expect.poll(() => box.exists('begun')).toBe(true)
  const alive = join(box.home, 'oneworks-cline', 'sessions', session, 'checkpoints', 'alive')
  await expect
    .poll(() => existsSync(alive) && statSync(alive).mtimeMs > statSync(join(box.project, 'begun')).mtimeMs)
    .toBe(true)
  const { pid } = await box.json(['server', 'status', '--json'])
  process.kill(pid, 'SIGKILL')
  await expect.poll(() => isAlive(pid)).toBe(false)
  await tick(100)
  box.write('mine.txt', 'mine\n')

  expect(await box.json(['undo', session, '--json'])).toEqual({
    files: ['a.txt', 'begun', 'old.txt'],
    notCovered: [expect.stringMatching(/may be yours: mine.txt/)],
  })
  expect([box.read('a.txt'), box.read('old.txt'), box.read('mine.txt')]).toEqual([TEXT, 'old\n', 'mine\n'])
})

test('four sessions work in four worktrees at once, and are applied in turn', async () => {
  const { box, git } = await repository({ config: { worktree: { setup: 'touch prepared' } } })
  box.write('uncommitted.txt', 'draft\n')
  const before = snapshot(box.project)
  const numbers = [10, 20, 30, 40]
  const begun = new Set<number>()
  box.model.script = async (request) => {
    const n = Number(/Change (\d+)/.exec(request.raw)?.[1])
    begun.add(n)
    while (begun.size < numbers.length) await tick()
    const commit = `git -c user.name=Agent -c user.email=agent@example.com commit -qam line-${n}`
    const last = n === 10 ? writeFile('notes.local', 'notes') : runCommands(commit)
    return steps(replace(n), runCommands(`test -e prepared && cp uncommitted.txt copy-${n}.txt`), last)(request)
  }
  await Promise.all(numbers.map((n) => turn(box, ['--yolo', '--worktree', '--name', `line ${n}`, `Change ${n}.`])))
  expect(snapshot(box.project)).toEqual(before)
  const sessions = (await box.json(['list', '--json'])).sort((a, b) => a.name.localeCompare(b.name))
  expect(new Set(sessions.map(({ worktree }) => worktree)).size).toBe(4)

  for (const [at, { id: session, worktree }] of sessions.entries()) {
    const files = ['a.txt', `copy-${numbers[at]}.txt`]
    expect(changedLines(readFileSync(join(worktree, 'a.txt'), 'utf8'))).toEqual([numbers[at]])
    expect((await box.json(['diff', session, '--json'])).files.map(({ path }) => path)).toEqual(
      expect.arrayContaining(files),
    )
    expect(await box.run(['rm', session])).toMatchObject({ code: 1, stderr: expect.stringContaining(files.join(', ')) })
    expect(await box.run(['apply', session])).toMatchObject({ code: 0, stdout: `${files.join('\n')}\n` })
    if (at === 0) {
      expect(await box.run(['rm', session])).toMatchObject({ code: 1, stderr: expect.stringContaining('notes.local') })
      expect((await box.run(['rm', session, '--force'])).code).toBe(0)
    } else expect((await box.run(['rm', session])).code).toBe(0)
    expect(existsSync(worktree)).toBe(false)
  }
  expect([changedLines(box.read('a.txt')), box.read('copy-40.txt'), box.exists('prepared')]).toEqual([
    numbers,
    'draft\n',
    false,
  ])
  expect(git('branch', '--list', '--format=%(refname:short)', 'oneworks/*')).toBe(
    'oneworks/line-20\noneworks/line-30\noneworks/line-40\n',
  )
})
