import fc from 'fast-check'
import { expect, test } from 'vitest'
import { toBytes } from '../../src/workspace/file-names.js'
import { GitIndex } from '../../src/workspace/git-index.js'
import { findFiles } from '../../src/workspace/index.js'
import { project } from './project.js'

test('the same files are ignored as git ignores', async () => {
  const names = ['a', 'ab', 'b.c', '[a]', '#a', '!a', 'a b', 'é', '(a)', 'B1']
  const paths = ['', 'x/', 'x/y/', 'x/y/x/', 'y/'].flatMap((folder) => names.map((name) => folder + name))
  const p = project(Object.fromEntries(paths.map((path) => [path, ''])), { git: false })
  p.sh('git init -q; git config core.ignoreCase false; git config core.precomposeUnicode false; git add x/y/ab')
  const part = fc.constantFrom(
    ...names,
    'x',
    'y',
    '*',
    '**',
    '?',
    '??',
    'a*',
    '*.c',
    '[a-b]*',
    '[!a]',
    '\\[a]',
    '\\#a',
    '\\!a',
    '[[:upper:]]?',
    '[',
    'a\\ b',
  )
  const pattern = fc
    .tuple(
      fc.constantFrom('', '', '!', '/', '!/'),
      fc.array(part, { minLength: 1, maxLength: 3 }),
      fc.constantFrom('', '', '/', '  ', '\r'),
    )
    .map(([start, parts, end]) => start + parts.join('/') + end)
  const file = fc.array(pattern, { maxLength: 5 }).map((lines) => `${lines.join('\n')}\n`)
  const property = fc.asyncProperty(file, file, file, async (top, inner, exclude) => {
    p.write('.gitignore', top)
    p.write('x/.gitignore', inner)
    p.write('.git/info/exclude', exclude)
    const expected = p.sh('git ls-files -zco --exclude-standard').split('\0').slice(0, -1).sort()
    await expect
      .poll(async () => (await findFiles(p.root, '', 1000, p.env)).sort(), { timeout: 16_000 })
      .toEqual(expected)
  })
  await fc.assert(property, { seed: 1, numRuns: Number(process.env.RUNS ?? 100), endOnFailure: true })
})

test.each([2, 3, 4])('an index of version %i is read as git reads it', async (version) => {
  const p = project({ [`${'long/'.repeat(40)}a`]: 'a', 'é 名': 'b', z: 'c' })
  p.sh(`${version > 2 ? 'touch new; git add -N new;' : ''} git update-index --index-version ${version}`)
  const index = await GitIndex.read(toBytes(p.at('.git/index')))
  const listed = p.sh('git ls-files -sz').split('\0').slice(0, -1)
  expect(index.paths.map((path, n) => `100644 ${index.idOf(n)} 0\t${path}`)).toEqual(listed.map(toBytes))
})
