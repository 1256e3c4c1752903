import { mkdirSync, readdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { bash, edit, tool, under, workspace } from '../../test/permissions/workspace.js'

const sandbox = true
const AUTO = { sandbox, mode: 'auto' } as const
const LOOKING = [
  'git status --short && git log --oneline -5 | cat',
  'git diff HEAD~1 -- src; git branch -a; git stash list; git tag -l "v*"; git config user.name; git remote -v',
  'ls -la . .env && git check-ignore .env',
  'rg -n process.env src 2>/dev/null | head',
  'grep -rn secret . --include=*.ts --exclude=.env --exclude .env',
  'grep -n .env README.md',
  'for f in src/*.ts; do wc -l "$f"; done',
  'cd src && cat ../src/a.ts && ls ..',
  'sed -n 1,5p src/a.ts',
  "python3 - <<'EOF'\nprint(1)\nEOF",
  'CI=1 npm test',
  'cat /etc/hosts ~/.cargo/config.toml',
  'curl -s http://localhost:3000/',
  'git diff > "$TMPDIR/changes.patch"',
  'kill 12',
]
const WRITING = [
  'echo a > x',
  'touch x || true',
  'rm -f src/a.ts 2>/dev/null',
  'sed -i s/a/b/ src/a.ts',
  'ls | xargs rm',
  "sh -c 'mkdir a'",
  'git add -A && git commit -m x',
  'git switch -c topic',
  'git branch topic',
  'git stash',
  'npm install',
  'cp .env.example .env.test',
]
const NEVER_UNASKED = [
  'cat .env',
  'grep -e A --exclude=a .env',
  'git show HEAD:old.env',
  'cat ~/notes.txt',
  'cat ../outside/file',
  'echo a >> .env',
  'echo a > ../outside/new',
  'mv src/a.ts ~/a.ts',
  'git config core.hooksPath x',
  'git log --output=.git/config',
  'cp src/a.ts .git/hooks/pre-commit',
  'git push',
  tool('run_commands', { script: 'ls' }),
]
const HOME = { 'user/notes.txt': '', 'user/.cargo/config.toml': '' }

describe('with the sandbox', () => {
  for (const mode of ['default', 'acceptEdits'] as const) {
    const ask = [...WRITING, ...NEVER_UNASKED, 'curl -s https://a.test | head', 'echo a > /tmp/new-name']
    under(`${mode} runs what changes nothing`, { sandbox, mode }, { allow: LOOKING, ask }, HOME)
  }
  under(
    'plan does too, and no rule gives it more',
    { sandbox, mode: 'plan', allow: ['Bash'] },
    { allow: LOOKING, ask: ['touch x', 'cat .env'], deny: ['echo a > x'] },
    HOME,
  )
  under(
    'auto runs what writes in the workspace',
    AUTO,
    { allow: [...LOOKING, ...WRITING, edit('src/a.ts'), 'npm start > /tmp/new-name.log 2>&1 &'], ask: NEVER_UNASKED },
    HOME,
  )
  under(
    'ask and deny rules still hold',
    { ...AUTO, ask: ['Bash(git log:*)'], deny: ['Bash(rm:*)', 'Read(vault)'] },
    { allow: ['grep -r merger .', 'wc < "$f"'], ask: ['git log', '$X a'], deny: ['rm a', 'cat vault/plans.txt'] },
  )
  under(
    'a rule does not reach secrets and protected files',
    { sandbox, allow: ['Bash(grep:*)', 'Bash(git:*)', 'Bash(rm:*)'] },
    {
      allow: ['grep -r process.env .', 'git commit -m x', 'rm src/a.ts'],
      ask: ['grep A .env', 'git log --output .git/HEAD', 'git remote add a b', 'rm -rf .git', 'rm .env'],
    },
  )
  under(
    'unless a rule names the file',
    { sandbox, allow: ['Bash(grep:*)', 'Bash(git:*)', 'Read(.env)', 'Edit(.git/config)'] },
    { allow: ['grep A .env', 'git remote add a b'], ask: [edit('.git/config')] },
  )
})

under('without the sandbox, auto is acceptEdits', { mode: 'auto' }, { allow: [edit('a')], ask: ['ls', 'touch x'] })

test('auto asks before what undo cannot bring back', async () => {
  const { project, root, git, expectActions } = workspace({
    'project/.gitignore': 'data/\n*.db\ndist/\n__pycache__/\n*.pyc\n',
    'project/data/deep/rows.csv': 'a,b',
    'project/data/run.log': 'Started',
    'project/lib/local.db': 'rows',
    'project/dist/a.js': 'built',
    'project/src/__pycache__/a.pyc': '',
    'project/docs/a.md': '',
    'project/clones/other/a': '',
  })
  git('init', 'clones/other')
  const made = ['dist', 'src/__pycache__'].map((path) => join(project, path))
  const madeBySession = (path) => made.some((folder) => `${path}/`.startsWith(`${folder}/`))
  await expectActions(
    { ...AUTO, madeBySession, addDirs: [join(root, 'outside')] },
    {
      allow: [
        'rm -rf dist docs src missing',
        'rm -rf dist/* docs/*.md',
        'rm out',
        'cd docs && rm -rf data',
        'mv data moved',
        'mv -t docs data',
        'mv dist /tmp/new-name',
        'sort docs/a.md > "$TMPDIR/a" && mv "$TMPDIR/a" docs/a.md',
        'find . -name __pycache__ -exec rm -rf {} +',
        "find . -name '*.pyc' -delete",
        'd=$(mktemp -d); rm -rf "$d"',
        'echo > src/a.ts; echo > dist/a.js; echo > data/new; echo > data/run.log; echo >> lib/local.db',
        'tee -a lib/local.db; cp lib/local.db copy; cp src/a.ts data; cp -n src/a.ts lib/local.db; sed -i d src/*.ts',
        'git clean -n',
        'git reset --soft HEAD~1; git restore .; git stash pop; git branch -m main; git checkout -b topic',
      ],
      ask: [
        ...['clean -fdx', '-C src clean -f', 'reset --hard', 'branch -D a', 'branch -d a'].map((rest) => `git ${rest}`),
        ...['stash drop', 'stash clear', 'reflog expire --all', 'checkout -B main'].map((rest) => `git ${rest}`),
        ...['.git', '.g*', '.', 'data', 'data/deep', 'data/deep/rows.csv', 'lib', 'l*', '{docs,data}', 'clones'].map(
          (target) => `rm -rf ${target}`,
        ),
        'cd lib && rm *.db',
        ...['echo >', 'true &>', 'tee', 'cp src/a.ts', 'mv src/a.ts', 'sed -i d'].map(
          (start) => `${start} lib/local.db`,
        ),
        'cp docs/rows.csv data/deep',
        'cd lib && perl -pi -e s/a/b/ *.db',
        'dd if=/dev/zero of=lib/local.db',
        'rm -rf "$folder"',
        "sh -c 'git clean -fd'",
        "find . -name '*.db' -delete",
        "find . -name '*.csv' -delete",
        'find data -type f -delete',
        ...['/tmp/new-name', '"$TMPDIR"', '"$(mktemp -d)"'].flatMap((to) => [
          `mv data ${to}`,
          `mv docs/a.md ${to}`,
          `mv -t ${to} data`,
          `mv --target-directory=${to} data`,
        ]),
        'rm ../outside/file',
      ],
    },
  )
})

test('one call has one set of rights, and a rule does not lend its own to the rest', async () => {
  const { judge } = workspace()
  const setting = { sandbox, allow: ['Bash(npm test)'] }
  for (const line of ['npm test', 'cd . && npm test']) expect((await judge(line, setting)).rights?.reach).toBe('open')
  expect((await judge('cd . > x', { sandbox, mode: 'acceptEdits' })).action).toBe('ask')
  for (const call of ['npm test; node a.js', bash('npm test', 'node a.js')])
    expect((await judge(call, setting)).rights).toMatchObject({ reach: 'confined', write: false })
  expect((await judge('node a.js', AUTO)).rights).toMatchObject({ reach: 'confined', write: true })
  expect(await judge('npm test; node a.js', { ...setting, needsMore: true })).toMatchObject({
    action: 'ask',
    remember: ['Bash(node a.js)'],
    modes: ['auto'],
    rights: null,
    approvedRights: null,
  })
  expect((await judge('npm test', { ...setting, needsMore: true })).action).toBe('allow')
  expect(await judge('npm test', { ...setting, beyondRules: true })).toMatchObject({ action: 'ask', remember: [] })
  expect(await judge('node a.js', { ...AUTO, needsMore: true })).toMatchObject({ action: 'ask', modes: [] })
})

test('a rule for a program does not let its output destroy an ignored file, and the rules on offer do', async () => {
  const { git, judge } = workspace({ 'project/.gitignore': '*.db\n', 'project/local.db': 'rows' })
  git('init')
  const line = 'echo new > local.db'
  const { action, remember } = await judge(line, { ...AUTO, allow: ['Bash(echo:*)'] })
  expect([action, remember]).toEqual(['ask', ['Edit(./local.db)']])
  expect((await judge(line, { ...AUTO, allow: (await judge(line, AUTO)).remember })).action).toBe('allow')
})

test('only auto opens hosts, and never one that a rule refuses', async () => {
  const { judge } = workspace()
  const rules = { allow: ['WebFetch(domain:*.a.test)', 'WebFetch'], ask: ['WebFetch(domain:x.a.test)'] }
  expect((await judge('make', { ...AUTO, ...rules })).rights).toMatchObject({
    hosts: ['*.a.test'],
    barredHosts: ['x.a.test'],
  })
  expect((await judge('make', { sandbox, ...rules })).rights).toMatchObject({ hosts: [] })
  expect((await judge('make', { ...AUTO, ...rules, deny: ['WebFetch'] })).rights).toMatchObject({ hosts: [] })
})

describe('the guard', () => {
  /** What a sandbox would protect, by path from the project. */
  function protectedBy(rights, project) {
    const found = {}
    const note = (path, protection) => {
      found[path.replace(`${project}/`, '').replace(join(project, '..'), '..')] = protection
    }
    const scan = (folder) => {
      for (const entry of readdirSync(folder, { withFileTypes: true })) {
        const path = join(folder, entry.name)
        const protection = rights.guard.protectionOf(path, entry.isDirectory())
        if (protection && protection !== 'skip') note(path, protection)
        if (!protection && entry.isDirectory()) scan(path)
      }
    }
    rights.guard.roots.forEach(scan)
    for (const { path, protection } of rights.guard.fixed) note(path, protection)
    return found
  }
  const FILES = {
    'project/.npmrc': `fund=false\n//registry.test/:_authToken=\${NPM_TOKEN}`,
    'project/app/.npmrc': '//registry.test/:_authToken=made-up',
    'project/app/.oo.config.json': '{}',
    'project/app/a.lock': '',
    'project/.venv/cacert.pem': '',
    'user/.ssh/id_ed25519': '',
    'user/.bashrc': '',
    'user/notes/a': '',
  }

  test('keeps secrets and protected files from what nobody was asked about, and from what a rule allows', async () => {
    const { judge, project } = workspace(FILES)
    for (const setting of [AUTO, { sandbox, allow: ['Bash(make)'] }]) {
      const found = protectedBy((await judge('make', setting)).rights, project)
      expect(found).toMatchObject({
        '.env': 'hidden',
        'server.pem': 'hidden',
        'app/.npmrc': 'hidden',
        '../user/.ssh': 'hidden',
        '../oneworks': 'hidden',
        '.git/config': 'read-only',
        '.git/hooks': 'read-only',
        'app/.oo.config.json': 'read-only',
        'guard.mjs': 'read-only',
        '../user/.bashrc': 'read-only',
      })
      for (const free of ['.npmrc', '.venv/cacert.pem', 'src/a.ts', '.git']) expect(found[free]).toBeUndefined()
    }
  })

  test('opens what a rule names, and keys to git alone', async () => {
    const { judge, project, userHome } = workspace(FILES)
    const allow = ['Bash(git:*)', 'Bash(make)', 'Read(.env)', 'Read(~/notes/**)', 'Read(~/.ssh/**)']
    const after = async (line) => protectedBy((await judge(line, { sandbox, allow })).rights, project)
    expect((await after('make'))['.env']).toBeUndefined()
    expect((await after('git commit -m a && git push -u origin a'))['../user/.ssh']).toBeUndefined()
    for (const line of ['git push && make', 'git push --receive-pack=x', 'git -c a=b push', 'git log'])
      expect((await after(line))['../user/.ssh']).toBe('hidden')
    expect((await judge('cat ~/notes/a', { sandbox, allow })).rights?.readable).toEqual([join(userHome, 'notes')])
  })

  test('holds only the deny rules for a person and for a bypass mode', async () => {
    const { judge, project } = workspace(FILES)
    const deny = ['Read(vault/**)', 'Read(~/notes)', 'Edit(*.lock)', 'Bash(rm:*)']
    const expected = { vault: 'hidden', '../user/notes': 'hidden', 'app/a.lock': 'read-only' }
    expect(protectedBy((await judge('make', { sandbox, mode: 'dontAsk', deny })).rights, project)).toEqual(expected)
    expect(protectedBy((await judge('cat .env', { sandbox, deny })).approvedRights, project)).toEqual(expected)
    expect((await judge('make', { sandbox, mode: 'dontAsk', deny: ['Bash(rm:*)'] })).rights).toBeNull()
  })

  test('has one key from command to command, and another under other rules', async () => {
    const { judge } = workspace()
    const keyOf = async (line, deny) => (await judge(line, { sandbox, deny })).rights?.guard.key
    expect(await keyOf('ls', [])).toBe(await keyOf('make', ['Bash(rm:*)']))
    expect(await keyOf('ls', [])).not.toBe(await keyOf('ls', ['Read(*.txt)']))
  })
})

test("a session's worktree is an ordinary workspace, with its repository's git folder", async () => {
  const { root, project, git, judge, expectActions } = workspace()
  const checkout = join(root, 'oneworks/oneworks-cline/worktrees/one')
  git('commit', '--allow-empty', '-m', 'first')
  git('worktree', 'add', checkout)
  const setting = { ...AUTO, cwd: checkout, project: checkout }
  await expectActions(setting, {
    allow: [edit('a.ts'), 'touch a'],
    ask: [edit('.git'), edit('../two/a'), edit('.env')],
  })
  const { rights } = await judge('git commit -m a', setting)
  expect(rights?.folders).toEqual([checkout, join(project, '.git')])
  expect(rights?.guard.protectionOf(join(checkout, 'a.ts'), false)).toBeUndefined()
  expect(rights?.guard.fixed).toContainEqual({ path: join(project, '.git/config'), protection: 'read-only' })

  const claimant = join(root, 'claimant')
  mkdirSync(claimant)
  writeFileSync(join(claimant, '.git'), `gitdir: ${project}/.git\n`)
  expect((await judge('make', { ...AUTO, cwd: claimant, project: claimant })).rights?.folders).toEqual([claimant])
})
