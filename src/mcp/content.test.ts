import { expect, test } from 'vitest'
import { partOf, replyOf } from './content.js'

test('binary content becomes an image, text or a note, and never base64 text', () => {
  const blob = (mimeType, text) => partOf({ type: 'resource', resource: { uri: 'a:b', mimeType, blob: btoa(text) } })
  expect(blob('image/JPG', 'ab')).toMatchObject({ type: 'image', mediaType: 'image/jpeg', data: 'YWI=' })
  expect(partOf({ type: 'image', mimeType: 'image/png', data: 'YW\nI' }).data).toBe('YWI=')
  expect(blob('application/json; charset=utf-8', '{}').text).toBe('{}')
  expect(blob('image/svg+xml', '<svg/>').text).toBe('<svg/>')
  expect(blob('image/png', 'x'.repeat(4 << 20)).text).toMatch(/^\[4 MiB of image\/png left out: the limit is 3.75 MiB/)
  expect(partOf({ type: 'audio', mimeType: 'audio/wav', data: 'YWI=' }).text).toMatch(/^\[2 B of audio\/wav left out/)
})

test('structured content is sent once', () => {
  const texts = (text) =>
    replyOf({ content: [{ type: 'text', text }], structuredContent: { a: 1 } }).content.map((part) => part.text)
  expect(texts('{ "a": 1 }')).toEqual(['{ "a": 1 }'])
  expect(texts('Done')).toEqual(['Done', '{"a":1}'])
})
