import { expect, test } from 'vitest'
import { workspace } from '../../test/permissions/workspace.js'
import { onlyLooks } from './looking.js'

const LOOKING = [
  'cat src/a.ts',
  'cd src && ls -la *.ts | wc -l',
  'git status --short; git log --oneline -5 | head',
  'rg -n needle src 2>/dev/null',
  'find . -name "*.ts"',
  'echo "$HOME"',
]
const MAY_WRITE = [
  'cat a > b',
  'cat a >> "$OUT"',
  'cat a | tee b',
  'echo $(touch x)',
  'diff a <(rm b)',
  'ls; npm test',
  './cat a',
  'PATH=. cat a',
  'cat() { rm a; }; cat',
  '$CAT a',
  'env cat a',
  'find . -delete',
  'find . -exec cat {} + -fprint x',
  'find . $FLAGS',
  'rg --pre ./x y',
  'git diff --output=x',
  'git -c core.pager=x log',
  'git checkout .',
  'sort -o a a',
  'cat "a',
]

test('only a command that plainly changes no file goes without a checkpoint', () => {
  const context = workspace().contextOf()
  const looks = (...subjects) =>
    onlyLooks({ callId: '1', name: 'run_commands', kind: 'execute', subjects, input: {} }, context)
  expect([...LOOKING, ...MAY_WRITE].filter((line) => looks(line))).toEqual(LOOKING)
  expect([looks('ls', 'touch a'), looks()]).toEqual([false, false])
})
