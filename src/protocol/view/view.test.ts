import fc from 'fast-check'
import { expect, test } from 'vitest'
import { Transcript } from '../transcript.js'
import { contextMeter, formatTokens, formatUsage, nextMode } from '../wording.js'
import { approvalChoices } from './approval-choices.js'
import { colouredLines, withoutColours } from './coloured-text.js'
import { canRetry, planIsReady } from './next-step.js'
import { completeToken, parseCommand, tokenAt } from './prompt-token.js'

test('an approval offers what its request allows, and sends the rules only when they are not its own', () => {
  const answers = (request: object, rules?: string[]) =>
    Object.fromEntries(approvalChoices({ remember: [], ...request }, rules).map(({ id, answer }) => [id, answer]))
  expect(Object.keys(answers({ modes: ['dontAsk'] }))).toEqual(['once', 'deny'])
  expect(answers({ remember: ['Bash(ls)'] }).session).toEqual({ decision: 'allow', scope: 'session' })
  const wide = { remember: ['Bash(pytest a)'], suggested: ['Bash(pytest:*)'], modes: ['auto', 'acceptEdits'] }
  expect(Object.keys(answers(wide))).toEqual(['once', 'session', 'project', 'deny', 'acceptEdits', 'auto'])
  expect(answers(wide)).toMatchObject({ project: { rules: ['Bash(pytest:*)'] }, auto: { mode: 'auto' } })
  expect(answers(wide, ['Bash(pytest -q:*)']).session.rules).toEqual(['Bash(pytest -q:*)'])
})

test('amounts, the meter and the cycle of modes', () => {
  expect([999, 1000, 1250, 999_960, 12_340_000].map(formatTokens)).toEqual(['999', '1K', '1.3K', '1M', '12.3M'])
  expect(formatUsage({ inputTokens: 1000, outputTokens: 20, costUsd: 0.0123 })).toBe('1K in, 20 out · est. $0.0123')
  expect(formatUsage({ inputTokens: 1, outputTokens: 2, costUsd: null })).toBe('1 in, 2 out')
  expect(contextMeter({ used: 9000, window: 8000 })).toEqual({ percent: 100, amount: '9K / 8K', nearlyFull: true })
  expect(contextMeter({ used: 9000, window: null })).toEqual({ percent: null, amount: '9K', nearlyFull: false })
  expect(['acceptEdits', 'auto', 'plan', 'dontAsk'].map(nextMode)).toEqual(['auto', 'plan', 'default', 'default'])
})

test('a plan is ready after a turn that completed, and a retry after one that failed', () => {
  const after = (status?: string, code?: string, permissionMode = 'plan') => {
    const ended = { type: 'turn.ended', turnId: 't', status, error: code ? { code, message: code } : null }
    const started = { type: 'turn.started', turnId: 't', text: 'Go', permissionMode }
    const transcript = new Transcript([started, { type: 'text', text: 'Plan' }, ...(status ? [ended] : [])])
    return [planIsReady(transcript, 'plan'), planIsReady(transcript, 'default'), canRetry(transcript)]
  }
  expect(after()).toEqual([false, false, false])
  expect(after('completed')).toEqual([true, false, false])
  expect(after('completed', undefined, 'default')).toEqual([false, false, false])
  expect(after('interrupted', 'cline_exited')).toEqual([false, false, true])
  expect(after('cancelled', 'cancelled')).toEqual([false, false, false])
  expect(after('failed', 'provider_error')).toEqual([false, false, true])
})

test('mentions and commands are found at the caret, and nowhere else', () => {
  const at = (marked: string) => tokenAt(marked.replace('|', ''), marked.indexOf('|'))
  expect(at('see\n@sr|c now')).toEqual({ kind: 'file', query: 'sr', start: 4, end: 8 })
  expect(at('/re|')).toEqual({ kind: 'command', query: 're', start: 0, end: 3 })
  for (const text of ['me@ex|', 'a /re|', '/etc/ho|', '@a |', '|@a']) expect(at(text)).toBeUndefined()
  expect(completeToken('see @sr now', at('see @sr| now'), 'src/a.ts')).toEqual({ text: 'see @src/a.ts now', caret: 14 })
  expect(completeToken('@m', at('@m|'), 'my notes.md').text).toBe('"my notes.md" ')
  expect(parseCommand('/release-notes 2.0\nshort')).toEqual({ name: 'release-notes', argument: '2.0\nshort' })
  expect(parseCommand('/etc/hosts is wrong')).toBeUndefined()
})

test('colours become spans, and last across lines', () => {
  expect(colouredLines('\x1b[1;32mok\r\nmore\x1b[0m\x1b[K.\x1b[38;5;196;48;2;0;1;255mx\x1b[0;94my')).toEqual([
    [{ bold: true, colour: 2, text: 'ok' }],
    [
      { bold: true, colour: 2, text: 'more' },
      { text: '.' },
      { colour: '#ff0000', background: '#0001ff', text: 'x' },
      { colour: 12, text: 'y' },
    ],
  ])
  expect(withoutColours('10%\r\x1b[2K100%\r\n\x1b]0;title\x07\x1b[2J\x1b[8mseen\x1b]52;c;')).toBe('100%\nseen␛]52;c;')
})

test('no escape survives in a span, and every colour is well formed', () => {
  const piece = fc.constantFrom(
    '\x1b',
    '\x1b[',
    '[',
    ']',
    '38',
    '48',
    '5',
    '2',
    '999',
    ';',
    ':',
    'm',
    'J',
    '\x07',
    '\r',
  )
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 30, size: 'max' }), (pieces) => {
      for (const { text, colour = 0, background = 0 } of colouredLines(`${pieces.join('')}x`).flat()) {
        expect(text.includes('\x1b') || text.includes('\r')).toBe(false)
        expect(`${colour} ${background}`).toMatch(/^((\d|1[0-5]|#[0-9a-f]{6}) ?){2}$/)
      }
    }),
    { seed: 3, numRuns: 2000 },
  )
})
