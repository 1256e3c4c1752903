import fc from 'fast-check'
import { expect, test } from 'vitest'
import { assistant, call, prompt, result, text, user } from '../../../test/history/cline-store.js'
import { Transcript } from '../../protocol/transcript.js'
import { exceededBound } from './json-bounds.js'
import { Message, usageOf } from './messages.js'
import { unwrapPrompt } from './prompt.js'
import { translate } from './translate.js'

const eventsOf = (...messages: unknown[]) =>
  translate(Message.array().parse(messages), { prompt: '', startedAt: '2026-01-01T00:00:00.000Z' })
const itemsOf = (...messages: unknown[]) => new Transcript(eventsOf(...messages)).items

test.each([
  ['<user_input mode="plan"><mode_notice>Switched.</mode_notice>\nPlan it</user_input>', 'Plan it'],
  ['<mode_notice>Switched.</mode_notice>\n<user_input mode="act">Do it</user_input>', 'Do it'],
  ['<user_input mode="act"><user_command slash="review">all</user_command></user_input>', '/review all'],
  ['<user_input mode="act">What is <user_input>x</user_input>?</user_input>', 'What is <user_input>x</user_input>?'],
  ['No wrapper', 'No wrapper'],
])('%s reads as it was typed', (stored, typed) => {
  expect(unwrapPrompt(stored)).toBe(typed)
})

test("an injected prompt is a notice, and an unattended run's answer is its reply", () => {
  const events = eventsOf(
    prompt('Fix it'),
    assistant(text('Fixed.')),
    { ...user(text('[SYSTEM] Call submit_and_exit.')), metadata: { userRunSpan: 0 } },
    assistant(call('a', 'submit_and_exit', { summary: 'The fix is in cart.js.' })),
    result('a'),
  )
  expect(new Transcript(events).items.map((item) => item.kind).join()).toBe('user,assistant,notice,tool,assistant')
  expect(events.slice(-2)).toMatchObject([{ text: 'The fix is in cart.js.' }, { status: 'completed' }])
})

test('embedded files and images are kept; placeholders and unknown content show as unavailable', () => {
  const items = itemsOf(
    user(
      text('Look'),
      { type: 'file', path: '/a.txt', content: 'é' },
      { type: 'image', mediaType: 'image/png', data: 'AAAA' },
    ),
    assistant({ type: 'redacted_thinking', data: 'x' }, call('a', 'read_files')),
    result('a', '[image]'),
    user({ type: 'image' }),
  )
  expect(items).toMatchObject([
    {
      text: 'Look',
      attachments: [
        { name: '/a.txt', size: 2, data: 'w6k=' },
        { mediaType: 'image/png', size: 3 },
      ],
    },
    { kind: 'notice', text: 'Content unavailable: redacted thinking.' },
    { kind: 'tool', text: expect.stringMatching(/unavailable/) },
    { kind: 'user', text: '' },
    { kind: 'notice', text: 'Content unavailable: image.' },
  ])
})

test('a result that comes after a later prompt still reaches its call', () => {
  const items = itemsOf(prompt('One'), assistant(call('a')), prompt('Hurry'), result('a', 'late'))
  expect(items).toMatchObject([{ text: 'One' }, { status: 'completed', text: 'late' }, { text: 'Hurry' }])
})

test('cost adds up, and is unknown for an unpriced model', () => {
  const reply = (cost?: number) => ({ metrics: { inputTokens: 1, cost } })
  expect(usageOf([reply(0.5), reply(0.25), {}])).toMatchObject({ inputTokens: 2, costUsd: 0.75 })
  expect(usageOf([reply(0), reply()])?.costUsd).toBeNull()
  expect(usageOf([{}])).toBeNull()
})

test('any order of messages is refused for its pairing, or keeps every prompt, call and result once', () => {
  const id = fc.constantFrom('a', 'b')
  const step = fc.oneof(
    fc.constant(() => prompt('Go')),
    fc.constant(() => assistant(text('Said'))),
    id.map((id) => () => assistant(call(id))),
    id.map((id) => (index: number) => result(id, `output ${index}`)),
  )
  let accepted = 0
  const property = fc.property(fc.array(step, { maxLength: 7 }), (steps) => {
    const messages = [prompt('Go'), ...steps.map((make, index) => make(index))]
    const blocks = messages.flatMap((message) => message.content)
    let transcript: Transcript
    try {
      transcript = new Transcript(eventsOf(...messages))
    } catch (error) {
      expect(error).toMatchObject({ code: 'history_tool_pairing' })
      return
    }
    accepted++
    const tools = transcript.items.filter((item) => item.kind === 'tool')
    const outputs = tools.filter((item) => item.status !== 'interrupted').map((item) => item.text)
    expect(transcript.runningTurnId).toBeNull()
    expect(transcript.openTools).toEqual([])
    expect(tools).toHaveLength(blocks.filter((block) => block.type === 'tool_use').length)
    expect(outputs.sort()).toEqual(blocks.flatMap((block) => block.content ?? []).sort())
    expect(transcript.items.filter((item) => item.text === 'Go')).toHaveLength(
      blocks.filter((block) => block.text?.includes('Go')).length,
    )
  })
  fc.assert(property, { seed: 5, numRuns: 2000 })
  expect(accepted).toBeGreaterThan(500)
})

test('brackets, quotes and backslashes inside strings do not count as nesting', () => {
  const tricky = fc.string({ unit: fc.constantFrom('[', '{', ']', '"', '\\'), maxLength: 20 })
  const property = fc.property(tricky, fc.integer({ min: 198, max: 203 }), (noise, depth) => {
    const json = `${`[${JSON.stringify(noise)},`.repeat(depth)}0${']'.repeat(depth)}`
    expect(exceededBound(json) !== undefined).toBe(depth > 200)
  })
  fc.assert(property, { seed: 5 })
})
