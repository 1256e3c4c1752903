import { expect, test } from 'vitest'
import { configFolders } from '../../test/support/config-folders.js'
import { chooseProvider } from './choose-provider.js'
import { loadSettings } from './load.js'

test('only a first provider, whose key is exported, can be chosen', () => {
  const { cwd, env } = configFolders()
  const choose = (choice) =>
    chooseProvider(cwd, { ...env, OPENAI_API_KEY: 'made-up' }, { credentialEnv: [], ...choice })
  const openai = { provider: 'openai', credentialEnv: ['OPENAI_API_KEY'] }
  expect(() => choose({ provider: 'constructor' })).toThrow('no such provider')
  expect(() => choose({ provider: 'openai' })).toThrow('needs a key')
  expect(() => choose({ ...openai, credentialEnv: ['sk-pasted'] })).toThrow('not exported')
  expect(() => choose({ ...openai, credentialEnv: ['HOME'] })).toThrow('may name only')
  expect(() => choose({ provider: 'ollama' })).toThrow('no default model')
  choose({ ...openai, model: ' m ', baseUrl: '' })
  expect(loadSettings(cwd, env)).toMatchObject({ ...openai, model: 'm' })
  expect(() => choose({ ...openai, baseUrl: 'https://a.test' })).toThrow('already configured')
})
