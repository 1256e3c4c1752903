import { execFileSync } from 'node:child_process'
import { readdirSync } from 'node:fs'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { bash, edit, read, search, tool, webFetch, workspace } from '../../test/permissions/workspace.js'
import { scratchFolder } from '../../test/support/scratch-folder.js'
import { approvesAll, PERMISSION_MODES } from '../protocol/modes.js'

const RUNS = { seed: 1, numRuns: 400 }
const STRICTNESS = { allow: 0, ask: 1, deny: 2 }

const path = fc
  .array(fc.constantFrom('src', '..', 'out', '.env', '.git', 'alias', 'vault', 'a b', '[x]', '*', '(y)', '{a,b}'), {
    minLength: 1,
    maxLength: 3,
  })
  .map((parts) => parts.join('/'))
const simple = fc.oneof(
  fc.constantFrom('ls', 'git push', 'git status', 'rm a', 'cd src', '$X', 'A=1 make', 'python3 -', 'git config a b'),
  path.map((file) => `echo > '${file}'`),
  path.map((file) => `cat '${file}'`),
)
const compound = fc.tuple(simple, fc.constantFrom(' && ', ' | ', '; ', '\n'), simple).map((parts) => parts.join(''))
const call = fc.oneof(
  fc.oneof(simple, compound).map(bash),
  path.map(read),
  path.map(edit),
  fc.constantFrom(search('merger'), search('private'), webFetch('http://a.test'), tool('docs__find')),
)
const rule = fc.constantFrom(
  'Bash',
  'Bash(git:*)',
  'Bash(rm:*)',
  'Bash(echo:*)',
  'Bash(ls)',
  'Bash(git p*)',
  'Bash(ls | rm *)',
  'Read',
  'Read(.env)',
  'Read(vault/**)',
  'Edit',
  'Edit(src/**)',
  'WebFetch',
  'search',
  'mcp__docs',
)
const rules = fc.array(rule, { maxLength: 2 })
const setting = fc.record({
  mode: fc.constantFrom(...PERMISSION_MODES),
  sandbox: fc.boolean(),
  allow: rules,
  ask: rules,
  deny: rules,
})

test('an allow rule never tightens a decision nor lifts a denial, and the others never loosen one', async () => {
  const { judge } = workspace()
  await fc.assert(
    fc.asyncProperty(call, setting, rule, async (call, setting, extra) => {
      const withExtra = async (list) =>
        STRICTNESS[(await judge(call, { ...setting, [list]: [...setting[list], extra] })).action]
      const before = STRICTNESS[(await judge(call, setting)).action]
      expect(await withExtra('deny')).toBeGreaterThanOrEqual(before)
      expect(await withExtra('ask')).toBeGreaterThanOrEqual(before)
      expect(await withExtra('allow')).toBeLessThanOrEqual(before)
      expect((await withExtra('allow')) === STRICTNESS.deny).toBe(before === STRICTNESS.deny)
    }),
    RUNS,
  )
})

test('a denial holds in every mode, bypass never asks, and plan never allows a change', async () => {
  const { judge } = workspace()
  await fc.assert(
    fc.asyncProperty(call, setting, async (call, setting) => {
      const { action, rights } = await judge(call, setting)
      if ((await judge(call, { deny: setting.deny, sandbox: setting.sandbox })).action === 'deny')
        expect(action).toBe('deny')
      if (approvesAll(setting.mode)) expect(action).not.toBe('ask')
      if (setting.mode === 'plan' && action === 'allow' && /^(editor|run_commands|docs__)/.test(call.name))
        expect(rights).toMatchObject({ reach: 'confined', write: false, hosts: [] })
      if (setting.mode !== 'auto' && rights?.reach === 'confined') expect(rights.write).toBe(false)
      if (!setting.sandbox) expect(rights).toBeNull()
    }),
    RUNS,
  )
})

test('remembered rules settle the call either way', async () => {
  const { judge } = workspace()
  let remembered = 0
  await fc.assert(
    fc.asyncProperty(call, setting, async (call, setting) => {
      const { remember, suggested, modes } = await judge(call, setting)
      for (const mode of modes) expect((await judge(call, { ...setting, mode })).action).toBe('allow')
      if (suggested.length > 0)
        expect((await judge(call, { ...setting, allow: [...setting.allow, ...suggested] })).action).toBe('allow')
      if (remember.length === 0) return
      remembered++
      expect((await judge(call, { ...setting, allow: [...setting.allow, ...remember] })).action).toBe('allow')
      expect((await judge(call, { ...setting, deny: remember })).action).toBe('deny')
    }),
    { ...RUNS, numRuns: 1000 },
  )
  expect(remembered).toBeGreaterThan(50)
})

test('any input at all gets a decision, and no command or edit passes without a rule', async () => {
  const { judge } = workspace()
  const input = fc.oneof(
    fc.jsonValue(),
    fc.string({ unit: 'binary' }),
    fc.record({ path: fc.string({ unit: 'binary' }), new_text: fc.string() }),
  )
  await fc.assert(
    fc.asyncProperty(
      fc.constantFrom('run_commands', 'editor', 'apply_patch', 'fetch_web_content'),
      input,
      async (name, input) => {
        expect((await judge(tool(name, input))).action).toBe('ask')
      },
    ),
    RUNS,
  )
})

test('real bash runs no touch and writes no file for a line that passes as echo alone, or as free of touch', async () => {
  const { judge } = workspace()
  const cwd = scratchFolder()
  const mark = fc.constantFrom(
    ...' \n\t;&|()<{}#\\\'"`$!=[]',
    '$(',
    '${',
    '$((',
    "$'",
    '<(',
    '<<E',
    "<<'E'",
    '<<-E',
    '<<<',
    '\nE\n',
    '\\\n',
    '&&',
    'a',
    ' echo ',
    'touch x',
    ' touch x ',
  )
  const marks = fc.array(mark, { maxLength: 5 }).map((parts) => parts.join(''))
  const line = fc.tuple(marks, marks).map(([before, after]) => `echo ${before}touch x${after}`)
  const settings = [{ allow: ['Bash(echo:*)'] }, { mode: 'dontAsk', deny: ['Bash(touch:*)', 'Edit'] }] as const
  const passed = []
  for (const text of fc.sample(line, { seed: 1, numRuns: 1000 })) {
    const decisions = await Promise.all(settings.map((setting) => judge(text, setting)))
    if (decisions.some(({ action }) => action === 'allow')) passed.push(text)
  }
  expect(passed.length).toBeGreaterThan(100)

  // `touch` is a function that names the line; the last line shows that one which runs it is caught.
  const script = `touch() { echo "$line" >&9; }; while IFS= read -rd '' line; do (eval "$line"; wait) </dev/null; done 9>&1 &>/dev/null`
  const input = [...passed, 'touch x'].map((line) => `${line}\0`).join('')
  expect(
    execFileSync('/bin/bash', ['--norc', '-c', script], { cwd, input, env: { PATH: cwd }, encoding: 'utf8' }),
  ).toBe('touch x\n')
  expect(readdirSync(cwd)).toEqual([])
})
