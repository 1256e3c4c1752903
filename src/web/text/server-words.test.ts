import { readdirSync, readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { serverEn } from './en-server.js'
import { distinctNames } from './folder-names.js'
import { translate, wordProblem } from './server-words.js'
import { serverZh } from './zh-server.js'

const SOURCES = readdirSync('src', { recursive: true, encoding: 'utf8' })
  .filter((file) => /^(?!cli\/|web\/|client\/|library\/|acp\/|server\/).*(?<!\.test)\.ts$/.test(file))
  .map((file) => readFileSync(`src/${file}`, 'utf8'))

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
  expect(translate('Plan mode makes no edits. Something new.', serverZh)).toBeUndefined()
  expect(translate('Something new. `x` may hold secrets.', serverZh)).toBeUndefined()
})

test('every code that a session or an operation can give has Chinese words', () => {
  const codes = SOURCES.flatMap((source) =>
    [...source.matchAll(/(?:new OneworksError\(|notice\(\s*'\w+',|\bcode:)\s*'([a-z_]+)'/g)].map((match) => match[1]),
  )
  // These end the server before it has a page, or never reach a person as a message.
  const unseen = [
    'home_in_use',
    'socket_unsafe',
    'database_newer',
    'session_ambiguous',
    'line_too_long',
    'custom',
    'changes',
  ]
  expect([...new Set(codes)].filter((code) => !serverZh.causes[code] && !unseen.includes(code))).toEqual([])
})

test('every translated sentence is one that the server still says', () => {
  const source = SOURCES.join('\n')
  const lost = serverZh.sentences.filter(([english]) => {
    const words = english.match(/[A-Za-z']+/g)
    const triples = words.slice(2).map((_, index) => words.slice(index, index + 3).join(' '))
    // The server puts some sentences together from parts, so any three words in a row count.
    return triples.length > 2 && !triples.some((triple) => source.includes(triple))
  })
  expect(lost).toEqual([])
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
