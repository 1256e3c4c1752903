import { expect, test } from 'vitest'
import { serverEn } from './en-server.js'
import { distinctNames } from './folder-names.js'
import { translate, wordProblem } from './server-words.js'
import { serverZh } from './zh-server.js'

test('no wording names a flag or shows a validator’s text', () => {
  const hint = 'It is kept. Choose another model with --model.'
  const refused = { code: 'attachment_refused', message: 'This model takes no images.', hint }
  expect(wordProblem(refused, serverEn)).toEqual({ text: 'This model takes no images.\nIt is kept.' })
  expect(wordProblem(refused, serverZh)).toEqual({
    text: serverZh.causes.attachment_refused,
    original: 'This model takes no images.\nIt is kept.',
  })
  const invalid = { code: 'usage', message: 'name: Too big: expected string', hint: 'See /api/openapi.json.' }
  for (const glossary of [serverEn, serverZh])
    expect(JSON.stringify(wordProblem(invalid, glossary))).not.toContain('Too big')
})

test('a sentence is translated with its names, and only if all of the text is known', () => {
  expect(translate('It edits `a. b.js`. `.env` may hold secrets.', serverZh)).toBe(
    '它会修改 `a. b.js`。`.env` 可能含有机密信息。',
  )
  expect(translate('The deny rule Bash(rm:*) covers `rm $1`.', serverZh)).toBe('禁止规则 Bash(rm:*) 涵盖了 `rm $1`。')
  expect(translate('Undid the changes to a.js, and 3 more.', serverZh)).toBe('已撤销对 a.js，以及另外 3 项 的更改。')
  expect(translate('Start the container with --a b', serverZh)).toBe('请用以下参数启动容器：`--a b`')
  expect(translate('Plan mode makes no edits. Something new.', serverZh)).toBeUndefined()
  expect(translate('Something new. `x` may hold secrets.', serverZh)).toBeUndefined()
})

test('folders get the shortest names that tell them apart', () => {
  const folders = ['/a/shop', '/work/api', '/play/api', '/x/play/api', '/']
  expect(folders.map((folder) => distinctNames(folders).get(folder))).toEqual([
    'shop',
    'work/api',
    '/play/api',
    'x/play/api',
    '/',
  ])
})
