import { applyPatch } from 'diff'
import fc from 'fast-check'
import iconv from 'iconv-lite'
import { expect, test } from 'vitest'
import { patchOf, project } from './project.js'

const WORDS = {
  utf8: ['é', '中文', '😀'],
  'utf8 marked': ['é', '中文'],
  'utf16le marked': ['é', '上ਊ', '😀'],
  'utf16be marked': ['é', '上ਊ', '😀'],
  latin1: ['café', 'cafè', 'größe'],
  gbk: ['中文', '测试', '丂'],
  shift_jis: ['表示', 'ソ', 'ｱｲ'],
}
const encode = (text: string, kind: string) =>
  Buffer.from(iconv.encode(text, kind.split(' ')[0], { addBOM: kind.endsWith('marked') }))

test.each(Object.keys(WORDS))('in %s, an edit changes only its own bytes', async (kind) => {
  const { write, edit, bytes } = project()
  const line = fc.record({
    words: fc.array(fc.constantFrom(...WORDS[kind], 'plain', '\t', '$&'), { maxLength: 3 }),
    ending: fc.constantFrom('\n', '\r\n'),
  })
  const seen = (text: string) => (kind.startsWith('utf') ? text : encode(text, kind).toString())
  const property = fc.asyncProperty(
    fc.array(line, { minLength: 1, maxLength: 8 }),
    fc.nat(),
    fc.constantFrom('replace', 'patch', 'rewrite'),
    fc.boolean(),
    async (lines, pick, how, endsOpen) => {
      const at = pick % lines.length
      const texts = (value: string) => lines.map(({ words }, n) => `${words.join(' ')} <${n}>=${n === at ? value : 0};`)
      const file = (value: string) => {
        const ended = texts(value).map((text, n) => text + (endsOpen && n === lines.length - 1 ? '' : lines[n].ending))
        return encode(ended.join(''), kind)
      }
      const [old, fresh] = [texts('9').map(seen), texts('42').map(seen)]
      write('a', file('9'))
      const hunk = old.flatMap((text, n) => (n === at ? [`-${text}`, `+${fresh[n]}`] : ` ${text}`))
      await edit(
        {
          replace: { path: 'a', old_text: '=9', new_text: '=42' },
          rewrite: { path: 'a', old_text: old.join('\n'), new_text: fresh.join('\n') },
          patch: patchOf('*** Update File: a', '@@', ...hunk),
        }[how],
      )
      expect(bytes('a')).toEqual(file('42'))
    },
  )
  await fc.assert(property, { seed: 14, numRuns: 100 })
})

test('what is written is the diff that was shown', async () => {
  const { write, edit, text } = project()
  const piece = fc.array(fc.constantFrom('a', 'b', '\n', '\n'), { maxLength: 14 }).map((parts) => parts.join(''))
  const property = fc.asyncProperty(piece, piece, piece, piece, fc.option(fc.nat(), { freq: 2 }), async (...drawn) => {
    const [head, old, tail, new_text, line] = drawn
    const before = `${head}#${old}${tail}`
    const lines = before.split('\n')
    const at = (line ?? 0) % (lines.length + 1)
    write('a', before)
    const { diffs } = await edit({
      path: 'a',
      new_text,
      old_text: `#${old}`,
      insert_line: line === null ? null : at + 1,
    })
    expect(text('a')).toBe(line === null ? head + new_text + tail : lines.toSpliced(at, 0, new_text).join('\n'))
    expect(applyPatch(before, diffs[0].patch)).toBe(text('a'))
  })
  await fc.assert(property, { seed: 14, numRuns: 600 })
})

test.each([
  ['latin1', 'a = café\n', 'café', 'thé', 'a = thé\n'],
  ['latin1', '# coding: latin-1\nx\n', 'x', 'ñ', '# coding: latin-1\nñ\n'],
  ['latin1', 'f(aé, bü)\n', 'a\ufffd, b\ufffd', 'b\ufffd, a\ufffd', 'f(bü, aé)\n'],
  ['gbk', '// 中文\n', '中文', '测试', '// 测试\n'],
  ['gbk', '# coding=gbk\n# 中文\nx\n', 'x', '测试', '# coding=gbk\n# 中文\n测试\n'],
  ['utf16le marked', 'x=9\r\n', '\ufffd\ufffdx\0=\x009\0', 'x=é\ny', 'x=é\r\ny\r\n'],
  ['utf8', '# Vibe coding: notes\nx\n', 'x', '😀', '# Vibe coding: notes\n😀\n'],
  ['utf8 marked', 'x=9\n', '\ufeffx=9', 'y', 'y\n'],
])('new characters in %s are written in it (%#)', async (kind, before, old_text, new_text, after) => {
  const { edit, bytes } = project({ a: encode(before, kind) })
  await edit({ path: 'a', old_text, new_text })
  expect(bytes('a')).toEqual(encode(after, kind))
})

test.each([
  ['latin1', 'café x\n', 'x', 'ü', /does not name its encoding/],
  ['latin1', 'café\n', 'café', '中', /may lack the new characters/],
  ['latin1', '# coding: latin-1\né x\n', 'x', '中', /lacks a character/],
  ['latin1', 'é ü x\n', 'x', '\ufffd', /unclear which/],
  ['utf16le marked', 'a = café\n', 'a = caf\ufffd', 'b', /the file has:\na = café/],
  ['latin1', 'a: é, b: ü\n', 'a: \ufffd, b: \ufffd', 'b: \ufffd, a: \ufffd', /unclear which/],
  // The second byte of 表 is a backslash.
  ['shift_jis', '表 x\n', '\\', '/', /not UTF-8/],
])('what could come out wrong in %s is refused (%#)', async (kind, before, old_text, new_text, words) => {
  await expect(project({ a: encode(before, kind) }).plan({ path: 'a', old_text, new_text })).rejects.toThrow(words)
})
