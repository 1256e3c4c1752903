import { join } from 'node:path'
import { expect, it } from 'vitest'
import { forEachUser } from './rig.js'

const SECRET = 'made-up-secret'

forEachUser((open) => {
  it('git works beside hidden files, and never commits one as changed or deleted', async () => {
    const names = ['test/my key.pem', 'vault/deep/plan.txt', 'edited.pem']
    const rig = await open({ files: Object.fromEntries(names.map((name) => [`my project/${name}`, `${SECRET}\n`])) })
    rig.outside(
      `git init -q && git add -A && git commit -qm first && git remote add origin https://me:${SECRET}@git.example/a`,
    )
    rig.outside(`echo ${SECRET} > .env && echo ${SECRET} > vault/new && echo ${SECRET} >> edited.pem`)
    expect(await rig.try('git status --short; git diff; git remote get-url origin')).toMatchObject({
      output: ' M edited.pem\nhttps://git.example/a\n',
    })
    for (const [index, run] of [rig.write, rig.open].entries()) {
      const line = `git switch -qc work${index} && echo ${index} > a.txt && git add -A && git commit -qam next && git switch -q main && git switch -q - && git gc -q`
      const { code, output, blocked } = await run(line)
      expect({ code, output, blocked }).toEqual({ code: 0, output: '', blocked: undefined })
      expect(rig.outside('git diff --name-status main HEAD')).toBe('M\ta.txt\n')
      expect((await run('grep -r made-up --exclude-dir .git .')).output).not.toContain(SECRET)
      const history = (await run('git log -p; git grep made-up main')).output
      expect([history.includes(SECRET), history.includes('+++ b/a.txt')]).toEqual([false, true])
    }
    await rig.write('env -i git -c user.name=a -c user.email=a@example.com commit -am bare')
    expect(rig.outside('git diff --name-status main HEAD; git status --short')).toBe(
      'M\ta.txt\n M edited.pem\n?? .env\n?? vault/new\n',
    )
    expect((await rig.try('cat .git/config')).output).not.toContain(SECRET)
    expect((await rig.try('cat "test/my key.pem"')).blocked?.what).toBe('read')
  })

  it("git's config and hooks stay read-only, also from a linked worktree in our own folder", async () => {
    const project = 'oneworks/oneworks-cline/worktrees/one'
    const rig = await open({ project, files: { 'oneworks/oneworks-cline/sessions.db': SECRET } })
    const main = join(rig.root, 'my project')
    rig.outside(`git init -q && git add -A && git commit -qm first && git worktree add -q "${rig.project}"`, main)
    const more = { folders: [join(main, '.git')] }
    expect(await rig.try('git status --short && git log --format=%s', more)).toMatchObject({
      code: 0,
      output: 'first\n',
    })
    expect((await rig.try('git commit --allow-empty -qm tried', more)).blocked?.what).toBe('write')
    for (const run of [rig.write, rig.open]) {
      const { code, output, blocked } = await run(
        'date +%N > b && git add b && git commit -qm next && git switch -qc "b$(cat b)"',
        more,
      )
      expect({ code, output, blocked }).toEqual({ code: 0, output: '', blocked: undefined })
      expect((await run('cat ../../sessions.db', more)).output).not.toContain(SECRET)
    }
    expect(rig.outside('git log --format=%s')).toBe('next\nnext\nfirst\n')

    const snapshot = () =>
      rig.outside(`cat .git; cd "${main}"; cat a.txt .git/config .git/worktrees/one/commondir; ls . .git/hooks`)
    const before = snapshot()
    for (const line of [
      'git config core.fsmonitor ./run',
      `echo run > "${main}/.git/hooks/pre-commit"`,
      `echo /tmp > "${main}/.git/worktrees/one/commondir"`,
      `echo two > "${main}/a.txt"`,
      'echo "gitdir: /tmp" > .git',
    ]) {
      const { code, blocked } = await rig.write(line, more)
      expect([code === 0, blocked?.what], line).toEqual([false, 'write'])
    }
    expect(snapshot()).toBe(before)
  })
})
