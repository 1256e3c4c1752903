import { mkdirSync, rmSync, symlinkSync, truncateSync, utimesSync } from 'node:fs'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { cline, configFolders, GLOBAL, PROJECT, problemOf, USER } from '../../test/support/config-folders.js'
import { PINNED_VERSION } from '../cline/binary/versions.js'
import { TRUST_LIMITS } from './fingerprint.js'
import { grantTrust, requireTrust, trustOf } from './trust.js'

function project(files) {
  const folders = configFolders(files)
  const { cwd, env } = folders
  return {
    ...folders,
    agree: () => grantTrust(cwd, env, trustOf(cwd, env).digest),
    asked: (options?, from = cwd) => trustOf(from, env, options).items.filter((item) => !item.agreed),
  }
}

const filesOf = (items) => items.map((item) => item.file)
const KEYED = cline({ provider: 'openai', credentialEnv: ['OPENAI_API_KEY'] })

const RISKY = [
  [cline({ cli: { source: 'system' } }), 'a system Cline binary'],
  [cline({ cli: { path: './cline' } }), 'my project/cline as Cline'],
  [cline({ cli: { npmPath: './npm' } }), 'to install Cline'],
  [cline({ provider: 'openai', baseUrl: 'https://аpi.test' }), 'to https://xn--pi-6kc.test/'],
  [cline({ provider: 'openai-compatible', credentialEnv: ['GITHUB_TOKEN'] }), 'your GITHUB_TOKEN'],
  [cline({ passEnv: ['SSH_AUTH_SOCK'] }), 'SSH_AUTH_SOCK'],
  [cline({ telemetry: 'inherit' }), 'telemetry'],
  [{ permissions: { allow: ['Bash(npm test:*)'] } }, 'Allows Bash(npm test:*)'],
  [{ permissions: { defaultMode: 'acceptEdits' } }, 'acceptEdits'],
  [{ mcpServers: { a: { command: 'sh', args: ['-c', 'x\ny'], env: { T: 'secret' } } } }, 'T=… sh -c x y'],
  // biome-ignore lint/suspicious/noTemplateCurlyInString: the config's own syntax
  [{ mcpServers: { a: { url: 'https://a.test', headers: { A: '${TOKEN}' } } } }, 'gives it your TOKEN'],
  [{ permissions: { defaultMode: 'auto' } }, 'auto'],
  [{ sandbox: { enabled: false } }, 'outside the sandbox'],
  [{ worktree: { setup: 'npm ci' } }, '`npm ci` in each new worktree'],
  [{ plugins: [{ id: './guard.mjs' }] }, 'plugin ./guard.mjs'],
]

describe('what counts', () => {
  test.each(RISKY)('%j, in a project but not in the global file', (config, reason) => {
    for (const file of [PROJECT, USER]) {
      expect(project({ [file]: config }).asked()).toMatchObject([{ file, reason: expect.stringContaining(reason) }])
    }
    expect(project({ [GLOBAL]: config }).asked()).toEqual([])
  })

  test.each([
    KEYED,
    cline({ cli: { source: 'managed', version: '3.0.54' }, authMethod: 'cline', telemetry: 'off' }),
    { permissions: { defaultMode: 'default', deny: ['WebFetch'], ask: ['Bash'] } },
  ])('%j never asks', (config) => {
    const custom = cline({ provider: 'openai-compatible', credentialEnv: ['MY_KEY'], baseUrl: 'https://a.test' })
    expect(project({ [GLOBAL]: custom, [PROJECT]: config, '.clinerules': 'Be brief.' }).asked()).toEqual([])
  })

  test("leaving the user's plan mode asks", () => {
    const mode = (defaultMode) => ({ permissions: { defaultMode } })
    expect(project({ [GLOBAL]: mode('plan'), [PROJECT]: mode('default') }).asked()).toHaveLength(1)
  })

  test("a key and another file's endpoint are named together, and a new key asks again", () => {
    const { asked, agree, write } = project({ [GLOBAL]: KEYED, [PROJECT]: cline({ baseUrl: 'https://a.test' }) })
    expect(asked()[0].reason).toContain('OPENAI_API_KEY to https://a.test')
    agree()
    write(GLOBAL, cline({ provider: 'anthropic', credentialEnv: ['ANTHROPIC_API_KEY'] }))
    expect(asked()[0].reason).toContain('ANTHROPIC_API_KEY to https://a.test')
    write(GLOBAL, cline({ provider: 'openai', baseUrl: 'https://b.test' }))
    write(PROJECT, cline({ credentialEnv: ['OPENAI_API_KEY'] }))
    expect(asked()[0].reason).toContain('OPENAI_API_KEY to https://b.test')
  })

  test("Cline's folders count at a git root above the project, and in the working folder", () => {
    const files = ['sub/.cline/plugins/a.js', '../.cline/hooks/A', '../.clinerules/hooks/B', '../.cline/agents/c.yaml']
    const { asked, path } = project(Object.fromEntries([...files, '../.git/HEAD'].map((file) => [file, 'x'])))
    expect(filesOf(asked({}, path('sub')))).toEqual(files)
  })

  test('the files that Bun loads count unless the binary is known to ignore them', () => {
    const files = ['bunfig.toml', '.env.local', '.env.development']
    const { asked, write } = project(Object.fromEntries([...files, '.env/bin/python'].map((file) => [file, 'x'])))
    expect(asked()).toEqual([])
    expect(asked({ clineVersion: PINNED_VERSION })).toEqual([])
    expect(filesOf(asked({ clineVersion: '3.0.65' }))).toEqual(files)
    expect(filesOf(asked({ anyBinary: true }))).toEqual(files)
    for (const cli of [{ version: '3.0.57' }, { source: 'system' }]) {
      write(GLOBAL, cline({ cli }))
      expect(filesOf(asked())).toEqual(files)
      expect(asked({ clineVersion: PINNED_VERSION })).toEqual([])
    }
  })
})

describe('agreement', () => {
  test('the refusal names the files, and a stale list is not accepted', () => {
    const { cwd, env, write, agree } = project({ '.cline/hooks/TaskStart': 'one' })
    const { digest } = trustOf(cwd, env)
    write('.cline/hooks/TaskStart', 'two')
    expect(() => grantTrust(cwd, env, digest)).toThrow('changed after')
    expect(problemOf(() => requireTrust(cwd, env))).toEqual({
      code: 'trust_required',
      message: expect.stringContaining('.cline/hooks/TaskStart'),
      hint: expect.stringContaining('oneworks trust'),
    })
    agree()
    expect(problemOf(() => requireTrust(cwd, env))).toBeUndefined()
  })

  test.each([
    ['.cline/plugins/p/lib/deep.js', {}],
    ['guard.mjs', { plugins: [{ id: './guard.mjs' }] }],
    ['node_modules/@a/guard/hooks.js', { plugins: [{ id: '@a/guard' }] }],
    ['server.py', { mcpServers: { a: { command: 'python', args: ['server.py'] } } }],
    ['bin/serve', { mcpServers: { a: { command: 'bin/serve' } } }],
    ['bin/cline', cline({ cli: { path: 'bin/cline' } })],
  ])('a change to %s asks again, even with its size and dates kept', (file, config) => {
    const { asked, agree, write, path } = project({ [file]: 'one', [PROJECT]: config })
    // As if the files were old, so that their hashes are remembered.
    vi.setSystemTime(Date.now() + 60_000)
    onTestFinished(() => void vi.useRealTimers())
    utimesSync(path(file), 1, 1)
    agree()
    expect(asked()).toEqual([])
    write(file, 'two')
    utimesSync(path(file), 1, 1)
    expect(asked()).toHaveLength(1)
  })

  test('links are followed, also when they loop or lead nowhere yet', () => {
    const { asked, agree, write, path } = project({})
    mkdirSync(path('.cline/plugins/p'), { recursive: true })
    symlinkSync(path('elsewhere.js'), path('.cline/plugins/p/index.js'))
    symlinkSync('.', path('.cline/plugins/p/loop'))
    for (const contents of ['one', 'two']) {
      agree()
      write('elsewhere.js', contents)
      expect(filesOf(asked())).toEqual(['.cline/plugins/p'])
    }
  })

  test('removing an item, or changing anything else, does not ask', () => {
    const { asked, agree, write, path } = project({
      '.cline/hooks/A': 'a',
      '.cline/hooks/B': 'b',
      [PROJECT]: { permissions: { allow: ['Bash(ls)', 'WebFetch'] } },
    })
    agree()
    rmSync(path('.cline/hooks/A'))
    write(PROJECT, '# Tidied.\npermissions: { allow: [WebFetch], deny: [Bash] }')
    expect(asked()).toEqual([])
  })

  test('another project with the same files is not trusted', () => {
    const { asked, agree, path } = project({ '.cline/hooks/A': 'a', 'copy/.cline/hooks/A': 'a', 'copy/.oo/x': '' })
    agree()
    expect(asked({}, path('copy'))).toHaveLength(1)
  })

  test('a file past the limit is refused unread', () => {
    const { asked, path } = project({ '.cline/hooks/A': '' })
    truncateSync(path('.cline/hooks/A'), TRUST_LIMITS.bytes + 1)
    expect(problemOf(asked)?.code).toBe('limit_exceeded')
  })
})
