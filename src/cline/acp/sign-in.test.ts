import { EventEmitter } from 'node:events'
import fc from 'fast-check'
import { afterEach, expect, it, vi } from 'vitest'
import { signIn } from './sign-in.js'

afterEach(() => vi.useRealTimers())

it('settles once, by whichever of reply, exit, stop and authTimeoutMs comes first', async () => {
  vi.useFakeTimers()
  const outcomes = { reply: 'cline', exit: 'exited', stop: 'stopped', timeout: 'auth_timeout' }
  const orders = fc.shuffledSubarray(Object.keys(outcomes), { minLength: 1 })
  const property = fc.asyncProperty(orders, async (order) => {
    const stop = new AbortController()
    const actions = { stop: () => stop.abort({ code: 'stopped' }), timeout: () => vi.advanceTimersByTime(60_000) }
    const reply = new Promise((resolve, reject) =>
      Object.assign(actions, { reply: resolve, exit: () => reject({ code: 'exited' }) }),
    )
    const agent = {
      handshake: Promise.resolve({ authMethods: [{ id: 'cline' }] }),
      process: new EventEmitter(),
      rpc: { request: () => reply },
    }
    const states = []
    const options = {
      kind: 'login',
      methodId: 'cline',
      timeoutMs: 60_000,
      signal: stop.signal,
      onProgress: ({ state }) => states.push(state),
    }
    const outcome = signIn(agent, options).catch(({ code }) => code)
    for (const name of order) {
      await vi.advanceTimersByTimeAsync(0)
      actions[name]()
    }
    expect(await outcome).toBe(outcomes[order[0]])
    expect(states).toEqual(['waiting', { reply: 'completed', stop: 'cancelled' }[order[0]] ?? 'failed'])
    expect(vi.getTimerCount()).toBe(0)
  })
  await fc.assert(property, { seed: 3 })
})
