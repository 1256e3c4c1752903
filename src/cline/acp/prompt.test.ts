import { expect, test } from 'vitest'
import { AcpPrompt } from './prompt.js'

test.each([
  [true, 'allow_once'],
  [false, 'reject_once'],
])('a decision of %s selects %s, never an option that Cline would remember', async (approved, kind) => {
  const turn = new AcpPrompt(
    { announce: async () => {}, approve: async () => approved },
    { host: 'oneworks', users: [] },
    '/',
    { onCall() {} },
  )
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

test('a call that the model did not make is never performed, and one that Cline stops waiting for is reported', async () => {
  const [performed, abandoned] = [[], []]
  const listener = {
    announce: async () => {},
    perform: (call) => performed.push(call.input) && new Promise(() => {}),
    onAbandoned: (call) => abandoned.push(call.name),
  }
  const prompt = new AcpPrompt(listener, { host: 'oneworks', users: [] }, '/', { onCall() {}, onRoundOver() {} })
  expect(prompt.perform('oneworks', 'run_commands', { commands: ['rm x'] })).toBeUndefined()
  const toolCall = { toolCallId: '1', title: 'oneworks__run_commands', rawInput: 'ls' }
  await prompt.ask({ sessionId: 's', toolCall, options: [{ kind: 'allow_once', name: '', optionId: 'a' }] })
  void prompt.perform('oneworks', 'run_commands', { commands: ['rm x'] })
  expect(prompt.perform('oneworks', 'run_commands', undefined)).toBeUndefined()
  prompt.update({ sessionUpdate: 'tool_call_update', toolCallId: '1', status: 'failed', rawOutput: 'Timed out' })
  expect([performed, abandoned]).toEqual([['ls'], ['run_commands']])
})
