import { applyPatch } from 'diff'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { linesOf, merge, patchOf, replacements } from './lines.js'

const lines = (text: string) => linesOf(Buffer.from(text)) ?? []
const text = fc
  .array(fc.constantFrom('a\n', 'b\n', 'c\n', 'd\n', 'é\n', '\n', 'end'), { size: 'medium' })
  .map((all) => all.join(''))

test('a patch turns the old text into the new', () => {
  const property = fc.property(text, text, text, text, (old, fresh, middle, end) => {
    const [before, after] = [old + middle + end, fresh + middle + old]
    const patch = patchOf(lines(before), replacements(lines(before), lines(after)))
    expect(patch ? applyPatch(before, `${patch}\n`) : before).toBe(after)
  })
  fc.assert(property, { seed: 1, numRuns: 300 })
})

test('changes apart from each other merge, and those that touch clash', () => {
  const merged = (one: string, other: string) => merge(lines('1\r\n2\r\n3\r\n4'), lines(one), lines(other))
  expect(merged('one\r\n2\r\n3\r\n4', '1\r\n2\r\n3\r\n')).toBe('one\r\n2\r\n3\r\n')
  expect(merged('one\r\n2\r\n3\r\n4', 'one\r\n2\r\n3\r\nfour')).toBe('one\r\n2\r\n3\r\nfour')
  expect(merged('one\r\n2\r\n3\r\n4', '1\r\ntwo\r\n3\r\n4')).toBeUndefined()
  expect(merged('1\r\nx\r\n2\r\n3\r\n4', '1\r\ny\r\n2\r\n3\r\n4')).toBeUndefined()
})

test('a file that was shuffled counts as replaced, and a binary one has no lines', () => {
  const old = Array.from({ length: 5000 }, (_, n) => `${n}\n`)
  expect(replacements(old, old.toReversed())).toEqual([{ from: 0, to: 5000, lines: old.toReversed() }])
  expect(linesOf(Buffer.from([1, 0, 2]))).toBeUndefined()
})
