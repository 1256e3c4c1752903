import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { ChatReply } from './chat-reply.js'
import { awsEventStream, jsonLines, serverSentEvents } from './framing.js'

describe('a stream', () => {
  it.each([serverSentEvents, jsonLines, awsEventStream])(
    'of $contentType reads the same however it is cut',
    (framing) => {
      const name = framing === jsonLines ? undefined : 'delta'
      const texts = fc.array(fc.string({ unit: 'grapheme' }).map((text) => JSON.stringify({ text })))
      fc.assert(
        fc.property(texts, fc.integer({ min: 1, max: 40 }), (texts, size) => {
          const bytes = Buffer.concat(texts.map((text) => framing.encode({ name, text })))
          const decode = framing.decoder()
          const frames = []
          for (let at = 0; at < bytes.length; at += size) frames.push(...decode(bytes.subarray(at, at + size)))
          expect([...frames, ...decode()].filter(({ text }) => text)).toEqual(texts.map((text) => ({ name, text })))
        }),
        { seed: 1, numRuns: 50 },
      )
    },
  )
})

describe('tool calls in chat completions', () => {
  const piece = (index, id, name, json) => ({ index, id, function: { name, arguments: json } })
  function mended(...pieces) {
    const reply = new ChatReply()
    const choices = [...pieces.map((call) => ({ delta: { tool_calls: [call] } })), { finish_reason: 'tool_calls' }]
    const events = choices.map((choice) => ({ data: { choices: [choice] } }))
    for (const event of events) reply.read(event)
    const sent = reply.release(events).flatMap(({ data }) => data.choices[0].delta?.tool_calls ?? [])
    if (reply.malformed) return 'malformed'
    return sent.length
      ? sent.map(({ id, function: call }) => `${id} ${call.name} ${call.arguments}`)
      : choices.at(-1).finish_reason
  }

  it('reach Cline whole, and without the blank ones', () => {
    const interleaved = [piece(0, 'a', 'read', '{"x"'), piece(1, 'b', 'find', ''), piece(0, null, null, ':1}')]
    expect(mended(...interleaved, piece(2, '', '', ''))).toEqual(['a read {"x":1}', 'b find {}'])
    expect(mended(piece(0, 'a', 'read', '{}'), piece(0, 'b', 'read', { x: 1 }))).toEqual([
      'a read {}',
      'b read {"x":1}',
    ])
    expect(mended(piece(undefined, '', 'read', '{}'))).toEqual([expect.stringMatching(/^\w{9} read \{\}$/)])
    expect(mended(piece(0, 'a', '', '{}'))).toBe('stop')
    expect(mended(piece(0, 'a', ' ', '{"x":1}'))).toBe('malformed')
  })
})
