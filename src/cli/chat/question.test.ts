import { expect, onTestFinished, test, vi } from 'vitest'
import { Question } from './question.js'

function ask(request: object) {
  vi.useFakeTimers()
  onTestFinished(() => void vi.useRealTimers())
  return new Question({ type: 'request.opened', requestId: 'r', request }, () => {})
}
const approval = (call: object, remember: string[] = []) => ({ kind: 'approval', reason: 'Why', remember, call })
const command = { kind: 'execute', name: 'run_commands', subjects: ['ls\rrm -rf ~'] }

test('no key answers at first, and afterwards no letter or paste grants more than once', () => {
  const question = ask(approval(command, ['Bash(ls)']))
  expect(question.answerFor('y')).toBeUndefined()
  vi.runAllTimers()
  const answering = [...'abcdefghijklmnopqrstuvwxyz\r 0123456789', '\x1b[200~y\x1b[201~'].flatMap((key) => {
    const answer = question.answerFor(key)
    return answer ? `${key} ${answer.decision} ${answer.scope}` : []
  })
  expect(answering).toEqual([
    'n deny once',
    'y allow once',
    '1 allow once',
    '2 allow session',
    '3 allow project',
    '4 deny once',
  ])
  expect(question.renderDetails(80)).toContain('  $ ls␍rm -rf ~')
})

test('a call that cannot be remembered offers no lasting choice, and one not understood shows its input', () => {
  const question = ask(approval({ kind: 'other', name: 'docs__find', subjects: [], input: { query: 'heron' } }))
  vi.runAllTimers()
  expect(question.renderChoices(80, true)).toEqual(['', '  1  Allow once (y)', '  2  Deny (n)'])
  expect(question.renderDetails(80).join('\n')).toContain('"query": "heron"')
})
