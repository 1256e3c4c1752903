import * as fs from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { applyWorktree, createWorktree, draftBeside } from '../../src/workspace/index.js'
import { manyFiles, numbered, project } from './project.js'

const capitalise = (n: number) => `sed -i.bak 's/^line ${n}$/LINE ${n}/' shared; rm shared.bak`

test("another session's edits and undos, and an apply, are not taken for a running command's", async () => {
  const p = project({ shared: numbered(50), undone: 'old\n', applied: 'old\n' })
  const other = p.open(join(p.base, 'other'))
  const edit = (turn: number, path: string, script: string) =>
    other.around(turn, { files: [p.at(path)] }, async () => p.sh(script))
  const worktree = await createWorktree({ cwd: p.root, path: join(p.base, 'worktrees', 'w'), name: 'w', env: p.env })
  p.sh('echo new > applied', worktree.path)
  await edit(1, 'undone', 'echo new > undone')

  const announced = []
  await p.checkpoints.around(1, 'tree', async () => {
    p.sh(`${capitalise(10)}; touch own`)
    await other.undo({}, (path) => announced.push([path, p.read('undone')]))
    await edit(2, 'shared', capitalise(20))
    await edit(2, 'sub/theirs', 'mkdir sub; echo theirs > sub/theirs')
    await applyWorktree(worktree, p.env, (path) => announced.push([path, p.read('applied')]))
    p.sh(capitalise(30))
  })
  expect(announced).toEqual([
    [fs.realpathSync(p.at('undone')), 'new\n'],
    [fs.realpathSync(p.at('applied')), 'old\n'],
  ])
  expect(await p.checkpoints.changes(1)).toMatchObject([{ path: 'own' }, { path: 'shared', added: 2, removed: 2 }])
  fs.rmSync(join(p.base, 'other'), { recursive: true })
  expect(await p.checkpoints.undo({})).toEqual({ files: ['own', 'shared'], notCovered: [] })
  expect(p.read('shared').match(/LINE \d+/g)).toEqual(['LINE 20'])
  expect(['undone', 'applied', 'sub/theirs'].map(p.read)).toEqual(['old\n', 'new\n', 'theirs\n'])
})

test('an undo names the files that changed during a long command, and the other names of an edited file', async () => {
  const p = project({ quick: 'old\n', saved: 'old\n', linked: 'old\n' })
  p.sh('ln linked ../elsewhere')
  await p.edit(1, 'linked', 'new\n')
  await p.command(1, 'echo new > quick')
  onTestFinished(() => void vi.useRealTimers())
  await p.checkpoints.around(1, 'tree', async () => {
    p.write('saved', 'mine\n')
    vi.setSystemTime(Date.now() + 60_000)
  })
  expect((await p.checkpoints.undo({})).notCovered).toEqual([
    expect.stringContaining('linked had hard links'),
    expect.stringMatching(/long command.*: (quick, )?saved\.$/),
  ])
  await p.checkpoints.redo()
  expect(p.read('saved')).toBe('mine\n')
})

test('the drafts of an edit that a crash cut off are removed, and those of a live one stay', async () => {
  const p = project({ 'a.txt': 'a\n', 'sub/b.txt': 'b\n' })
  const [before, copy] = [p.snapshot(), join(p.base, 'as the crash left it')]
  const live = draftBeside(p.at('other.txt'))
  await p.checkpoints.around(1, { files: [p.at('a.txt'), p.at('sub/b.txt')] }, async () => {
    const [draft, aside] = [draftBeside(p.at('a.txt')), draftBeside(p.at('sub/b.txt'))]
    for (const path of [draft, live]) fs.writeFileSync(path, 'new\n')
    fs.renameSync(p.at('sub/b.txt'), aside)
    for (const path of [draft, aside]) fs.utimesSync(path, 1000, 1000)
    fs.cpSync(p.folder, copy, { recursive: true })
  })
  await p.open(copy).undo({})
  fs.unlinkSync(live)
  expect(p.snapshot()).toEqual(before)
})

test('an early look is taken only at a large checkout, holds up no edit, and blames the agent for nothing', async () => {
  const looks = ({ folder }) => (fs.existsSync(folder) ? fs.readdirSync(folder) : []).filter((n) => /^tree-/.test(n))
  const small = project({ 'a.txt': 'a\n' })
  small.checkpoints.prepare()
  await small.checkpoints.changes(1)
  await small.checkpoints.rest()
  expect(fs.existsSync(small.folder)).toBe(false)

  const p = project(manyFiles(3400))
  p.checkpoints.prepare()
  expect(await p.checkpoints.changes(1)).toEqual([])
  expect(looks(p)).toEqual([])
  await p.checkpoints.rest()
  expect(looks(p)).toEqual([])

  p.checkpoints.prepare()
  await p.edit(1, 'many/1/1.txt', 'edited\n')
  await expect.poll(() => looks(p)).toHaveLength(1)
  const early = looks(p)
  p.write('many/2/2.txt', 'mine\n')
  await p.command(2, 'rm many/3/3.txt')
  expect(looks(p)).toEqual(early)
  expect((await p.checkpoints.undo({})).files).toEqual(['many/3/3.txt'])
  expect([1, 2, 3].map((n) => p.read(`many/${n}/${n}.txt`))).toEqual(['edited\n', 'mine\n', 'file 3\n'])
})

test('sessions in a large checkout pass one look between them, with no bytes but those that are in the tree', async () => {
  const p = project({ ...manyFiles(2600), '.gitignore': '.env\n', '.env': 'secret\n' })
  const [first, second] = [p.checkpoints, p.open(join(p.base, 'second'))]
  const looks = (folder) => fs.readdirSync(folder).filter((name) => /^tree-/.test(name)).length
  p.write('many/1/1.txt', 'not committed\n')
  await p.edit(1, '.env', 'another secret\n')
  await p.command(1, 'echo first > many/2/2.txt')
  await first.settled()
  p.write('many/4/4.txt', 'mine\n')

  await second.around(1, 'tree', async () => p.sh('rm many/1/1.txt many/4/4.txt'))
  await second.settled()
  expect([p.folder, join(p.base, 'second')].map(looks)).toEqual([0, 1])
  expect(p.sh('grep -rl secret ../second/contents || true')).toBe('')
  await p.command(2, 'rm many/5/5.txt')
  expect((await first.undo({})).files).toEqual(['many/5/5.txt'])
  expect([p.folder, join(p.base, 'second')].map(looks)).toEqual([1, 0])

  fs.rmSync(p.folder, { recursive: true })
  expect((await second.undo({})).files).toEqual(['many/1/1.txt', 'many/4/4.txt'])
  const texts = [1, 2, 4, 5].map((n) => p.read(`many/${n}/${n}.txt`))
  expect(texts).toEqual(['not committed\n', 'first\n', 'mine\n', 'file 5\n'])
})
