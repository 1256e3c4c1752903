import { expect, test } from 'vitest'
import { AcpTurn } from './turn.js'

test.each([
  [true, 'allow_once'],
  [false, 'reject_once'],
])('a decision of %s selects %s, never an option that Cline would remember', async (approved, kind) => {
  const turn = new AcpTurn({ emit() {}, approve: async () => approved, countRequest() {} }, '/', () => {})
  const options = ['allow_always', 'reject_always', 'allow_once', 'reject_once'].map((kind) => ({
    kind,
    name: kind,
    optionId: `id of ${kind}`,
  }))
  const toolCall = { toolCallId: '1', title: 'run_commands: ls', rawInput: { commands: ['ls'] } }
  expect(await turn.ask({ sessionId: 's', toolCall, options })).toEqual({
    outcome: { outcome: 'selected', optionId: `id of ${kind}` },
  })
})
