import fc from 'fast-check'
import { afterEach, expect, test, vi } from 'vitest'
import { answerKey } from './answering.js'
import { PromptEditor } from './prompt-editor.js'
import { Question } from './question.js'

const page = { columns: 80, cwd: '/project' }
const command = { kind: 'execute', name: 'run_commands', subjects: ['ls\rrm -rf ~'] }
const approval = (rest: object = {}) => ({ kind: 'approval', reason: 'Why', remember: [], call: command, ...rest })
const everything = approval({ remember: ['Bash(ls)'], modes: ['acceptEdits', 'auto'] })

afterEach(() => void vi.useRealTimers())

/** Types `early` as the question appears, and `keys` once its choices show. Returns the answers that were given. */
function answersTo(request: object, keys: Iterable<string>, early = '') {
  vi.useFakeTimers()
  const question = new Question({ type: 'request.opened', requestId: 'r', request }, () => {})
  const editor = new PromptEditor({ terminal: { rows: 30 }, requestRender() {} })
  const answers: object[] = []
  const actions = { answer: (_: unknown, answer: object) => answers.push(answer) }
  const press = (key: string) => {
    const message = answerKey(
      key,
      { question, editor, ask: async () => undefined, screen: { requestRender() {} } },
      actions,
    )
      ? undefined
      : editor.type(key)
    if (message) answers.push(question.answerIn(message))
  }
  for (const key of early) press(key)
  vi.runAllTimers()
  for (const key of keys) press(key)
  return answers
}

test('no sentence answers until Enter, and then it only denies, with itself as the reason', () => {
  const sentence = fc.stringMatching(/^[yne1-6][a-z0-9 ]{0,12}[a-z0-9]$/)
  fc.assert(
    fc.property(sentence, fc.nat(3), (text, early) => {
      expect(answersTo(everything, text.slice(early), text.slice(0, early))).toEqual([])
      expect(answersTo(everything, `${text.slice(early)}\r`, text.slice(0, early))).toEqual([
        { decision: 'deny', scope: 'once', reason: text },
      ])
    }),
    { seed: 13, numRuns: 200 },
  )
})

test('a key chooses only if it was typed after the choices showed, and Enter alone chooses nothing', () => {
  expect(answersTo(everything, 'y')).toEqual([])
  expect(answersTo(everything, '\r\r')).toEqual([])
  expect(answersTo(everything, '', 'y\r')).toEqual([])
  expect(answersTo(everything, '\r\r', 'y')).toEqual([])
  expect(answersTo(everything, 'y\r')).toEqual([{ decision: 'allow', scope: 'once' }])
  expect(answersTo(everything, ['\x1b[B', '\x1b[B', '\r'])).toEqual([{ decision: 'allow', scope: 'session' }])
})

test('a key means the same on every approval, and nothing where its choice is not offered', () => {
  for (const key of '14yn') expect(answersTo(approval(), `${key}\r`)).toEqual(answersTo(everything, `${key}\r`))
  for (const key of '2356') {
    expect(answersTo(everything, `${key}\r`)).toMatchObject([{ decision: 'allow' }])
    expect(answersTo(approval(), `${key}\r`)).toEqual([])
  }
})

test("a question takes a choice or the person's own words", () => {
  const question = { kind: 'question', question: 'Which?', options: ['Red', 'Blue'] }
  expect(answersTo(question, '2\r')).toEqual([{ text: 'Blue' }])
  expect(answersTo(question, '2 of each\r')).toEqual([{ text: '2 of each' }])
})

test('the details hide nothing, and name the sub-agent and the remedy', () => {
  const details = (request: object) => new Question({ request }, () => {}).renderDetails(page).join('\n')
  expect(details(approval({ agent: 'tester', sandboxRemedy: 'apt install bubblewrap' }))).toMatch(
    /Sub-agent tester: Run this\?\n {2}\$ ls␍rm -rf ~\n {2}Why\n.*apt install bubblewrap/s,
  )
  const call = { kind: 'other', name: 'docs__find', subjects: [], input: { query: 'heron' } }
  expect(details(approval({ call }))).toContain('"query": "heron"')
})
