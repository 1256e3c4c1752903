import { expect, it, vi } from 'vitest'
import { Slots } from './slots.js'

it('closes one idle session for each newcomer, and says "waiting" only when none is left to close', async () => {
  const slots = new Slots()
  const onWait = vi.fn()
  const acquire = () => slots.acquire(3, new AbortController().signal, onWait)
  const releases = await Promise.all([acquire(), acquire(), acquire()])
  const closed = []
  for (const index of releases.keys()) slots.offer(() => closed.push(index))

  const newcomers = [acquire(), acquire()]
  releases[0]()
  releases[1]()
  await Promise.all(newcomers)
  expect(closed).toEqual([0, 1])

  void acquire()
  expect([closed, onWait.mock.calls.length]).toEqual([[0, 1, 2], 0])
  void acquire()
  expect(onWait).toHaveBeenCalledOnce()
})
