import fc from 'fast-check'
import { expect, it } from 'vitest'
import { Secrets } from './secrets.js'

it('redacts the same however the text is cut into pieces', () => {
  // A small alphabet makes secrets that overlap and that start like one another.
  const letters = (minLength, maxLength) => fc.string({ unit: fc.constantFrom('a', 'b'), minLength, maxLength })
  const property = fc.property(
    fc.array(letters(8, 11), { minLength: 1, maxLength: 3 }),
    fc.array(fc.oneof(letters(0, 5), fc.nat(2))),
    fc.integer({ min: 1, max: 9 }),
    (values, parts, size) => {
      const secrets = new Secrets(values)
      const text = parts.map((part) => (typeof part === 'number' ? values[part % values.length] : part)).join('')
      let [shown, tail] = ['', '']
      for (let start = 0; start < text.length; start += size) {
        const pieces = secrets.split(tail + text.slice(start, start + size))
        shown += pieces.safe
        tail = pieces.tail
      }
      expect(shown + secrets.redact(tail)).toBe(secrets.redact(text))
      for (const value of values) expect(shown).not.toContain(value)
    },
  )
  fc.assert(property, { seed: 1, numRuns: 1000 })
})

it('redacts inside JSON, and leaves placeholders such as "ollama" alone', () => {
  const secrets = new Secrets(['ollama', 'made-up-$&-key'])
  expect(secrets.redact({ list: ['ollama made-up-$&-key', 1, null] })).toEqual({ list: ['ollama [redacted]', 1, null] })
})
