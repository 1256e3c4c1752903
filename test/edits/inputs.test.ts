import { execFileSync } from 'node:child_process'
import { symlinkSync, truncateSync } from 'node:fs'
import { expect, test } from 'vitest'
import { editToolFor, previewEdit } from '../../src/tools/edits/index.js'
import { patchOf, project } from './project.js'

const update = (...lines: string[]) => patchOf('*** Update File: a', ...lines)

test('GPT and Codex models, and the native OpenAI provider, get apply_patch', () => {
  const routes = [
    ['openai', 'o3'],
    ['openrouter', 'openai/GPT-5'],
    ['x', 'codex-mini'],
    ['openai-compatible', 'o3'],
    [],
  ]
  expect(routes.map((route) => editToolFor(...route)).join()).toBe('apply_patch,apply_patch,apply_patch,editor,editor')
})

test('the preview names the paths that the plan writes, and the plan shows placed hunks', async () => {
  const { plan, at } = project({ a: '1\n2\n3\n', b: 'old\n' })
  const input = patchOf(
    ...['*** Update File: a', '*** Move to: d/e f', '@@', ' 1', '-2', '+two'],
    ...['*** Delete File: b', '*** Add File: c', '+*** Delete File: x'],
  )
  expect(previewEdit('apply_patch', input).map(({ path }) => path)).toEqual(['a', 'd/e f', 'b', 'c'])
  const { paths, diffs } = await plan(input)
  expect(paths).toEqual(['a', 'd/e f', 'b', 'c'].map(at))
  expect(diffs.map(({ patch }) => patch)).toEqual([
    '',
    '@@ -1,3 +1,3 @@\n 1\n-2\n+two\n 3',
    '@@ -1,1 +0,0 @@\n-old',
    '@@ -0,0 +1,1 @@\n+*** Delete File: x',
  ])
  for (const odd of [null, 7, {}, [], 'words', { path: 'a' }])
    expect([previewEdit('editor', odd), previewEdit('apply_patch', odd)]).toEqual([[], []])
})

test.each([
  ['an empty line in a hunk', 'a\n\nb\n', update('@@', ' a', '', '-b', '+c', ''), 'a\n\nc\n'],
  ['an anchor repeated in its hunk', 'f()\nx\n', update('@@ f()', ' f()', '-x', '+y'), 'f()\ny\n'],
  ['the end of the file', 'x\ny\nx\n', update('@@', '-x', '+z', '*** End of File'), 'x\ny\nz\n'],
  ['lines added at the end', 'x\n', update('@@', '+z', '*** End of File'), 'x\nz\n'],
  ['the most alike place', 'value = 100\nvalue = 222;\n', update('-value = 222', '+v'), 'value = 100\nv\n'],
  ['a move to the same path', 'x\n', update('*** Move to: ./a', '-x', '+y'), 'y\n'],
  ['an empty file', '', { path: 'a', new_text: 'x' }, 'x'],
  ['a long text', 'x', { path: 'a', old_text: 'x', new_text: 'y'.repeat(7000) }, 'y'.repeat(7000)],
])('%s', async (_, before, input, after) => {
  const { edit, tree } = project({ a: before })
  await edit(input)
  expect(tree()).toEqual({ a: after })
})

test.each([
  [{ path: 'a', old_text: 'one\n  two', new_text: '' }, /not in a.*From line 1 the file has:\none\ntwo/s],
  [{ path: 'a', old_text: 'o', new_text: '' }, /more than once/],
  [{ path: 'a', new_text: 'x' }, /already exists/],
  [{ path: 'a', insert_line: 9, new_text: 'x' }, /from 1 to 5/],
  [{ path: 'gone', old_text: 'x', new_text: 'y' }, /does not exist/],
  [{ path: 'gone', insert_line: 1, new_text: 'y' }, /does not exist/],
  [{ path: 'a/b', new_text: 'y' }, /not a folder/],
  [{ path: '../b', new_text: 'y' }, /leads out/],
  [{ path: '~/b', new_text: 'y' }, /not expanded/],
  [{ path: '.', new_text: 'y' }, /a folder/],
  [{ path: 'pipe', old_text: 'x', new_text: 'y' }, /pipe or socket/],
  [{ path: 'dangling', new_text: 'y' }, /link to something that does not exist/],
  [{ path: 'loop', new_text: 'y' }, /ELOOP/],
  [{ path: 'huge', insert_line: 1, new_text: 'y' }, /larger than 10 MB/],
  [{ path: 'binary', insert_line: 1, new_text: 'y' }, /binary/],
  [{ path: 'b', new_text: 'y'.repeat(2_000_001) }, /limit/],
  [{ path: 'b' }, /new_text/],
  [{ input: '*** Begin Patch\n*** Add File: b\n+cut' }, /cut off/],
  [patchOf('*** Add File: a', '+x'), /already exists/],
  [update('*** Move to: binary'), /already exists/],
  [update('-one', '+1', '*** Update File: ./a', '-two', '+2'), /twice/],
  [update(' one', '-six', '+2', ' a rather long third line'), /Hunk 1 does not match/],
])('refusal %# says why', async (input, words) => {
  const { plan, at } = project({ a: 'one\ntwo\na rather long third line\n', huge: '', binary: Buffer.alloc(9) })
  execFileSync('mkfifo', [at('pipe')])
  symlinkSync('nowhere', at('dangling'))
  symlinkSync('loop', at('loop'))
  truncateSync(at('huge'), 100_000_000)
  await expect(plan(input)).rejects.toMatchObject({ code: 'edit_failed', message: expect.stringMatching(words) })
})

test('a change in one very long line shows only its surroundings', async () => {
  const { edit, text } = project({ a: `${'a'.repeat(3e6)}OLD${'b'.repeat(3e6)}` })
  const { diffs } = await edit({ path: 'a', old_text: 'OLD', new_text: 'NEW' })
  expect(diffs[0].patch.length).toBeLessThan(10_000)
  expect(diffs[0].patch).toMatch(/-…a+OLDb+….*\+…a+NEWb+…/s)
  expect(text('a') === `${'a'.repeat(3e6)}NEW${'b'.repeat(3e6)}`).toBe(true)
})
