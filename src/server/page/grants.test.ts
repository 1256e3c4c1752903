import { join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { scratchFolder } from '../../../test/support/scratch-folder.js'
import { Grants } from './grants.js'

const HOUR = 3_600_000

test('a code expires, and a token lasts across servers until it has gone unused for a day', () => {
  vi.useFakeTimers()
  onTestFinished(() => void vi.useRealTimers())
  const file = join(scratchFolder(), 'page.json')
  const grants = new Grants(file, 7777)
  const late = grants.issueCode('/project')
  const { token } = grants.exchange(grants.issueCode('/project'))
  vi.advanceTimersByTime(23 * HOUR)
  expect(grants.exchange(late)).toBeUndefined()
  expect(grants.accepts(token)).toBe(true)

  vi.advanceTimersByTime(23 * HOUR)
  expect(Grants.load(file)?.port).toBe(7777)
  expect(Grants.load(file)?.accepts(token)).toBe(true)
  vi.advanceTimersByTime(25 * HOUR)
  expect(grants.accepts(token)).toBe(false)
  expect(Grants.load(file)).toMatchObject({ port: 7777, hasTokens: false })
})
