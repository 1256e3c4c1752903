import { expect, test } from 'vitest'
import { configJsonSchema } from '../../src/config/keys.js'
import { sandbox } from '../support/index.js'

test('settings are set, read back merged, and unset', async () => {
  const box = await sandbox()
  const config = (...args) => box.run(['config', ...args])
  expect((await config('set', 'adapters.cline.model', '3.10')).code).toBe(0)
  await config('set', 'sessions.maxLive', '4', '--source', 'user')
  await config('set', 'permissions.deny', '["Read(.env)", WebFetch]')

  expect((await config('get', 'adapters.cline.model')).stdout).toBe('3.10\n')
  expect((await config('get', 'adapters.cline.model', '--source', 'global')).stdout).toBe('vendor/test-model\n')
  expect(await box.json(['config', 'list', '--source', 'user', '--json'])).toEqual({ sessions: { maxLive: 4 } })
  expect(await box.json(['config', 'list', '--json'])).toMatchObject({
    adapters: { cline: { provider: 'openai-compatible', telemetry: 'off' } },
    permissions: { deny: ['Read(.env)', 'WebFetch'] },
    sessions: { maxLive: 4, maxRequests: 500 },
  })

  expect((await config('unset', 'sessions.maxLive')).stderr).toContain('--source user')
  await config('unset', 'adapters.cline.model')
  expect(await config('get', 'adapters.cline.model', '--source', 'project')).toMatchObject({ code: 1, stdout: '' })
})

test('a wrong key, a wrong value and a broken file exit 2, and the file can be mended', async () => {
  const box = await sandbox()
  const refused = async (args, words) =>
    expect(await box.run(['config', ...args])).toMatchObject({ code: 2, stderr: expect.stringContaining(words) })
  await refused(['set', 'model', 'x'], 'adapters.cline.model')
  await refused(['set', 'permissions.deny', 'WebFetch'], 'must be a list')
  await refused(['set', 'permissions.deny', '[a'], 'does not parse')
  expect(box.exists('.oo.config.yaml')).toBe(false)

  box.write('.oo.config.yaml', '# Team settings.\npermissions:\n  defaultMode: careful\n')
  await refused(['list'], '.oo.config.yaml:3')
  await box.run(['config', 'set', 'permissions.defaultMode', 'plan'])
  expect(box.read('.oo.config.yaml')).toBe('# Team settings.\npermissions:\n  defaultMode: plan\n')
})

test('changes made at the same time all survive, and stay trusted', async () => {
  const box = await sandbox()
  const names = [...'abcdefgh']
  const runs = await Promise.all(names.map((name) => box.run(['config', 'set', `mcpServers.${name}.command`, name])))
  expect(runs.map(({ code }) => code)).toEqual(names.map(() => 0))
  expect(Object.keys(await box.json(['config', 'get', 'mcpServers', '--json'])).sort()).toEqual(names)
  expect((await box.run(['trust'])).stdout).toContain('Already trusted')
})

test('the schema for editors is strict in our sections only', () => {
  const schema = configJsonSchema()
  expect(schema).not.toHaveProperty('additionalProperties', false)
  expect(schema).toHaveProperty('properties.permissions.additionalProperties', false)
  expect(schema).toHaveProperty('properties.adapters.properties.cline.properties.authTimeoutMs.minimum', 60000)
})
