import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { initialState, transition } from './machine.js'

const ending = (status) => ({ status, error: null })
const someTurn = fc.nat(6).map(String)
const command = fc.oneof(
  { weight: 3, arbitrary: fc.record({ type: fc.constant('submit'), awaited: fc.boolean() }) },
  {
    weight: 3,
    arbitrary: fc.record({
      type: fc.constant('finished'),
      ending: fc.constantFrom('completed', 'failed', 'interrupted').map(ending),
    }),
  },
  { weight: 2, arbitrary: fc.record({ type: fc.constantFrom('closed', 'idle-over') }) },
  fc.record({ type: fc.constant('join'), turnId: someTurn }),
  fc.record({ type: fc.constantFrom('stop', 'kill', 'release'), ending: fc.constant(ending('cancelled')) }),
  fc.record({
    type: fc.constant('cancel'),
    turnId: fc.option(someTurn, { nil: undefined }),
    byPerson: fc.boolean(),
    ending: fc.constantFrom('cancelled', 'failed').map(ending),
  }),
)

/** Plays inputs, checking after each what must always hold. */
class World {
  state = initialState()
  submitted = []
  ended = []
  held = new Set()
  open
  closing = false

  play(fields) {
    const input = { ...fields }
    if (input.type === 'join' && this.state.queue.some(({ turnId }) => turnId === input.turnId))
      this.ended.push(input.turnId)
    if (input.type === 'submit') {
      input.turnId = String(this.submitted.length)
      this.submitted.push(input.turnId)
    }
    if (input.type === 'release') this.held.clear()
    if (input.type === 'closed') this.closing = false
    const { state, effects } = transition(this.state, input)
    this.state = state
    for (const effect of effects) this.check(effect)
    expect(state.turnId).toBe(this.open)
    expect(state.phase === 'stopping').toBe(this.closing)
    return effects
  }

  check({ type, turnId }) {
    if (type === 'begin') {
      expect([this.open, this.closing, this.held.has(turnId), this.ended.includes(turnId)]).toEqual([
        undefined,
        false,
        false,
        false,
      ])
      this.open = turnId
    }
    if (type === 'interrupt') expect(this.open).toBeDefined()
    if (type === 'hold') this.held.add(turnId)
    if (type === 'close') {
      expect([this.open, this.closing]).toEqual([undefined, false])
      this.closing = true
    }
    if (type === 'end') {
      expect(turnId).toBe(this.open)
      this.open = undefined
    }
    if (type === 'end' || type === 'withdraw') this.ended.push(turnId)
  }
}

describe('the session state machine', () => {
  it('ends every turn exactly once, in any order of reply, cancel, steering, stop and kill', () => {
    const property = fc.property(fc.array(command, { maxLength: 60, size: 'max' }), (commands) => {
      const world = new World()
      for (const next of commands) world.play(next)
      world.play({ type: 'kill', ending: ending('cancelled') })
      world.play({ type: 'finished', ending: ending('failed') })
      world.play({ type: 'closed' })
      expect(world.state.phase).toBe('dormant')
      const queued = world.state.queue.map(({ turnId }) => turnId)
      expect([...world.ended, ...queued].sort()).toEqual(world.submitted.toSorted())
    })
    fc.assert(property, { seed: 9, numRuns: 1000 })
  })

  it('cancels before it closes, keeps the first reason, and holds the queue', () => {
    const world = new World()
    for (const type of ['submit', 'submit']) world.play({ type })
    expect(world.play({ type: 'stop', ending: ending('cancelled') })).toEqual([
      { type: 'interrupt', force: false },
      { type: 'hold', turnId: '1' },
    ])
    expect(world.play({ type: 'finished', ending: ending('interrupted') })).toEqual([
      { type: 'end', turnId: '0', ending: ending('cancelled') },
      { type: 'close', force: false },
    ])
    expect(world.play({ type: 'closed' })).toEqual([])
    expect(world.play({ type: 'release' })).toEqual([{ type: 'begin', turnId: '1' }])
  })
})
