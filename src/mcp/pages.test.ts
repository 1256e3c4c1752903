import { expect, test } from 'vitest'
import { allPages } from './pages.js'

const read = (page) => allPages(async ({ cursor }) => page(Number(cursor ?? 0)), String)

test('a list is read to its end, also across an empty page', async () => {
  expect(await read((at) => ({ entries: at === 1 ? [] : [at], nextCursor: at < 3 ? `${at + 1}` : undefined }))).toEqual(
    [0, 2, 3],
  )
})

test('a cursor that does not advance ends the list, and an endless one is refused', async () => {
  expect(await read(() => ({ entries: ['a'], nextCursor: '1' }))).toEqual(['a'])
  expect(await read((at) => ({ entries: [], nextCursor: `${(at + 1) % 3}` }))).toEqual([])
  expect(await read((at) => ({ entries: ['a', 'b'], nextCursor: `${at + 1}` }))).toEqual(['a', 'b'])
  await expect(read((at) => ({ entries: [at], nextCursor: `${at + 1}` }))).rejects.toThrow('1000 pages')
})
