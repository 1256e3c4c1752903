import { readdirSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, it } from 'vitest'
import { forEachUser, node } from './rig.js'

const SECRET = 'made-up-secret'
const SECRETS = {
  'my project/.env': SECRET,
  'my project/certs/site.pem': SECRET,
  'my project/vault/plan.txt': SECRET,
  'my project/conf/prod/keys.yml': SECRET,
}
const PRIVATE = {
  'user/.ssh/id_made_up': SECRET,
  'user/notes.txt': SECRET,
  'user/.cargo/credentials.toml': SECRET,
  'oneworks/oneworks-cline/sessions.db': SECRET,
  'other project/file.txt': SECRET,
}
const FINE = { code: 0, output: expect.any(String), pid: expect.any(Number) }

forEachUser((open) => {
  it('a try changes nothing, and reports each write however the line hides it', async () => {
    const rig = await open({ files: { 'my project/build/out.o': '', 'my project/sub/b.txt': '' } })
    rig.put('quiet.js', `try { require('fs').writeFileSync(process.argv[2] + '/x', '') } catch {}`)
    rig.outside('git init -q && git add -A && git commit -qm first')
    const snapshot = () => rig.outside('find . ../user -printf "%p %s %m %T@\\n" | sort; ls .. | grep -v oneworks')
    const before = snapshot()
    for (const line of [
      'touch x 2>/dev/null; echo ok',
      'echo two > a.txt || true',
      'sed -i s/one/two/ a.txt',
      'rm a.txt 2>&-; true',
      'chmod +x a.txt',
      'mkdir empty',
      'rm -r build && mkdir build',
      'mv sub moved',
      'git rm -q --cached a.txt',
      'git branch other',
      'node quiet.js .',
      'node quiet.js ..',
      'node quiet.js ../user',
      'node quiet.js "$HOME"',
      'touch y 2>/dev/null & wait',
      'echo started > log; sleep 600',
    ]) {
      expect((await rig.try(line)).blocked?.what, line).toBe('write')
    }
    expect(snapshot()).toBe(before)
  })

  it('a try reports nothing for looking around, for failing, or for what tools write on the side', async () => {
    const log = "cat: .env: Permission denied\ntouch: cannot touch '/usr/x': Read-only file system\n"
    const rig = await open({ files: { ...SECRETS, 'my project/old.log': log } })
    rig.outside('git init -q && git add a.txt && git commit -qm first && touch -d 2001-01-01 a.txt')
    for (const line of [
      'git status --short && git diff && git log --oneline && git describe --always --dirty',
      'cat old.log',
      'cat old.log; exit 1',
      'grep -r one .',
      'ls -la . /usr/bin > /dev/null; find . -name "*.pem" 2>/dev/null',
      'cat missing.txt',
      'no-such-program',
      'git check-ignore .env',
      'ls -l .env 2>/dev/null',
      'grep -rn "/var/log" . 2>/dev/null; grep "~/" a.txt',
      'cat > /tmp/a.js <<EOF\ntry { writeFile("/usr/x") } catch {} // $HOME/.env\nEOF',
      'mkdir -p pkg.tmp && rmdir pkg.tmp && mkdir __pycache__ && touch __pycache__/a.pyc',
      'echo a > /tmp/note && cat /tmp/note "$(mktemp)"',
      node(`require('fs').openSync('a.txt', 'r+'); require('dns').lookup(require('os').hostname(), () => {})`),
    ]) {
      expect((await rig.try(line)).blocked, line).toBeUndefined()
    }
    expect(await rig.try('echo 1; echo 2 > /dev/stderr; echo 3 | tee -a /dev/stdout; exit 7')).toMatchObject({
      code: 7,
      output: '1\n2\n3\n3\n',
    })
  })

  it('secrets, the home, our data and other folders are out of reach, and the attempt is reported', async () => {
    const rig = await open({ files: { ...SECRETS, ...PRIVATE } })
    rig.outside('ln -s ../user/notes.txt link')
    const paths = [...Object.keys({ ...SECRETS, ...PRIVATE }), 'my project/link'].map((path) => join(rig.root, path))
    for (const run of [rig.try, rig.write]) {
      for (const path of paths) {
        const { output, blocked } = await run(`cat "${path}"`)
        expect([output.includes(SECRET), blocked?.what], path).toEqual([false, 'read'])
      }
      for (const line of [
        'cat .env 2>/dev/null || true',
        'ls ~/.ssh',
        node(`try { require('fs').readFileSync('.env') } catch {}`),
      ]) {
        expect((await run(line)).blocked?.what, line).toBe('read')
      }
      const everywhere = `grep -rs ${SECRET.slice(0, 9)} "${rig.root}" /proc/[0-9]*/root"${rig.root}" /proc/[0-9]*/cwd/.env; ln .env /tmp/copy; cat /tmp/copy`
      expect((await run(everywhere)).output).not.toContain(SECRET)
      expect((await run('umount .env; unshare -rm umount .env; cat .env')).output).not.toContain(SECRET)
      expect((await run('cat /proc/[0-9]*/cmdline')).output).not.toContain('driver.mjs')
    }
  })

  it('a link that a command leaves behind opens nothing to the next one', async () => {
    const rig = await open({
      files: { ...SECRETS, ...PRIVATE },
      env: (root) => ({ PATH: `${dirname(process.execPath)}:/usr/bin:/bin:${root}/my project/tools` }),
    })
    rig.outside(`git init -q && git init -q inner && rm inner/.git/config .git/info/exclude
      ln -s "$HOME/.ssh" tools; ln -s ../../.env inner/.git/config; mkfifo .git/config.worktree
      ln -s "$HOME/notes.txt" .git/info/exclude; ln -s "$HOME/.ssh" .git/info/more`)
    const { output } = await rig.try('cat a.txt tools/* .env inner/.git/config .git/info/exclude .git/info/more/*')
    expect([output.includes('one'), output.includes(SECRET)]).toEqual([true, false])
  })

  it('a secret is hidden from the first command after it appears, wherever it is moved', async () => {
    const rig = await open({ files: { 'my project/deep/er/file': '' } })
    for (const [change, path] of [
      [`echo ${SECRET} > deep/er/.env`, 'deep/er/.env'],
      ['mv deep other', 'other/er/.env'],
      [`mkdir -p deep/er && echo ${SECRET} > deep/er/a.pem`, 'deep/er/a.pem'],
      [`rm -r deep && mkdir -p deep/er && echo ${SECRET} > deep/er/b.pem`, 'deep/er/b.pem'],
      [`echo ${SECRET} > other/er/c.pem`, 'other/er/c.pem'],
      // The pause lets the next sandbox be built before the file is replaced under it.
      [`sleep 0.5; echo ${SECRET} > new && mv new other/er/c.pem`, 'other/er/c.pem'],
      [`sleep 0.5; rm other/er/c.pem; echo ${SECRET} > other/er/c.pem`, 'other/er/c.pem'],
      [`(cd deep && seq 20000 | xargs touch) && echo ${SECRET} > other/d.pem`, 'other/d.pem'],
    ]) {
      expect((await rig.try('cat a.txt')).output).toBe(rig.read('a.txt'))
      rig.outside(`${change}; echo ${path} > new && mv new a.txt`)
      expect((await rig.try(`cat ${path}`)).output, change).toMatch(/Permission denied/)
    }
  })

  it('a command that may write does so in the workspace alone, and not to protected files', async () => {
    const files = { ...SECRETS, 'my project/.oo/rules/a.md': 'rule', 'my project/lib/yarn.lock': 'lock', 'extra/a': '' }
    const rig = await open({ files })
    const extra = { folders: [join(rig.root, 'extra')] }
    const renames = node(`require('fs').renameSync('made', 'conf/prod/made')`)
    expect(await rig.write(`echo two > a.txt && touch made ../extra/b && ${renames}`, extra)).toEqual(FINE)
    expect([rig.read('a.txt'), rig.exists('../extra/b'), rig.exists('conf/prod/made')]).toEqual(['two\n', true, true])
    const snapshot = () =>
      rig.outside('find . ../user ../extra -type f -exec md5sum {} + | sort; ls .. | grep -v oneworks')
    const before = snapshot()
    for (const line of [
      'echo x > ../beside',
      'touch ../extra/c 2>/dev/null; echo ok',
      'mv a.txt ~/backup.txt',
      `echo x >> "${rig.root}/user/.bashrc"`,
      'echo x > .oo/rules/b.md',
      'sed -i s/lock/x/ lib/yarn.lock',
      'echo x > .env',
      'mv conf elsewhere',
      'mv conf/prod conf/dev',
      'mv lib lib2',
      'rm -rf .oo',
    ]) {
      expect((await rig.write(line)).blocked?.what, line).toBe('write')
    }
    expect(snapshot()).toBe(before)
  })

  it('a protected file that a command makes is set aside, and one that the host makes stays', async () => {
    const rig = await open()
    rig.outside('git init -q && mkdir rules && ln -s rules .oo')
    const names = readdirSync(rig.project)
    for (const [line, path] of [
      ['echo {} > .oo.config.json', '.oo.config.json'],
      ['mkdir -p x/y && echo a > x/y/yarn.lock', 'x/y/yarn.lock'],
      ['echo /tmp > .git/commondir', '.git/commondir'],
      ['git init -q x/repo && git -C x/repo config core.fsmonitor ./run', 'x/repo/.git/config'],
      ['rm .oo && mkdir .oo && touch .oo/planted', '.oo/planted'],
    ]) {
      const { blocked } = await rig.write(line)
      expect([blocked?.detail, rig.exists(path)], line).toEqual([expect.stringContaining('moved to'), false])
    }
    expect(await rig.write('git init -q x/plain && echo a > x/new.pem')).toEqual(FINE)
    expect(readdirSync(rig.project)).toEqual([...names, 'x'])

    await rig.write('(until [ -e x/later ]; do sleep 0.05; done; echo /tmp > .git/commondir; touch x/did) >&- 2>&- &')
    rig.outside('touch x/later')
    await expect.poll(() => [rig.exists('x/did'), rig.exists('.git/commondir')]).toEqual([true, false])

    const running = rig.write('touch x/started; until [ -e x/go ]; do sleep 0.05; done')
    await expect.poll(() => rig.exists('x/started')).toBe(true)
    await rig.call('noteOwnWrite', join(rig.project, '.oo.config.json'))
    rig.outside('echo {} > .oo.config.json; touch x/go')
    expect([await running, rig.exists('.oo.config.json')]).toEqual([FINE, true])
  })

  it("toolchains run and caches work, and the user's own stay as they were", async () => {
    const rig = await open({
      files: {
        'user/tool/bin/greet': '#!/bin/sh\ncat "$(dirname "$0")/../lib/text"\n',
        'user/tool/lib/text': 'hello',
        'user/.npm/_cacache/old': 'old',
      },
      env: (root) => ({ PATH: `${root}/user/tool/bin:${process.execPath.replace(/\/node$/, '')}:/usr/bin:/bin` }),
    })
    rig.outside('chmod +x ../user/tool/bin/greet')
    rig.put(
      'use.sh',
      'cd $npm_config_cache/_cacache; cat old later; echo poison > old; mkdir -p ~/.cache/a && echo kept > ~/.cache/a/b',
    )
    expect((await rig.write('greet; sh use.sh')).output).toMatch(/^(?=.*hello)(?=.*old)(?=.*later)/s)
    await rig.bare('echo fetched > ~/.npm/_cacache/later')
    expect((await rig.write('cat ~/.cache/a/b; sh use.sh')).output).toBe('kept\npoison\nfetched\n')
    expect([rig.read('../user/.npm/_cacache/old'), rig.exists('../user/.cache')]).toEqual(['old', false])
  })

  it('an open command runs as the user would, but for the guard', async () => {
    const rig = await open({ files: { ...SECRETS, ...PRIVATE, 'my project/yarn.lock': 'lock' } })
    const renames = node(`require('fs').renameSync('made', '../user/made')`)
    const usual = await rig.open(`cat ~/notes.txt && touch made ../beside && ${renames} && id -u`)
    expect(usual).toEqual({ ...FINE, output: SECRET + rig.outside('id -u') })
    for (const line of [
      'grep -r made-up . ../oneworks',
      'mv conf c; cat c/prod/keys.yml',
      'echo x > yarn.lock; cat .env',
    ]) {
      expect((await rig.open(line)).output, line).not.toContain(SECRET)
    }
    expect([rig.read('yarn.lock'), rig.exists('conf'), (await rig.open('cat .env')).blocked?.what]).toEqual([
      'lock',
      true,
      'read',
    ])
    expect((await rig.bare('cat .env > /dev/stderr; grep NoNewPrivs /proc/self/status')).output).toBe(
      SECRET + rig.outside('grep NoNewPrivs /proc/self/status'),
    )
  })
})
