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
  fc.constantFrom('ls', 'git push', 'git status', 'rm a', 'cd src', '$X'),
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
const setting = fc.record({ mode: fc.constantFrom(...PERMISSION_MODES), allow: rules, ask: rules, deny: rules })

test('an allow rule never tightens a decision nor lifts a denial, and the others never loosen one', () => {
  const { judge } = workspace()
  fc.assert(
    fc.property(call, setting, rule, (call, setting, extra) => {
      const withExtra = (list) => STRICTNESS[judge(call, { ...setting, [list]: [...setting[list], extra] }).action]
      const before = STRICTNESS[judge(call, setting).action]
      expect(withExtra('deny')).toBeGreaterThanOrEqual(before)
      expect(withExtra('ask')).toBeGreaterThanOrEqual(before)
      expect(withExtra('allow')).toBeLessThanOrEqual(before)
      expect(withExtra('allow') === STRICTNESS.deny).toBe(before === STRICTNESS.deny)
    }),
    RUNS,
  )
})

test('a denial holds in every mode, bypass never asks, and plan never allows a change', () => {
  const { judge } = workspace()
  fc.assert(
    fc.property(call, setting, (call, setting) => {
      const { action } = judge(call, setting)
      if (judge(call, { deny: setting.deny }).action === 'deny') expect(action).toBe('deny')
      if (approvesAll(setting.mode)) expect(action).not.toBe('ask')
      if (setting.mode === 'plan' && /^(editor|run_commands|docs__)/.test(call.name)) expect(action).not.toBe('allow')
    }),
    RUNS,
  )
})

test('remembered rules settle the call either way', () => {
  const { judge } = workspace()
  let remembered = 0
  fc.assert(
    fc.property(call, setting, (call, setting) => {
      const { remember } = judge(call, setting)
      if (remember.length === 0) return
      remembered++
      expect(judge(call, { ...setting, allow: [...setting.allow, ...remember] }).action).toBe('allow')
      expect(judge(call, { ...setting, deny: remember }).action).toBe('deny')
    }),
    { ...RUNS, numRuns: 1000 },
  )
  expect(remembered).toBeGreaterThan(100)
})

test('any input at all gets a decision, and no command or edit passes without a rule', () => {
  const { judge } = workspace()
  const input = fc.oneof(
    fc.jsonValue(),
    fc.string({ unit: 'binary' }),
    fc.record({ path: fc.string({ unit: 'binary' }), new_text: fc.string() }),
  )
  fc.assert(
    fc.property(fc.constantFrom('run_commands', 'editor', 'apply_patch', 'fetch_web_content'), input, (name, input) => {
      expect(judge(tool(name, input)).action).toBe('ask')
    }),
    RUNS,
  )
})

test('real bash runs no touch and writes no file for a line that passes as echo alone, or as free of touch', () => {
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
  const passed = fc
    .sample(line, { seed: 1, numRuns: 1000 })
    .filter((line) => settings.some((setting) => judge(bash(line), setting).action === 'allow'))
  expect(passed.length).toBeGreaterThan(100)

  // `touch` is a function that names the line; the last line shows that one which runs it is caught.
  const script = `touch() { echo "$line" >&9; }; while IFS= read -rd '' line; do (eval "$line"; wait) </dev/null; done 9>&1 &>/dev/null`
  const input = [...passed, 'touch x'].map((line) => `${line}\0`).join('')
  expect(
    execFileSync('/bin/bash', ['--norc', '-c', script], { cwd, input, env: { PATH: cwd }, encoding: 'utf8' }),
  ).toBe('touch x\n')
  expect(readdirSync(cwd)).toEqual([])
})
