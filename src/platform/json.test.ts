import fc from 'fast-check'
import { expect, test } from 'vitest'
import { encodeJson, parseJson } from './json.js'

const outcome = async (parse: () => unknown) => {
  try {
    return JSON.stringify(await parse())
  } catch (error) {
    return (error as Error).name
  }
}

test('reads and refuses what JSON.parse does', async () => {
  const pieces = ['[', ']', '{', '}', ',', ':', ' ', '\n', '"', '\\', '"a"', '"__proto__"', '"é,\\""', '1', 'null']
  const piece = fc.constantFrom(...pieces)
  const whole = fc.tuple(fc.jsonValue(), fc.nat(2)).map(([value, indent]) => JSON.stringify(value, null, indent))
  const damaged = fc
    .tuple(whole, fc.nat(40), piece, fc.nat(1))
    .map(([text, at, added, cut]) => text.slice(0, at) + added + text.slice(at + cut))
  const bracketed = fc
    .tuple(fc.constantFrom('[]', '{}'), fc.array(piece, { maxLength: 6 }))
    .map(([pair, inside]) => pair[0] + inside.join('') + pair[1])
  const agrees = fc.asyncProperty(fc.oneof(whole, damaged, bracketed), async (text) => {
    const bytes = Buffer.from(text)
    expect(await outcome(() => parseJson(bytes, 0))).toBe(await outcome(() => JSON.parse(bytes.toString())))
  })
  await fc.assert(agrees, { seed: 1, numRuns: 3000 })
})

test('writes what JSON.stringify does, and a large value comes back whole', async () => {
  const large = { absent: undefined, list: [undefined, ...Array(5).fill({ text: '\\"é😀,'.repeat(50_001) })] }
  const agrees = fc.asyncProperty(fc.jsonValue(), async (value) => {
    const bytes = Buffer.concat(await encodeJson(value))
    expect(bytes.toString() === JSON.stringify(value)).toBe(true)
    expect(JSON.stringify(await parseJson(bytes)) === JSON.stringify(value)).toBe(true)
  })
  await fc.assert(agrees, { seed: 1, numRuns: 300, examples: [[large]] })
})
