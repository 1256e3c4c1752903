import { mkdirSync, readdirSync, readFileSync } from 'node:fs'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { cline, configFolders, GLOBAL, PROJECT, problemOf, USER } from '../../test/support/config-folders.js'
import { LIMITS } from '../protocol/limits.js'
import { configSources, ignoredKeys, loadSettings, parseMcpServers } from './load.js'

function load(files, variables = {}) {
  const { cwd, env } = configFolders(files)
  return loadSettings(cwd, { ...env, ...variables })
}

function refusal(files, variables = {}) {
  const problem = problemOf(() => load(files, variables))
  expect(problem?.code).toBe('config_invalid')
  return problem.message
}

const KEYED = { provider: 'openai-compatible', credentialEnv: ['MY_KEY'], baseUrl: 'https://a.test/v1', model: 'm' }

describe('layers', () => {
  test('no file gives safe defaults', () => {
    expect(load({})).toMatchObject({
      cli: { source: 'managed', autoInstall: true },
      credentialEnv: [],
      telemetry: 'off',
      permissions: { defaultMode: 'default', allow: [] },
      nativeHistoryImport: { maxFileSizeBytes: 52428800 },
      sessions: { maxRequests: 500, maxLive: 16, idleSeconds: 600, silenceSeconds: 600, spare: true },
    })
  })

  test('later values win, and permission lists add up', () => {
    const settings = load({
      [GLOBAL]: { ...cline(KEYED), permissions: { deny: ['WebFetch'] }, sessions: { maxLive: 2 } },
      '.oo.config.json': { ...cline({ model: 'project' }), permissions: { deny: ['Read(.env)', 'WebFetch'] } },
      '.oo.dev.config.yml': { ...cline({ model: 'user' }), permissions: { deny: [] }, sessions: { spare: false } },
    })
    expect(settings).toMatchObject({ ...KEYED, model: 'user', sessions: { maxLive: 2, spare: false } })
    expect(settings.permissions.deny).toEqual(['WebFetch', 'Read(.env)'])
  })

  test.each([{ provider: 'anthropic' }, { authMethod: 'cline' }])('%o drops an earlier key and endpoint', (later) => {
    const { provider, authMethod, credentialEnv, baseUrl, model } = load({
      [GLOBAL]: cline(KEYED),
      [PROJECT]: cline(later),
    })
    expect({ provider, authMethod, credentialEnv, baseUrl, model }).toEqual({ ...later, credentialEnv: [] })
  })

  test('a sign-in keeps an earlier cloud provider', () => {
    const cloud = { provider: 'bedrock', credentialEnv: ['AWS_BEARER_TOKEN_BEDROCK', 'AWS_REGION'] }
    expect(load({ [GLOBAL]: cline(cloud), [USER]: cline({ authMethod: 'cline' }) })).toMatchObject(cloud)
  })

  test('paths are relative to their file, and variables override the cli section', () => {
    const { cwd, env, path } = configFolders({ [GLOBAL]: cline({ cli: { path: 'bin/cline', npmPath: '~/npm' } }) })
    const expected = { source: 'path', path: path('../home/bin/cline'), npmPath: path('../npm') }
    expect(loadSettings(cwd, env).cli).toMatchObject(expected)
    const overridden = loadSettings(cwd, {
      ...env,
      __ONEWORKS_PROJECT_ADAPTER_CLINE_CLI_SOURCE__: 'managed',
      __ONEWORKS_PROJECT_ADAPTER_CLINE_INSTALL_VERSION__: '3.0.57',
      __ONEWORKS_PROJECT_ADAPTER_CLINE_AUTO_INSTALL__: '0',
    })
    expect(overridden.cli).toMatchObject({ source: 'managed', version: '3.0.57', autoInstall: false })
  })

  test('an edit of the same length shows at once', () => {
    const { cwd, env, write } = configFolders()
    for (const model of ['a', 'b', 'a']) {
      write(PROJECT, cline({ model }))
      expect(loadSettings(cwd, env).model).toBe(model)
    }
  })
})

describe('files as people write them', () => {
  test('the settings of One Works load, and its other keys are ignored', () => {
    const { cwd, env } = configFolders({
      [PROJECT]: `defaultAdapter: cline
adapters:
  codex: { anything: 1 }
  cline:
    cli: { source: managed, version: 3.0.54 }
    authMethod: cline
    authTimeoutMs: 600000
    telemetry: off
mcpServers:
  idle: { command: x, enabled: false }
`,
    })
    const settings = loadSettings(cwd, env)
    expect(settings).toMatchObject({ cli: { version: '3.0.54' }, authMethod: 'cline', authTimeoutMs: 600000 })
    expect(settings.mcpServers).toEqual({})
    expect(configSources(cwd, env).flatMap(ignoredKeys)).toEqual(['defaultAdapter'])
  })

  test.each([
    [PROJECT, '\uFEFF# é\r\npermissions:\r\n  allow:\r\n  deny:\r\n    - Read(秘密)\r\n'],
    [PROJECT, Buffer.from('\uFEFFpermissions:\r\n  deny: [Read(秘密)]', 'utf16le')],
    ['.oo.config.json', '// Why.\n{ /* "a": [ */ "permissions": { "deny": ["Read(秘密)"] } // Last.\n}'],
    [PROJECT, '# Old line ends.\rpermissions:\r  deny: [Read(秘密)]\r'],
    [PROJECT, 'base: &base { deny: [Read(秘密)] }\npermissions:\n  <<: *base\n'],
    ['.oo.config.json', '\uFEFF{\r\n\t"permissions": {\r\n\t\t"deny": ["Read(秘密)",],\r\n\t}\r\n}'],
  ])('%s: %j', (file, text) => {
    expect(load({ [file]: text }).permissions.deny).toEqual(['Read(秘密)'])
  })

  test("One Works' plugins run if they have hooks, and one that is missing is not passed over", () => {
    const theirs = (name) => ({ name, __oneWorksPluginManifest: true })
    const ids = ['logger', './theme', './guard', 'audit', 'missing', './gone']
    const { plugins } = load({
      [PROJECT]: {
        plugins: ids.map((id) => ({ id, scope: 's', watch: true })),
        adapters: { cline: { defaultModel: 'x' }, cline2: { packageId: 'cline' }, 'claude-code': {}, kiro: {}, pi: {} },
        nativeHistoryImport: { autoImport: true },
        ...{ effort: 'max', env: { A: 'b' }, skills: [], server: {}, workspaces: {}, channels: { a: { deny: [] } } },
      },
      'theme/package.json': theirs('theme'),
      'guard/hooks.js': '',
      'node_modules/@oneworks/plugin-audit/package.json': { exports: { './hooks': './h.js' } },
    })
    expect(plugins.map(({ id }) => id)).toEqual(['./guard/hooks.js', '@oneworks/plugin-audit', 'missing', './gone'])
  })

  test('MCP entries load as Cline writes them', () => {
    const mcpServers = {
      a: { transportType: 'stdio', command: 'a', timeout: 90, disabled: false, autoApprove: ['x'], alwaysAllow: ['y'] },
      b: { type: 'streamableHttp', url: 'https://b.test' },
      c: { transport: { type: 'sse', url: 'https://c.test' } },
      d: { command: 'd', disabled: true, autoApprove: ['z'] },
    }
    const { cwd, env } = configFolders({ [PROJECT]: { mcpServers } })
    const settings = loadSettings(cwd, env)
    expect(settings.mcpServers).toEqual({
      a: { type: 'stdio', command: 'a', args: [], env: {}, folder: cwd, timeoutSeconds: 90 },
      b: { type: 'http', url: 'https://b.test', headers: {} },
      c: { type: 'sse', url: 'https://c.test', headers: {} },
    })
    expect(settings.permissions.allow).toEqual(['mcp__a__x', 'mcp__a__y'])
    expect(parseMcpServers(mcpServers, cwd)).toEqual(settings.mcpServers)
    expect(() => parseMcpServers({ e: {} }, cwd)).toThrow('mcpServers.e: needs "command"')
  })

  test('every YAML example in the manual loads', () => {
    const pages = readdirSync('docs').filter((name) => name.endsWith('.md'))
    const examples = pages.flatMap((name) => [...readFileSync(`docs/${name}`, 'utf8').matchAll(/```yaml\n(.*?)```/gs)])
    expect(examples.length).toBeGreaterThan(10)
    for (const [, text] of examples) expect(problemOf(() => load({ [GLOBAL]: text }))).toBeUndefined()
  })
})

describe('refusals', () => {
  test.each([
    [PROJECT, 'permissions:\n  allow: []\n  denny: [WebFetch]', /yaml:3: permissions.denny: unknown key.*"deny"/],
    ['.oo.config.json', '{"adapters": {\n"cline": {\n"modle": "x"}}}', /json:3: .*"model"/],
    [PROJECT, 'permissions:\n  deny:\n    - WebFetch\n    - Bash(rm', /yaml:4: permissions.deny.1: The rule/],
    [PROJECT, 'a: 1\npermissions: [\n', /yaml:\d: /],
    ['.oo.config.json', '{"permissions": {"deny": ["WebFetch"],\n"deny": []}}', /json:2: the key "deny" appears twice/],
    ['.oo.config.json', '{\n/* why\n"a": 1}', /json:2: /],
    [PROJECT, 'a: 1\n---\npermissions: {}', /yaml:2: .*one document/],
    [PROJECT, 'a: &a [*a]', /yaml:1: /],
    [PROJECT, `a: &a x\nb: [${'*a,'.repeat(1001)}]`, /yaml:2: the limit is 1000 aliases/],
    [PROJECT, 'a: 1\npermission:\n  deny: [Bash]', /yaml:2: permission: .*"permissions"/],
    [PROJECT, 'Permissions:\n  deny: [Bash]', /yaml:1: .*"permissions"/],
    [PROJECT, 'permissions:\ndeny: [Bash]', /yaml:2: deny: belongs under "permissions"/],
    [PROJECT, 'permissions:\n\u00a0\u00a0deny: [Bash]', /yaml:2: .*non-breaking/],
    [PROJECT, 'permissions.deny: [Bash]', /yaml:1: .*under "permissions"/],
    [PROJECT, 'perms:\n  deny: [Bash]', /yaml:1: .*would be ignored/],
    [PROJECT, 'adapters:\n  permissions:\n    deny: [Bash]', /yaml:2: .*top level/],
    [PROJECT, 'adapters:\n  Cline: {}', /yaml:2: .*"cline"/],
    ['.oo.config.json', '{\n"mcp_servers": {}}', /json:2: .*"mcpServers"/],
    ['.oo.config.YAML', '', /YAML:1: it is misnamed/],
    ['.oo.dev.config.json.txt', '', /misnamed/],
    [PROJECT, '- a', /yaml:1: the file: must be a mapping/],
    [PROJECT, 'mcpServers:\n  a: { args: [x] }', /yaml:2: mcpServers.a: needs "command"/],
    [PROJECT, 'mcpServers:\n  a: { url: "http://a.test", command: x }', /command: does not go with "url"/],
    [PROJECT, Buffer.from('a: é', 'latin1'), /utf-8/i],
    [PROJECT, `#${'x'.repeat(LIMITS.configBytes)}`, /over the limit of 1 MiB/],
  ])('a broken file, %#', (file, text, expected) => {
    expect(refusal({ [file]: text })).toMatch(expected)
  })

  test.each([
    [{ provider: 'openai', credentialEnv: ['GITHUB_TOKEN'] }, /may name only OPENAI_API_KEY/],
    [{ provider: 'gemini', credentialEnv: ['GEMINI_API_KEY', 'GOOGLE_GENERATIVE_AI_API_KEY'] }, /only one API key/],
    [{ ...KEYED, credentialEnv: ['A', 'B'] }, /only one API key/],
    [{ ...KEYED, authMethod: 'cline' }, /cannot be combined/],
    [{ credentialEnv: ['OPENAI_API_KEY'] }, /needs "provider"/],
    [{ authMethod: 'cline', baseUrl: 'https://a.test' }, /needs "provider"/],
    [{ authMethod: 'google' }, /one of cline, cline-pass, openai-codex, none/],
    [{ inheritNativeAuth: true }, /not supported/],
    [{ authTimeoutMs: 59_999 }, /at least 60000/],
    [{ ...KEYED, baseUrl: 'localhost:8080' }, /http:\/\/ or https:\/\//],
    [{ cli: { version: '../../x' } }, /plain version/],
    [{ cli: { source: 'path' } }, /needs the path/],
  ])('%j', (adapter, expected) => {
    expect(refusal({ [PROJECT]: cline(adapter) })).toMatch(expected)
  })

  test.each([
    { credentialEnv: ['sk-hunter2'] },
    { provider: 'gemini', credentialEnv: ['AIza_hunter2'] },
    { baseUrl: 'https://me:hunter2@a.test' },
    { apiKey: 'hunter2' },
  ])('a pasted secret is not repeated: %j', (adapter) => {
    expect(refusal({ [PROJECT]: cline({ ...KEYED, ...adapter }) })).not.toContain('hunter2')
  })

  test('a bad override names its variable', () => {
    const variables = { __ONEWORKS_PROJECT_ADAPTER_CLINE_INSTALL_VERSION__: '--registry=x' }
    expect(refusal({}, variables)).toMatch(/INSTALL_VERSION__: must be a plain version/)
  })

  test('two files in one layer, or a folder in place of one', () => {
    expect(refusal({ [PROJECT]: '', '.oo.config.json': {} })).toMatch(/\.json and .*\.yaml: .*ambiguous/)
    const { cwd, env, path } = configFolders()
    mkdirSync(path(USER))
    expect(() => loadSettings(cwd, env)).toThrow('not a regular file')
  })

  test('any text either loads or is refused as config', () => {
    const { cwd, env, write } = configFolders()
    const words = ['adapters', 'cline', 'permissions', 'deny', 'plugins', 'mcpServers', '__proto__', '<<', '&a ', '*a']
    const piece = fc.constantFrom(...words, ': ', '\n', '  ', '- ', '{', '}', '[', ']', ',', '"', '? ', '!!set ', '~')
    fc.assert(
      fc.property(fc.array(piece, { maxLength: 25 }), (pieces) => {
        write(PROJECT, pieces.join(''))
        expect([undefined, 'config_invalid']).toContain(problemOf(() => loadSettings(cwd, env))?.code)
      }),
      { seed: 1, numRuns: 500 },
    )
  })
})
