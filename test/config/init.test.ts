import { readdirSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { choicesFor } from '../../src/cli/set-up/choices.js'
import { loginFile } from '../../src/cline/login-store.js'
import { layoutOf } from '../../src/platform/paths.js'
import { KEY, KEYS, sandbox, terminal } from '../support/index.js'

test('providers are offered when their variables are present', () => {
  const offered = choicesFor({ GEMINI_API_KEY: 'made-up', AWS_REGION: 'eu-west-1', OPENAI_API_KEY: '' })
  expect(offered.map((choice) => choice.value)).toEqual([
    { provider: 'gemini', credentialEnv: ['GEMINI_API_KEY'] },
    { provider: 'bedrock', credentialEnv: ['AWS_REGION'], authMethod: 'none' },
    { authMethod: 'cline' },
    { authMethod: 'cline-pass' },
    { authMethod: 'openai-codex' },
    { provider: 'openai-compatible' },
    { provider: 'ollama' },
    { provider: 'lmstudio' },
  ])
})

test('without a terminal it says what to write, and exits 3', async () => {
  const box = await sandbox()
  const { code, stderr } = await box.run(['init'])
  expect(code).toBe(3)
  expect(stderr).toMatch(/\.oo\.config\.json[\s\S]*"provider": "openai"[\s\S]*OPENAI_API_KEY/)
  expect(stderr).not.toContain(KEY)
})

test('a failed try writes nothing, and a good one writes a working config without the key', async () => {
  const box = await sandbox({
    env: { OPENAI_API_KEY: undefined, MY_KEY: KEY },
    script: ({ model }) => (model === 'good' ? { text: 'OK' } : { error: { status: 404, message: 'No such model' } }),
  })
  rmSync(join(box.home, '.oo.config.json'))
  const file = join(box.home, '.oo.config.yaml')
  const screen = terminal(box, ['init'])
  const answer = async (question, keys) => {
    await screen.waitFor(new RegExp(`◆ +${question}`))
    screen.type(keys + KEYS.enter)
  }
  await answer('How should', KEYS.down.repeat(3))
  await answer('Base URL', box.model.baseUrl)
  await answer('Name of the variable', 'MY_KEY')
  await answer('Model id', 'goo')
  await screen.waitFor('No such model')
  expect(box.exists(file)).toBe(false)

  await answer('What now', '')
  await answer('How should', KEYS.down.repeat(3))
  await answer('Base URL', '')
  await answer('Name of the variable', '')
  await answer('Model id', 'd')
  expect(await screen.exited).toBe(0)

  expect(box.model.requests.at(-1).headers.authorization).toBe(`Bearer ${KEY}`)
  expect(box.read(file) + screen.raw()).not.toContain(KEY)
  expect(await box.json(['list', '--all-projects', '--json'])).toEqual([])
  expect(readdirSync(join(box.home, 'oneworks-cline', 'trust'))).toEqual([])
  expect(await box.run(['-p', 'Say OK'])).toMatchObject({ code: 0, stdout: 'OK\n' })
})

test('leaving early exits 130 and keeps the config', async () => {
  const box = await sandbox()
  const file = join(box.home, '.oo.config.json')
  const before = box.read(file)
  const screen = terminal(box, ['init'])
  await screen.waitFor('How should')
  screen.type(KEYS.ctrlC)
  expect(await screen.exited).toBe(130)
  expect(box.read(file)).toBe(before)
})

test('a sign-in replaces the earlier provider and leaves the rest of the config', async () => {
  const box = await sandbox({ env: { OPENAI_API_KEY: undefined }, config: { permissions: { deny: ['WebFetch'] } } })
  // With a stored login, Cline signs in without a browser.
  const auth = { accessToken: 'made-up', refreshToken: 'made-up', accountId: 'a', expiresAt: Date.now() + 86_400_000 }
  const stored = { settings: { provider: 'cline', auth }, updatedAt: new Date().toISOString(), tokenSource: 'oauth' }
  box.write(loginFile(layoutOf(box.home)), JSON.stringify({ version: 1, providers: { cline: stored } }))
  const screen = terminal(box, ['init'])
  await screen.waitFor('● Sign in with Cline')
  screen.type(KEYS.enter)
  await screen.waitFor('It works')
  expect(await screen.exited).toBe(0)
  const { adapters, permissions } = JSON.parse(box.read(join(box.home, '.oo.config.json')))
  expect(adapters.cline).toEqual({ cli: expect.any(Object), authMethod: 'cline' })
  expect(permissions.deny).toEqual(['WebFetch'])
})

test("the first run offers Cline's set-up, and its hooks need a yes of their own", async () => {
  const box = await sandbox({ env: { OPENAI_API_KEY: undefined } })
  box.write(join(box.userHome, '.cline/rules/tone.md'), 'Be brief.')
  box.write(join(box.userHome, '.cline/hooks/TaskStart'), 'true')
  const screen = terminal(box, ['init'])
  for (const [question, keys] of [
    ['How should', KEYS.down.repeat(3)],
    ['Base URL', box.model.baseUrl],
    ['Name of the variable', ''],
    ['Model id', 'm'],
    ['Bring it', ''],
    ['The hooks and plugins too', ''],
  ]) {
    await screen.waitFor(new RegExp(`◆ +${question}`))
    screen.type(keys + KEYS.enter)
  }
  expect(await screen.exited).toBe(0)
  expect(box.read(join(box.home, 'rules/tone.md'))).toBe('Be brief.')
  expect(box.exists(join(box.home, 'cline'))).toBe(false)
})
