import fc from 'fast-check'
import { expect, test } from 'vitest'
import { parseRule } from './rules.js'
import { shellLine } from './shell-words.js'

test.each([
  ['Bash', { on: 'execute', words: [], prefix: true }],
  ['Bash(npm test:*)', { on: 'execute', words: ['npm', 'test'], prefix: true }],
  ['Bash(npm run *)', { on: 'execute', words: ['npm', 'run'], prefix: true }],
  ['execute(git commit -m "a (b)")', { on: 'execute', words: ['git', 'commit', '-m', 'a (b)'], prefix: false }],
  ['Read(.env)', { on: 'read', glob: '.env' }],
  ['edit', { on: 'edit' }],
  ['WebFetch(domain:*.BÜCHER.test)', { on: 'fetch', domain: '*.xn--bcher-kva.test' }],
  ['mcp__docs__*', { on: 'mcp', server: 'docs' }],
  ['mcp__my_docs__look__up', { on: 'mcp', server: 'my_docs', tool: 'look__up' }],
  ['Bash(git * main)', { on: 'wildcard', words: [['git'], ['', ''], ['main']], prefix: false }],
  ["Bash(find -name '*.ts')", { on: 'execute', words: ['find', '-name', '*.ts'], prefix: false }],
  ['Bash(command:*)', { on: 'execute', words: ['command'], prefix: true }],
  ['Bash(a > b)', { on: 'line', text: ['a > b'], prefix: false, commands: [] }],
  ['Bash(done)', { on: 'line', text: ['done'], prefix: false, commands: [] }],
  ['Read(//etc/**)', { on: 'read', glob: '/etc/**' }],
  ['Read($HOME/.ssh/**)', { on: 'read', glob: '~/.ssh/**' }],
  ['MultiEdit(file_path:*.lock)', { on: 'edit', glob: '*.lock' }],
  ['Grep(vault/**)', { on: 'read', glob: 'vault/**', refusesOnly: true }],
  ['Task(Explore)', { on: 'think', name: 'Explore' }],
  ['Task(*)', { on: 'think' }],
  ['WebFetch(domain:*)', { on: 'fetch' }],
  ['WebSearch', { on: 'web-search' }],
  ['TodoWrite', { on: 'nothing' }],
])('reads %s', (text, rule) => {
  expect(parseRule(text)).toEqual(rule)
})

test.each([
  ['Bsah(rm:*)', 'Did you mean Bash?'],
  ['Bash(rm:*', 'not of the form'],
  ['Bash()', 'empty brackets'],
  ['Bash(command:rm *)', 'names a parameter'],
  ['Agent(model:large)', 'names a parameter'],
  ['Read(!src)', 'cannot be negated'],
  ['Edit(src:*)', 'takes a glob'],
  ['WebFetch(https://example.test)', 'must name a host'],
  ['docs__lookup', 'mcp__SERVER__TOOL'],
  ['other(x)', 'takes no pattern'],
])('refuses %s', (text, fault) => {
  expect(() => parseRule(text)).toThrow(fault)
})

test('any words survive being quoted into a rule', () => {
  const word = fc.string({ unit: fc.constantFrom(...' \t\n\'"\\$`*?[]{}()<>|&;#~=:!-aé') })
  fc.assert(
    fc.property(fc.array(word, { maxLength: 4 }), (args) => {
      const words = ['tool', ...args]
      expect(parseRule(`Bash(${shellLine(words)})`)).toEqual({ on: 'execute', words, prefix: false })
    }),
    { seed: 1, numRuns: 500 },
  )
})
