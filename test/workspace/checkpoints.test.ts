import * as fs from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { Checkpoints } from '../../src/workspace/index.js'
import { deferred } from '../support/deferred.js'
import { manyFiles, numbered, project, snapshot, tick } from './project.js'

const MESS = `
  echo changed > a.txt; rm -r gone; mv kept moved; chmod 755 script; rm private; mkdir -p empty/inner
  rm link; ln -s elsewhere link; rm turns; mkdir turns; echo x > turns/x; rm -r folder; ln -s .. folder
  echo new > $'new\\nline "\\\\ 名.txt'; echo bytes > $'latin\\xe9'; echo other > -rf; head -c 3000000 /dev/urandom > large.bin
  echo nested > nested/n.txt; rm sub/s.txt; rm -r many/3; echo more >> many/4/4.txt; rmdir hollow`

describe('what is covered', () => {
  test.each(['git', 'no repository', 'git missing'])('a command is undone and redone exactly: %s', async (kind) => {
    const names = ['a.txt', 'gone/deep/g', 'kept/k', 'script', 'private', 'turns', 'folder/f', '-rf', 'large.bin']
    const p = project(
      { ...Object.fromEntries(names.map((name) => [name, name])), ...manyFiles() },
      { git: kind !== 'no repository' },
    )
    p.sh(
      `chmod 600 private; ln -s a.txt link; mkdir hollow nested; cd nested; echo n > n.txt; git init -q; git add .; git commit -qm n`,
    )
    if (kind === 'no repository') p.write('sub/s.txt', 's')
    else
      p.sh(
        `git init -q ../lib; cd ../lib; echo s > s.txt; git add .; git commit -qm s; cd - ; git -c protocol.file.allow=always submodule add -q ../lib sub; echo staged >> script; git add script; echo stashed >> a.txt; git stash -q -- a.txt`,
      )
    if (kind === 'git missing') p.env.PATH = p.home
    const before = snapshot(p.root, { git: true })
    await p.command(1, MESS)
    const after = snapshot(p.root, { git: true })

    const changes = await p.checkpoints.changes(1)
    expect(changes).toContainEqual({ path: 'new\nline "\\ 名.txt', status: 'added', added: 1, removed: 0 })
    expect(changes).toContainEqual({ path: 'many/3/3.txt', status: 'deleted', added: 0, removed: 1 })
    expect((await p.open().undo({})).notCovered).toEqual([])
    expect(snapshot(p.root, { git: true })).toEqual(before)
    expect(await p.checkpoints.diff({})).toEqual({ turn: null, files: [] })
    await p.open().redo()
    expect(snapshot(p.root, { git: true })).toEqual(after)
  })

  test('an undo leaves a file that may have an access list the same file', async () => {
    const p = project({ listed: 'short' })
    fs.chmodSync(p.at('listed'), 0o670)
    await p.edit(1, 'listed', 'much longer')
    const { ino } = fs.statSync(p.at('listed'))
    await p.checkpoints.undo({})
    expect([fs.statSync(p.at('listed')).ino, p.read('listed')]).toEqual([ino, 'short'])
  })

  test('a turn that calls nothing leaves no trace, and the first command copies only what git lacks', async () => {
    const p = project({ ...manyFiles(), 'dirty.txt': 'committed' })
    expect(await p.checkpoints.changes(1)).toEqual([])
    expect(fs.existsSync(p.folder)).toBe(false)
    p.write('dirty.txt', 'not committed')
    await p.command(2, 'true')
    expect(fs.readdirSync(join(p.folder, 'contents'))).toHaveLength(1)
  })

  test("the repository's filters, hooks and monitor never run, and converted files come back as they were", async () => {
    const attributes = '*.rot filter=rot\n*.txt text=auto\n*.id ident\n'
    const p = project({ ...manyFiles(), '.gitattributes': attributes }, { git: false })
    p.write('secret.rot', 'hello')
    p.write('mixed.txt', 'one\r\ntwo\nthree\r\n')
    p.write('a.id', '$Id: old $')
    await tick()
    p.sh(`git init -q; git config filter.rot.clean 'tr a-z n-za-m'; git add -A; git commit -qm first
      printf '#!/bin/sh\\ntouch "${p.base}/ran"\\n' > ../spy; chmod +x ../spy
      for hook in post-index-change reference-transaction post-checkout; do cp ../spy .git/hooks/$hook; done
      for key in filter.rot.clean filter.rot.smudge core.fsmonitor core.pager diff.external; do git config $key ${p.base}/spy; done
      git config core.excludesFile ${p.base}/none; mkdir bin; cp ../spy bin/git`)
    p.env.PATH = `${p.at('bin')}:bin:${p.env.PATH}`
    const before = snapshot(p.root, { git: true })
    await p.command(1, 'rm secret.rot mixed.txt a.id many/1/1.txt')
    await p.checkpoints.undo({})
    expect(snapshot(p.root, { git: true })).toEqual(before)
    expect(fs.existsSync(join(p.base, 'ran'))).toBe(false)
  })

  test('a later git gc takes nothing, and a command that destroys the objects is named', async () => {
    const p = project(manyFiles())
    await p.command(1, 'rm many/1/1.txt')
    p.sh('git add -A; git commit -q --amend -m other; git reflog expire --expire=now --all; git gc -q --prune=now')
    await p.checkpoints.undo({})
    expect(p.read('many/1/1.txt')).toBe('file 1\n')
    await p.command(2, 'rm -rf .git many/2/2.txt')
    expect((await p.checkpoints.undo({})).notCovered).toEqual([
      'A command removed the git repository, which is not covered.',
      expect.stringMatching(/^No copy was kept .*: many\/2\/2.txt\.$/),
    ])
  })

  test('in a large tree, changes that keep the size and the modification time are found', async () => {
    const p = project(manyFiles(1100))
    await tick(2200)
    await p.command(1, 'true')
    expect(p.sh(`ls ${p.folder}/tree-*`)).toContain('stamps')
    p.write('many/7/7.txt', 'person\n')
    const before = p.snapshot()
    await p.command(
      2,
      'cp -p many/1/1.txt ../old; echo FILE 1 > many/1/1.txt; touch -r ../old many/1/1.txt; chmod 600 many/2/2.txt; mv many/3 t; mv many/4 many/3; mv t many/4',
    )
    await p.command(2, 'echo agents > many/7/7.txt')
    await p.command(2, `chmod 600 many/5/5.txt; for stamps in ${p.folder}/tree-*/*.stamps; do echo bad > $stamps; done`)
    await p.checkpoints.undo({})
    expect(p.snapshot()).toEqual(before)
  })

  test('ignored files are left alone and named, unless an edit changed them or git tracks them', async () => {
    const p = project({
      '.gitignore': '.env\ndist/\n*.log\n',
      '.env': 'KEY=1',
      'dist/a': 'a',
      'dist/tracked': 't',
      'x.log': 'x',
    })
    p.write('../home/.config/git/ignore', 'personal\n')
    p.sh('git add -f dist/tracked')
    await p.edit(1, '.env', 'KEY=2')
    await p.command(
      1,
      'echo y > x.log; echo b > dist/b; rm dist/tracked; touch personal; git commit --allow-empty -qm more',
    )
    const { files, notCovered } = await p.checkpoints.undo({})
    expect(files).toEqual(['.env', 'dist/tracked'])
    expect(notCovered.join('\n')).toMatch(/ignored paths.*dist\/b.*x\.log.*personal.*\n.*made a commit/)
    expect([p.read('.env'), p.read('x.log'), p.read('dist/b')]).toEqual(['KEY=1', 'y\n', 'b\n'])
  })

  test('a file that a command newly ignores is not deleted, and one that it stops ignoring is not new', async () => {
    const p = project({ '.gitignore': '.env\nlocal/\n', '.env': 'KEY=1', 'local/notes': 'mine' })
    p.write('draft.txt', 'mine')
    const before = p.snapshot()
    await p.command(1, 'echo draft.txt > .gitignore; echo more >> draft.txt')
    expect((await p.checkpoints.changes(1)).map(({ path }) => path)).toEqual(['.gitignore', 'draft.txt'])
    await p.command(1, 'echo KEY=2 > .env')
    await p.checkpoints.undo({})
    expect(p.snapshot()).toEqual(before)
  })

  test('the only copy of a file that a command moved in is not deleted without force', async () => {
    const p = project({ '.gitignore': '.env\n', '.env': 'KEY=1', a: 'a' })
    await tick()
    await p.command(1, 'mv .env env.txt; mv a b')
    const { files, notCovered } = await p.checkpoints.undo({})
    expect(files).toEqual(['a', 'b'])
    expect(notCovered).toContainEqual(expect.stringMatching(/only copies: env.txt/))
    expect((await p.checkpoints.undo({ force: true })).files).toEqual(['env.txt'])
  })

  test('an edit is followed through links, and one outside the project is named', async () => {
    const p = project({ 'real/a': 'a', '../outside': 'o' })
    p.sh('ln -s real alias; ln -s real/a link; ln -s ../outside out; ln -s real/none dangling')
    const before = p.snapshot()
    for (const path of ['alias/new/deep/b', 'link', 'out', 'dangling']) await p.edit(1, path, 'changed')
    p.checkpoints.note(1, 'A job was still running.')
    expect(await p.checkpoints.undo({})).toEqual({
      files: ['real/a', 'real/new/deep/b', 'real/none'],
      notCovered: [`${p.base}/outside is outside the project, so an edit of it stays.`, 'A job was still running.'],
    })
    expect(p.snapshot()).toEqual(before)
  })

  test("a subfolder follows its repository's rules, and a home folder leaves out our data and other programs'", async () => {
    const p = project({ '.gitignore': '*.log\n', 'app/a': 'a' })
    const inner = new Checkpoints({ folder: p.folder, root: p.at('app'), env: p.env })
    await inner.around(1, 'tree', async () => p.sh('echo b > app/a; touch app/x.log top'))
    expect((await inner.changes(1)).map(({ path }) => path)).toEqual(['a'])

    const env = { ...p.env, ONEWORKS_HOME: join(p.home, 'data') }
    p.sh('mkdir -p .cache data/oneworks-cline', p.home)
    const home = new Checkpoints({ folder: join(p.home, 'data/oneworks-cline/s'), root: p.home, env })
    await home.around(1, 'tree', async () => p.sh('touch .cache/x data/oneworks-cline/db notes', p.home))
    expect((await home.changes(1)).map(({ path }) => path)).toEqual(['notes'])
  })

  test('read-only folders are restored', async () => {
    const p = project({ 'locked/a': 'a' })
    p.sh('chmod 555 locked')
    const before = p.snapshot()
    await p.command(1, 'chmod 755 locked; rm locked/a; touch locked/b; mkdir new; touch new/c; chmod 555 locked new')
    await p.checkpoints.undo({})
    expect(p.snapshot()).toEqual(before)
    p.sh('chmod 755 locked')
  })

  test('a checkpoint that cannot be taken does not stop the work', async () => {
    const p = project({ a: 'a' })
    fs.writeFileSync(p.folder, 'not a folder')
    await p.edit(1, 'a', 'b')
    await p.command(1, 'echo c >> a')
    expect(p.read('a')).toBe('bc\n')
  })

  test('size is bounded: large files are named, and the oldest turns are forgotten', async () => {
    const limits = { fileBytes: 50_000, checkpointBytes: 100_000, sessionBytes: 400_000 }
    const p = project({ large: 'x'.repeat(60_000) }, { git: false, limits: limits as never })
    await p.command(1, 'echo y >> large; touch small')
    expect(await p.checkpoints.undo({})).toEqual({
      files: ['small'],
      notCovered: [expect.stringMatching(/too large.*: large\./)],
    })
    for (let turn = 2; turn <= 30; turn++) await p.edit(turn, 'a', `${turn}`.padEnd(40_000))
    const stored = fs
      .readdirSync(join(p.folder, 'contents'))
      .map((id) => fs.statSync(join(p.folder, 'contents', id)).size)
    expect(stored.reduce((a, b) => a + b)).toBeLessThan(limits.sessionBytes)
    await expect(p.checkpoints.undo({ turn: 2 })).rejects.toMatchObject({ code: 'checkpoint_gone' })
    await p.checkpoints.undo({ since: 29 })
    expect(p.read('a').trim()).toBe('28')
  })
})

describe("the person's changes", () => {
  const text = numbered(30)
  const changed = (...lines: number[]) => lines.reduce((all, n) => all.replace(`line ${n}\n`, `LINE ${n}\n`), text)

  test('stay, whether made between calls or later, and are in no diff', async () => {
    const p = project({ a: text })
    await p.edit(1, 'a', changed(2))
    p.write('a', changed(2, 10))
    p.write('mine', 'mine')
    await p.command(1, "sed -i.bak 's/^line 20/LINE 20/' a; rm a.bak; mkdir new; touch new/agents")
    p.write('a', changed(2, 10, 20, 28))
    p.write('new/mine', 'mine')

    const { turn, files } = await p.checkpoints.diff({})
    expect([turn, files.map(({ path, added }) => [path, added])]).toEqual([
      1,
      [
        ['a', 2],
        ['new/agents', 0],
      ],
    ])
    expect(files[0]?.patch).toMatch(/^@@ -1,5 \+1,5 @@\n line 1\n-line 2\n\+LINE 2\n/)
    await p.checkpoints.undo({})
    expect([p.read('a'), p.read('mine'), fs.readdirSync(p.at('new'))]).toEqual([changed(10, 28), 'mine', ['mine']])
    p.write('a', changed(10, 15, 28))
    await p.checkpoints.redo()
    expect(p.read('a')).toBe(changed(2, 10, 15, 20, 28))
  })

  test('a clash changes nothing and names the files, and a forced undo can be redone', async () => {
    const p = project({ a: text, b: 'b', 'dir/c': 'c', fine: 'fine' })
    await p.command(1, 'echo agent > a; echo agent > new; rm b dir/c; echo agent > fine')
    p.sh('echo person > a; echo person >> new; echo person > b; rmdir dir; mkdir ../elsewhere; ln -s ../elsewhere dir')
    const before = p.snapshot()
    await expect(p.checkpoints.undo({})).rejects.toMatchObject({
      code: 'clash',
      message: expect.stringMatching(/: a, b, dir\/c, new\.$/),
    })
    expect(p.snapshot()).toEqual(before)
    await p.checkpoints.undo({ force: true })
    expect([p.read('a'), p.read('dir/c'), p.exists('new'), p.exists('../elsewhere/c')]).toEqual([
      text,
      'c',
      false,
      false,
    ])
    await p.edit(2, 'later', 'later')
    await p.checkpoints.redo()
    expect(p.snapshot()).toMatchObject(before)
    await expect(p.checkpoints.redo()).rejects.toMatchObject({ code: 'nothing_to_redo' })
  })

  test('one file, one turn in the middle, or all turns since one can be undone', async () => {
    const p = project({ a: text })
    const before = p.snapshot()
    for (const turn of [1, 2, 3]) await p.edit(turn, 'a', changed(...[5, 10, 15].slice(0, turn)))
    await p.command(3, 'mkdir new; touch new/b new/c')
    expect((await p.checkpoints.undo({ paths: ['new/b'] })).files).toEqual(['new/b'])
    await p.checkpoints.undo({ turn: 3, paths: ['new/c'] })
    expect(p.exists('new')).toBe(false)
    await p.checkpoints.undo({ turn: 2 })
    expect(p.read('a')).toBe(changed(5, 15))
    await expect(p.checkpoints.undo({ turn: 2 })).rejects.toMatchObject({ code: 'nothing_to_undo' })
    expect((await p.checkpoints.diff({ all: true })).files).toMatchObject([{ path: 'a', added: 2, removed: 2 }])
    await p.checkpoints.undo({ since: 1 })
    expect(p.snapshot()).toEqual(before)
  })
})

test('a file to undo may be named in any spelling', async () => {
  const p = project()
  p.sh('ln -s "$PWD" ../linked')
  await p.command(1, 'mkdir sub; touch sub/a sub/b c d; ln -s c link')
  const undone = async (path: string) => (await p.checkpoints.undo({ paths: [path] })).files
  expect(await undone(join(p.base, 'linked', 'link'))).toEqual(['link'])
  expect(await undone(p.at('sub/a'))).toEqual(['sub/a'])
  expect(await undone('./sub/../c')).toEqual(['c'])
  await expect(undone('../d')).rejects.toMatchObject({ code: 'nothing_to_undo' })
  expect(await undone('.')).toEqual(['d', 'sub/b'])
})

test('calls that overlap are each recorded once, and nothing is undone while one runs', async () => {
  const p = project({ a: '1', b: '1' })
  const before = p.snapshot()
  const [started, release] = [deferred(), deferred()]
  const long = p.checkpoints.around(1, 'tree', async () => {
    p.write('a', '2')
    started.resolve()
    await release.promise
    p.write('a', '4')
    p.write('new/c', '2')
  })
  await started.promise
  await Promise.all([
    p.edit(1, 'a', '3'),
    p.edit(1, 'new/c', '1'),
    p.edit(1, 'b', '2'),
    p.edit(1, 'b', '3'),
    p.command(1, 'touch d'),
  ])
  await expect(p.open().undo({})).rejects.toMatchObject({ code: 'session_busy' })
  release.resolve()
  await long
  await p.checkpoints.undo({})
  expect(p.snapshot()).toEqual(before)
})

test('a session owns what it made, until a person adds to it', async () => {
  const p = project({ '.gitignore': 'dist/\nold/\n', 'old/a': 'a', tracked: 't', other: 'o' })
  await tick()
  await p.command(1, 'mkdir -p dist/deep src; touch dist/deep/x src/y src/z old/b; mv other renamed')
  await p.edit(1, 'tracked', 'changed')
  await p.edit(1, 'src/y', 'changed')
  const own = (...paths: string[]) => paths.filter((path) => p.open().madeBySession(p.at(path)))
  expect(own('dist', 'dist/deep/x', 'src', 'src/y', 'old', 'tracked', 'renamed', '.', '..', 'none')).toEqual([
    'dist',
    'dist/deep/x',
    'src',
    'src/y',
  ])
  await tick()
  p.sh('touch dist/deep/mine; echo mine > src/y')
  expect(own('dist', 'src', 'src/y', 'src/z')).toEqual(['src/z'])
})
