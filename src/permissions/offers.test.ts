import { join } from 'node:path'
import { expect, test } from 'vitest'
import { edit, read, tool, under, webFetch, workspace } from '../../test/permissions/workspace.js'
import { checkRemembered } from './index.js'

const SCRIPT = "python3 - <<'EOF'\nprint(1)\nEOF"
const commit = (message: string) => `git commit -m "$(cat <<'EOF'\n${message}\nEOF\n)"`

test.each([
  ['npm test && echo "a b" > "[x].txt"', ['Bash(npm test)', "Bash(echo 'a b')", 'Edit(./\\[x\\].txt)']],
  ['npm test | tail -5', ['Bash(npm test)', 'Bash(tail -5)']],
  ['cd tmp && rm -rf data', ['Bash(cd tmp && rm -rf data)']],
  ['CI=1 npm test', ['Bash(CI=1 npm test)']],
  ['cat a.py | python3', ['Bash(cat a.py | python3)']],
  [tool('docs__find'), ['mcp__docs__find']],
  [read('alias'), ['Read(./.env)']],
  ...[
    SCRIPT,
    'psql app <<E\ndrop table a;\nE',
    'ls $X',
    'cd tmp && rm *',
    edit('.git/config'),
    webFetch('nonsense'),
  ].map((call) => [call, []]),
])('remembers %j as %j', async (call, rules) => {
  expect((await workspace().judge(call)).remember).toEqual(rules)
})

test('remembers nothing where no rule would help', async () => {
  const { judge } = workspace()
  for (const setting of [{ mode: 'plan' }, { ask: ['Bash'] }] as const)
    expect(await judge('ls', setting)).toMatchObject({ action: 'ask', remember: [], suggested: [], modes: [] })
})

test('a remembered removal holds for its own folder only', async () => {
  const { judge, project, expectActions } = workspace()
  const cwd = join(project, 'src')
  const { remember: allow } = await judge('rm -rf data', { cwd })
  expect(allow).toEqual(['Bash(cd src && rm -rf data)'])
  await expectActions({ allow }, { allow: ['cd src && rm -rf data'], ask: ['rm -rf data', 'cd src && rm -rf data b'] })
  await expectActions({ allow, cwd }, { allow: ['rm -rf data'], ask: ['cd src && rm -rf data'] })
  await expectActions({ deny: allow, cwd }, { deny: ['rm -rf data'] })
})

under(
  'a rule that is already stored grants no more than its words',
  { allow: ['Bash(python3 -)', 'Bash(node)', 'Bash(rm -rf data)', 'Bash(cd:*)', 'Bash(echo:*)', 'Bash(npm test)'] },
  { allow: ['rm -rf data', 'cd src && npm test'], ask: [SCRIPT, 'echo 1 | node', 'cd .. && rm -rf data'] },
)

test.each([
  ['pytest -x tests/a.py', ['Bash(pytest:*)']],
  ['pytest $FILE', ['Bash(pytest:*)']],
  ['cd src && cargo test --all | tail', ['Bash(cd src)', 'Bash(cargo test:*)', 'Bash(tail:*)']],
  ['npm run build -- --watch', ['Bash(npm run build:*)']],
  [commit('Fix it'), ['Bash(git commit:*)']],
  [edit('src/a.ts'), ['Edit(./src/**)']],
  [tool('docs__find'), ['mcp__docs']],
  ...['python3 a.py', 'python3.12 -m pytest', 'node a', 'bash a.sh', 'npx vitest', 'sudo ls', 'env ls', 'uv run a']
    .concat(['pnpm exec a', 'docker run a', 'git -c a=b log', 'git reset --hard', 'rm a', 'find .', 'awk 1'])
    .map((line) => [line, []]),
  [read('.env'), []],
  [read('../user/a'), []],
])('suggests for %j: %j', async (call, rules) => {
  expect((await workspace().judge(call)).suggested).toEqual(rules)
})

test('names the modes that would not ask, and the edits that may not be tried first', async () => {
  const { judge } = workspace()
  expect(await judge(edit('src/a.ts'))).toMatchObject({ modes: ['acceptEdits', 'auto'], guardedRead: false })
  expect(await judge(edit('.git/HEAD'))).toMatchObject({ modes: [], guardedRead: false })
  for (const path of ['.env', '../outside/file'])
    expect(await judge(edit(path))).toMatchObject({ action: 'ask', modes: [], guardedRead: true })
  expect(await judge(edit('src/a.ts'), { ask: ['Read(src)'] })).toMatchObject({ guardedRead: true })
  expect((await judge('touch a', { sandbox: true })).modes).toEqual(['auto'])
  expect((await judge('git clean -f', { sandbox: true })).modes).toEqual([])
})

under(
  'a commit message in a quoted document is only a word',
  { allow: ['Bash(git commit:*)'], deny: ['Bash(git push:*)'] },
  {
    allow: [
      commit('fix(parser): don\'t run `x` or $(y)\n\nIt said "no".'),
      commit('1) first\n2) second'),
      "git commit -F - <<'EOF'\n$(touch x)\nEOF",
    ],
    ask: [
      commit('$(touch x)').replace("'EOF'", 'EOF'),
      commit('a\nEOF\ntouch x\ncat <<EOF'),
      commit('a\nEOF)$(touch x'),
      commit(')$(touch x)'),
    ],
  },
)

test("a person's own rule is checked", () => {
  expect(() => checkRemembered(['Bash(pytest:*)', 'Edit'])).not.toThrow()
  expect(() => checkRemembered(['Edit', 'pytest'])).toThrow(
    expect.objectContaining({ code: 'usage', message: expect.stringContaining('"pytest"') }),
  )
})
