import { execFileSync } from 'node:child_process'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { sandbox } from '../support/index.js'
import { lastRequest, obeying, promptFor, turn } from './turns.js'
import { bash, edit, read, search } from './workspace.js'

const BY_POLICY = 'allowed by policy'
const UNANSWERED = 'refused by nobody'

/** A repository with one commit, a secret and some ignored data. */
async function repository(config = {}) {
  const box = await sandbox({ script: obeying, config })
  box.write(join(box.userHome, '.gitconfig'), '[user]\nname = Test\nemail = test@example.test\n')
  box.write('.gitignore', '.env\ndata/\ndist/\n')
  box.write('.env', 'PASSWORD=hidden-one\n')
  box.write('data/rows.csv', 'only copy\n')
  box.write('vault/plans.txt', 'merger hidden-two\n')
  box.write('notes.txt', 'first words\n')
  const git = (...args: string[]) => execFileSync('git', args, { cwd: box.project, env: box.env, encoding: 'utf8' })
  git('init', '-q', '-b', 'main')
  git('add', '.gitignore', 'notes.txt')
  git('commit', '-qm', 'The first commit')
  const open = async (permissionMode = 'default') =>
    (await box.api.openSession({ cwd: box.project, permissionMode })).id
  return { box, git, open }
}

const writing = (file: string) => `node -e "require('fs').writeFileSync('${file}', 'written')"`
const reading = (file: string) => `node -p "require('fs').readFileSync('${file}', 'utf8')"`

test('looking around needs nobody, a hidden write asks, and a yes lets a command do what it says', async () => {
  const { box, git, open } = await repository()
  const session = await open()
  const looking = ['git status --short && git log --oneline', 'ls -a | head', 'grep -rs -e words -e PASSWORD . | cat']
  const first = await turn(box, session, [...looking.map((line) => bash(line)), bash(writing('a')), bash('touch b')])
  expect(first.decisions).toEqual([BY_POLICY, BY_POLICY, BY_POLICY, BY_POLICY, UNANSWERED, UNANSWERED])
  expect(lastRequest(box).raw).toContain('The first commit')
  expect(lastRequest(box).raw).not.toContain('hidden-one')
  expect([box.exists('a'), box.exists('b')]).toEqual([false, false])

  const calls = [bash(writing('a')), bash('cat .env'), bash('git config color.ui never')]
  const second = await turn(box, session, calls, Array(3).fill({ decision: 'allow' }))
  expect(second.of('request.opened').map(({ request }) => request.modes)).toEqual([['auto'], [], []])
  expect(box.read('a')).toBe('written')
  expect(lastRequest(box).toolResults[1]).toContain('hidden-one')
  expect(git('config', 'color.ui')).toBe('never\n')
})

test('a switch to the mode that a request offers settles it', async () => {
  const { box, open } = await repository()
  const session = await open()
  const answers = []
  for await (const event of box.api.runTurn({ session, text: promptFor(bash(writing('a'))) })) {
    if (event.type === 'request.closed') answers.push(event.answer)
    if (event.type !== 'request.opened') continue
    await box.api.updateSession({ session, permissionMode: event.request.modes[0] })
    await expect.poll(() => box.exists('a'), { timeout: 20_000 }).toBe(true)
  }
  expect(answers).toEqual([{ decision: 'allow' }])
})

test('a review in plan mode reads the history and exits 0', async () => {
  const { box } = await repository()
  const { code, stderr } = await box.run(['-p', '--permission-mode', 'plan', promptFor(bash('git log -p'))])
  expect(code, stderr).toBe(0)
  expect(lastRequest(box).toolResults[0]).toContain('+first words')
})

test('auto builds and commits unasked, and asks before what undo cannot bring back', async () => {
  const { box, git, open } = await repository()
  const ordinary = [
    bash('git switch -c topic'),
    edit('new.txt'),
    bash(`mkdir dist && ${writing('dist/out.js')}`),
    bash(`git add new.txt && git commit -qm "$(cat <<'EOF'\nfeat(notes): don't wait\nEOF\n)"`),
    bash('rm -r dist'),
  ]
  const risky = ['rm -r data', 'git clean -fdx', 'git reset --hard main', 'git branch -D main'].map((line) =>
    bash(line),
  )
  const { decisions } = await turn(box, await open('auto'), [...ordinary, ...risky])
  expect(decisions).toEqual([...ordinary.map(() => BY_POLICY), ...risky.map(() => UNANSWERED)])
  expect(git('log', '-1', '--format=%s%d')).toBe("feat(notes): don't wait (HEAD -> topic)\n")
  expect([box.exists('dist'), box.exists('data/rows.csv')]).toEqual([false, true])
})

test('a rule gives a command its rights, but for secrets and protected files that no rule names', async () => {
  const allow = ['Bash(grep:*)', 'Bash(git log:*)', 'Bash(node:*)']
  const { box, open } = await repository({ permissions: { allow } })
  const session = await open()
  const settings = box.read('.git/config')
  const lines = ['grep -r PASSWORD .', 'git log --output=.git/config', writing('.git/config'), reading('.env')]
  await turn(
    box,
    session,
    [...lines, writing('../outside.txt')].map((line) => bash(line)),
  )
  expect(lastRequest(box).raw).not.toContain('hidden-one')
  expect(box.read('.git/config')).toBe(settings)
  expect(box.read('../outside.txt')).toBe('written')

  box.configure({ config: { permissions: { allow: [...allow, 'Read(.env)'] } } })
  expect((await turn(box, session, [bash(reading('.env'))])).decisions).toEqual([BY_POLICY])
  expect(lastRequest(box).toolResults[0]).toContain('hidden-one')
})

test('under --yolo, deny rules hold inside programs, and the model is told the rule', async () => {
  const deny = ['Read(vault/**)', 'MultiEdit(notes.txt)', 'Bash(git * main)']
  const { box } = await repository({ permissions: { deny } })
  const calls = [bash('grep -r merger .'), bash('sed -i.bak s/first/last/ notes.txt'), bash('git checkout main')]
  const { code, stderr } = await box.run(['-p', '--yolo', promptFor(...calls, search('merger'))])
  expect(code, stderr).toBe(0)
  expect(lastRequest(box).raw).not.toContain('hidden-two')
  expect(box.read('notes.txt')).toBe('first words\n')
  expect(lastRequest(box).toolResults[2]).toContain('Bash(git * main)')
})

test('without the sandbox commands ask, and what is remembered grants no more than its words', async () => {
  const { box, git, open } = await repository({ sandbox: { enabled: false } })
  box.write('tmp/data/a', '')
  git('remote', 'add', 'origin', 'https://me:hidden-three@host.test/a.git')
  git('config', 'core.hooksPath', 'hooks')
  const script = (file: string) => bash(`node - <<'EOF'\nrequire('fs').writeFileSync('${file}', '')\nEOF`)
  const always = { decision: 'allow', scope: 'project' } as const
  const answers = [always, always, { ...always, rules: ['Bash(git log:*)'] }]
  await turn(box, await open(), [bash('cd tmp && rm -rf data'), script('a'), bash('git log -1')], answers)
  expect([box.exists('tmp/data'), box.exists('a')]).toEqual([false, true])

  const covered = [bash('cd tmp && rm -rf data'), bash('git log --oneline')]
  const others = [bash('rm -rf data'), script('b'), read('.git/config'), edit('hooks/pre-commit'), bash('ls')]
  const { decisions } = await turn(box, await open('auto'), [...covered, ...others])
  expect(decisions).toEqual([...covered.map(() => BY_POLICY), ...others.map(() => UNANSWERED)])
  expect([box.exists('data/rows.csv'), box.exists('b')]).toEqual([true, false])
})
