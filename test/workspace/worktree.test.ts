import * as fs from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { applyWorktree, createWorktree, findFiles, removeWorktree, unappliedWork } from '../../src/workspace/index.js'
import { manyFiles, numbered, project, snapshot } from './project.js'

const create = (p: ReturnType<typeof project>, name: string, cwd = p.root) =>
  createWorktree({ cwd, path: join(p.base, 'worktrees', `${Math.random()}`), name, env: p.env })

test('a worktree starts from the checkout as it is, and runs nothing that the repository names', async () => {
  const p = project({
    ...manyFiles(),
    '.gitignore': '.env\n',
    '.gitattributes': '*.txt filter=spy\n',
    'app/a': 'a',
    gone: 'g',
  })
  p.sh(`echo staged > app/a; git add app/a; echo unstaged >> app/a; rm gone; echo u > untracked; ln -s app link; echo K > .env
    mkdir nested; (cd nested; git init -q; echo n > n; git add n; git commit -qm n)
    printf '#!/bin/sh\\ntouch "${p.base}/ran"\\n' > ../spy; chmod +x ../spy
    for hook in post-index-change reference-transaction post-checkout; do cp ../spy .git/hooks/$hook; done
    for key in filter.spy.clean filter.spy.smudge core.fsmonitor; do git config $key ${p.base}/spy; done`)
  const index = p.read('.git/index')
  const worktree = await create(p, 'fix: the "bug"?', p.at('app'))
  expect(worktree).toMatchObject({ origin: p.root, branch: 'oneworks/fix-the-bug', cwd: join(worktree.path, 'app') })
  const { '.env': _, ...visible } = p.snapshot()
  expect(snapshot(worktree.path)).toEqual(visible)
  expect(await unappliedWork(worktree, p.env)).toEqual([])
  expect(await applyWorktree(worktree, p.env)).toEqual({ files: [], notCovered: [] })
  const second = await create(p, 'Fix the bug')
  expect(second.branch).toBe('oneworks/Fix-the-bug-2')
  await removeWorktree(second, p.env)
  expect([fs.existsSync(join(p.base, 'ran')), p.read('.git/index') === index]).toEqual([false, true])

  p.sh('rm .git/hooks/*; git config --remove-section filter.spy; git config --unset core.fsmonitor')
  expect(p.sh('git status --short', worktree.path)).toBe(p.sh('git status --short'))
  await removeWorktree(worktree, p.env)
  expect([p.sh('git branch'), p.sh('git worktree list | wc -l').trim()]).toEqual(['* main\n', '1'])
  expect(fs.readdirSync(join(p.base, 'worktrees'))).toEqual([])
})

test('four worktrees are applied in turn, with their commits, and an apply can be repeated', async () => {
  const p = project({ ...manyFiles(), shared: numbered(50) })
  const worktrees = await Promise.all([1, 2, 3, 4].map(() => create(p, 'work')))
  const change = (n: number) => `sed -i.bak 's/^line ${n}$/LINE ${n}/' shared; rm shared.bak`
  for (const [n, { path }] of worktrees.entries()) {
    p.sh(`${change(10 * n + 10)}; git commit -qam change; echo ${n} > new-${n}; rm many/${n}/${n}.txt`, path)
  }
  p.sh(`${change(1)}; git gc -q --prune=now`)
  for (const [n, worktree] of worktrees.entries()) {
    const files = [`many/${n}/${n}.txt`, `new-${n}`, 'shared']
    expect(await unappliedWork(worktree, p.env)).toEqual(files)
    expect((await applyWorktree(worktree, p.env)).files).toEqual(files)
    expect(await unappliedWork(worktree, p.env)).toEqual([])
  }
  expect(p.read('shared').match(/LINE \d+/g)).toEqual(['LINE 1', 'LINE 10', 'LINE 20', 'LINE 30', 'LINE 40'])

  const [first] = worktrees as [(typeof worktrees)[0]]
  p.sh('rm new-0')
  p.sh(`${change(11)}; head -c 40000000 /dev/zero > large`, first.path)
  expect((await applyWorktree(first, p.env)).files).toEqual(['large', 'shared'])
  expect([p.exists('new-0'), p.read('shared').includes('LINE 10\nLINE 11\n')]).toEqual([false, true])
  await removeWorktree(first, p.env)
  expect(p.sh(`git log --format=%s ${first.branch}`)).toBe('change\nfirst\n')
})

test('a clash changes nothing, and work that was brought over by hand counts as applied', async () => {
  const p = project({ a: 'a', b: 'b', '.gitignore': 'dist\n' })
  const worktree = await create(p, 'work')
  p.sh('echo theirs > a; echo theirs > b; touch dist', worktree.path)
  p.write('a', 'mine\n')
  const before = p.snapshot()
  await expect(applyWorktree(worktree, p.env)).rejects.toMatchObject({
    code: 'clash',
    message: expect.stringMatching(/: a\.$/),
  })
  expect(p.snapshot()).toEqual(before)
  expect(await unappliedWork(worktree, p.env)).toEqual(['a', 'b'])
  p.write('a', 'theirs\n')
  expect(await unappliedWork(worktree, p.env)).toEqual(['b'])
  expect(await unappliedWork(worktree, p.env, ['a', 'dist'])).toEqual(['b', 'dist'])
  expect(await applyWorktree(worktree, p.env)).toEqual({
    files: ['b'],
    notCovered: [expect.stringMatching(/ignored.*dist/)],
  })
})

test('a file that cannot be read is not taken for deleted', async () => {
  const p = project({ a: 'a' })
  p.sh('echo x > closed; chmod 0 closed')
  const worktree = await create(p, 'work')
  expect(await applyWorktree(worktree, p.env)).toEqual({ files: [], notCovered: [] })
  expect(p.exists('closed')).toBe(true)
})

test('what a worktree needs is named when it is missing', async () => {
  const p = project({ a: 'a' }, { git: false })
  await expect(create(p, 'w')).rejects.toThrow(/needs a git repository/)
  p.sh('git init -q')
  await expect(create(p, 'w')).rejects.toThrow(/needs a commit/)
  p.sh('git add a; git commit -qm a; git branch oneworks')
  const worktree = await create(p, '')
  expect(worktree.branch).toBe('oneworks-session')
  p.sh('echo b > a', worktree.path)
  fs.rmSync(p.root, { recursive: true })
  await expect(applyWorktree(worktree, p.env)).rejects.toMatchObject({ code: 'folder_missing' })
  expect(await unappliedWork(worktree, p.env)).toEqual(['a'])
  await removeWorktree(worktree, p.env)
  expect(fs.existsSync(worktree.path)).toBe(false)
})

test('files are found by a few of their letters, without the ignored ones', async () => {
  const p = project({
    '.gitignore': 'dist\n',
    'dist/user-list.js': '',
    'src/user-list.ts': '',
    'src/说明 书.md': '',
    ...manyFiles(1500),
  })
  expect(await findFiles(p.root, 'usrlist', 5, p.env)).toEqual(['src/user-list.ts'])
  expect(await findFiles(p.at('src'), '说书', 5, p.env)).toEqual(['说明 书.md'])
  expect(await findFiles(p.root, '1499', 1, p.env)).toEqual(['many/9/1499.txt'])
  expect(await findFiles(p.root, '', 1, p.env)).toEqual(['.gitignore'])
})
