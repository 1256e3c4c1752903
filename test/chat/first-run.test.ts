import { expect, test } from 'vitest'
import { NO_PROVIDER, useFakeAgent } from '../support/fake-agent.js'
import { callTool, clineBinary, KEYS, sandbox, terminal } from '../support/index.js'

test('an untrusted project with no provider is led through trust and init to its first answer', async () => {
  const box = await sandbox({ cline: NO_PROVIDER })
  box.write('.oo.config.yaml', 'permissions: { allow: [WebFetch] }\n')
  const declined = terminal(box, ['Say hello'])
  await declined.waitFor('Trust it?')
  declined.type('n')
  expect(await declined.exited).toBe(3)

  const chat = terminal(box, ['Say hello'])
  for (const [question, keys] of [
    ['Trust it', 'y'],
    ['How should', KEYS.down.repeat(4) + KEYS.enter],
    ['Base URL', box.model.baseUrl + KEYS.enter],
    ['Name of the variable', `OPENAI_API_KEY${KEYS.enter}`],
    ['Model id', `chosen${KEYS.enter}`],
  ]) {
    await chat.waitFor(new RegExp(`◆ +${question}`))
    chat.type(keys)
  }
  await chat.waitFor(/› Say hello\s+Hello from the model.*default · chosen/s)
  chat.type(KEYS.ctrlD)
  expect(await chat.exited).toBe(0)
})

test('the sign-in choice takes a key and Enter, shows the address and code, and Esc cancels it', async () => {
  const box = await sandbox()
  // A real sign-in would need Cline's service.
  const agent = useFakeAgent(box, { methods: ['cline', 'openai-codex'], signIn: 'never' }, NO_PROVIDER)
  await box.run(['-p', '--background', 'Say hello'])
  const chat = terminal(box, ['--resume'])
  await chat.waitFor(/How should Cline sign in\?.*^ {2}2 /ms)
  chat.enter('2')
  await chat.waitFor(/^https:\/\/login.example\/device$/m)
  await chat.waitFor('WXYZ-1234')
  expect(agent.calls()).toEqual(['authenticate openai-codex'])
  chat.type(KEYS.escape)
  await chat.waitFor('The turn was cancelled.')
})

test('a fresh-only session runs one turn, gives a second prompt back, and is not offered for resuming', async () => {
  const box = await sandbox({
    cline: { cli: { source: 'path', path: clineBinary('3.0.62') } },
    script: () => ({ text: 'Only once.', ...callTool('submit_and_exit', { summary: 'Only once.', verified: true }) }),
  })
  const chat = terminal(box, ['--yolo', 'Say hello'])
  await chat.waitFor(/fresh-only.*Only once.*1K in/s)
  chat.type(`And again${KEYS.enter}`)
  await chat.waitFor(/✗ .*─\n {2}And again\n─/s)
  chat.type(KEYS.ctrlC.repeat(2))
  expect(await chat.exited).toBe(0)
  expect(chat.text()).toContain('This session cannot be resumed.')
})
