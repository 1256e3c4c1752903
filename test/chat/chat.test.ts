import { expect, test } from 'vitest'
import { KEYS, sandbox, terminal } from '../support/index.js'

test('a conversation: Markdown, wide characters, paste, history, modes and leaving', async () => {
  const table = '| name | n |\n|---|---|\n| 漢字 | 1 |\n| abcd | 2 |'
  const reply = [
    '# Plan\n\nUse **bo',
    'ld** and [a link](https://example.com/x).\n\n',
    table,
    '\n\n\x1b[2J\x1b]0;pwned\x07',
  ]
  const box = await sandbox({
    script: ({ prompt }) =>
      prompt.includes('first') ? { text: reply, pauseMs: 30 } : { text: `Reply ${box.model.requests.length}.` },
  })
  const chat = terminal(box, ['the first question'])
  await chat.waitFor('1K in, 20 out')
  await chat.waitFor('␛[2J␛]0;pwned␇')
  expect(chat.text()).toContain('› the first question\n\n  Plan\n\n  Use bold and a link (https://example.com/x).')
  expect(chat.text()).toContain('  │ 漢字 │ 1 │\n  ├──────┼───┤\n  │ abcd │ 2 │')
  expect(chat.raw()).not.toContain('\x1b]0;')

  chat.type(`one${KEYS.ctrlJ}`)
  chat.paste('\ttwo\r\nthree\t⇥ 3')
  chat.type(KEYS.enter)
  await chat.waitFor('Reply 2.')
  expect(box.model.requests[1]?.prompt).toContain('one\n\ttwo\nthree\t⇥ 3')

  chat.type(`/mode nonsense${KEYS.enter}/mode plan${KEYS.enter}/model vendor/other${KEYS.enter}/nope${KEYS.enter}`)
  await chat.waitFor('/nope is not a command')
  await chat.waitFor('plan · vendor/other')
  expect(chat.text()).toContain('"nonsense" is not a mode')
  chat.type(KEYS.up.repeat(5) + KEYS.enter)
  await chat.waitFor(/Reply 3.*3K in/s)
  expect(box.model.requests[2]).toMatchObject({ model: 'vendor/other', prompt: expect.stringContaining('one\n\ttwo') })
  chat.type(KEYS.shiftTab)
  await chat.waitFor('default · vendor/other')

  chat.type('/')
  await chat.waitFor('→ help')
  chat.type(`web${KEYS.enter}/help${KEYS.enter}`)
  await chat.waitFor(/^http:\/\/127\.0\.0\.1:\d+\/.*Shift-Tab/ms)
  chat.type(`/exit${KEYS.enter}`)
  expect(await chat.exited).toBe(0)
  const [session] = await box.json(['list', '--json'])
  expect(chat.text().split('\n').at(-1)).toBe(`Resume with: oneworks --resume ${session.id}`)
  expect(chat.screen.modes.bracketedPasteMode).toBe(false)
})

test('leaving without a prompt leaves no session, and a refused prompt is given back', async () => {
  const box = await sandbox()
  const chat = terminal(box, [])
  await chat.waitFor('default · vendor/test-model')
  chat.type(`/mode plan${KEYS.enter}`)
  await chat.waitFor('plan · vendor/test-model')
  chat.type(KEYS.ctrlD)
  expect(await chat.exited).toBe(0)
  expect(await box.json(['list', '--json'])).toEqual([])

  await box.api.openSession({ cwd: box.project, name: 'taken' })
  const refused = terminal(box, ['--name', 'taken', 'my long prompt'])
  await refused.waitFor(/✗ .*taken.*─\n {2}my long prompt\n─/s)
  refused.type(`${KEYS.ctrlC}/name free${KEYS.enter}${KEYS.up}${KEYS.up}${KEYS.enter}`)
  await refused.waitFor(/› my long prompt.*Hello from the model/s)

  const missing = terminal(box, ['--resume', 'nothing'])
  expect(await missing.exited).toBe(2)
  expect(missing.text()).toMatch(/error: .*nothing/)
  // However soon the chat ends, the shell gets its keyboard mode back.
  expect(
    missing
      .raw()
      .match(/\[>4;\dm/g)
      ?.at(-1),
  ).toBe('[>4;0m')
})
