import { visibleWidth } from '@earendil-works/pi-tui'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { Transcript } from '../../protocol/transcript.js'
import { Printer } from './printer.js'

/** Draws a frame after each event, and returns all that settled. */
function print(events: object[], columns = 40) {
  const transcript = new Transcript()
  const printer = new Printer('/project')
  const all = [{ type: 'turn.started', turnId: 't', text: 'Go' }, ...events, { type: 'turn.ended', turnId: 't' }]
  return all.flatMap((event, seq) => {
    transcript.apply({ ...event, seq })
    return printer.frame(transcript.items, transcript.runningTurnId !== null, { columns, rows: 20 }).settled
  })
}
const say = (...pieces: string[]) => pieces.map((text) => ({ type: 'text', text }))

const LINES = [
  '',
  '',
  '# Title',
  'some *words* 漢字',
  '===',
  '- item',
  '  more',
  '1. one',
  '  - inner',
  '```js',
  '~~~',
  '```',
  '> quote',
  '| a | b |',
  '|---|---|',
  '\tcode',
  '\x1b[2J',
  'x'.repeat(90),
]
const markdown = fc
  .tuple(fc.array(fc.constantFrom(...LINES), { maxLength: 25, size: 'max' }), fc.constantFrom('\n', '\r\n'))
  .map(([lines, end]) => lines.join(end))

test('a reply settles the same however it is cut into pieces, harmless and within the width', () => {
  fc.assert(
    fc.property(markdown, fc.integer({ min: 1, max: 30 }), (text, size) => {
      const streamed = print(say(...(text.match(new RegExp(`.{1,${size}}`, 'gs')) ?? [])))
      expect(streamed).toEqual(print(say(text)))
      expect(streamed.filter((line) => visibleWidth(line) > 40 || line.includes('\x1b[2J'))).toEqual([])
    }),
    { seed: 7, numRuns: 500 },
  )
})

test('calls settle in the order in which they were made, each once', () => {
  const call = (callId: string) => ({
    type: 'tool.called',
    call: { callId, name: 'x', kind: 'read', subjects: [callId] },
  })
  const end = (callId: string, status: string) => ({ type: 'tool.ended', callId, status, output: 'No such\x07file' })
  const lines = print([call('a'), call('b'), end('b', 'failed'), end('a', 'completed'), ...say('Done')])
  expect(lines).toEqual(['', '› Go', '', '✓ Read a', '✗ Read b', '  │ No such␇file', '', '  Done'])
})

test.each([
  ['one long line', '漢字'.repeat(100_000), '漢', 100_000],
  ['deep quotes', `${'>'.repeat(5000)} x`, 'x', 1],
  ['unclosed emphasis', '*x '.repeat(50_000), 'x', 50_000],
  ['link definitions', 'See [a][1].\n\nMore.\n\n[1]: https://example.com/kept\n', 'kept', 1],
])('nothing is lost from %s', (_, text, part, times) => {
  expect(print(say(text)).join('').split(part).length - 1).toBe(times)
})

test('code and lists settle as they stream, so that little is left to redraw', () => {
  const printer = new Printer('/project')
  const size = { columns: 40, rows: 20 }
  const frame = (text: string) => printer.frame([{ kind: 'assistant', seq: 1, text }], true, size)
  expect(frame('- a\n- b\n- c')).toEqual({ settled: ['', '  - a'], live: ['  - b', '  - c'] })
  expect(frame('- a\n- b\n- c\n\n```js\none\ntw')).toEqual({
    settled: ['  - b', '  - c', '', '  ```js', '  one'],
    live: ['  tw'],
  })
})

test('a discarded reply is marked only if some of it was printed, and the new one is printed whole', () => {
  const discard = { type: 'reply.discarded' }
  expect(print([...say('The total is 1'), discard, ...say('125.')])).toEqual(['', '› Go', '', '  125.'])
  const lines = print([{ type: 'reasoning', text: 'Hm' }, ...say('One.\n\nTwo.\nThr'), discard, ...say('Anew.')], 80)
  expect(lines.filter(Boolean)).toEqual([
    '› Go',
    '  Thinking: Hm',
    '  One.',
    '! The reply above broke off, and the model starts it again.',
    '  Anew.',
  ])
})
