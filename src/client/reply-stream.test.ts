import fc from 'fast-check'
import { expect, it } from 'vitest'
import { BROKE_OFF, ReplyStream } from './reply-stream.js'

function written(...tries: string[][]) {
  const reply = new ReplyStream()
  const texts = tries.map((pieces, index) => {
    if (index) reply.discard()
    return pieces.map((piece) => reply.add(piece)).join('')
  })
  return texts.join('') + reply.end()
}

it('writes only the rest of a retry that starts with the same words', () => {
  expect(written(['The total ', 'is 1'], ['The to', 'tal is 125', '.'])).toBe('The total is 125.')
})

it('voids a first try that the retry does not repeat', () => {
  expect(written(['The total is 1'], ['The ', 'sum is 125.'])).toBe(`The total is 1\n\n${BROKE_OFF}\n\nThe sum is 125.`)
})

it('leaves exactly the last try after the last mark', () => {
  const pieces = fc.array(fc.string({ unit: fc.constantFrom('a', 'b'), maxLength: 3 }), { maxLength: 4 })
  fc.assert(
    fc.property(fc.array(pieces, { minLength: 1, maxLength: 4 }), (tries) => {
      expect(
        written(...tries)
          .split(BROKE_OFF)
          .at(-1)
          ?.trim(),
      ).toBe(tries.at(-1)?.join(''))
    }),
    { seed: 1, numRuns: 500 },
  )
})
