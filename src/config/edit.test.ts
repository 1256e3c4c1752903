import { lstatSync, mkdirSync, symlinkSync } from 'node:fs'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { cline, configFolders, GLOBAL, PROJECT, USER } from '../../test/support/config-folders.js'
import { addProjectRules, editConfig } from './edit.js'
import { loadSettings } from './load.js'
import { grantTrust, trustOf } from './trust.js'

function project(files = {}) {
  const folders = configFolders(files)
  const { cwd, env } = folders
  return {
    ...folders,
    set: (key, value, layer = 'project') => editConfig(cwd, env, layer, [{ path: key.split('.'), value }]),
    settings: () => loadSettings(cwd, env),
    agree: () => grantTrust(cwd, env, trustOf(cwd, env).digest),
    asked: () => trustOf(cwd, env).items.flatMap((item) => (item.agreed ? [] : [item.reason])),
  }
}

describe('the text', () => {
  test('comments, order, indentation and line endings stay', () => {
    const lines = (...middle) =>
      ['# Ours.', 'theirs: [1, 2]', 'sessions:', '    maxLive: 2 # small laptop', ...middle, ''].join('\r\n')
    const { set, read } = project({ [PROJECT]: lines('    # Timing.', '    idleSeconds: 5', '    spare: true') })
    set('sessions.maxLive', 3)
    set('sessions.idleSeconds', undefined)
    expect(read(PROJECT)).toBe(lines('    # Timing.', '    spare: true').replace(': 2 #', ': 3 #'))
  })

  test('JSON stays JSON', () => {
    const { set, read } = project({ '.oo.config.json': '{\n\t"theirs": null\n}' })
    set('sessions.spare', false)
    expect(read('.oo.config.json')).toBe('{\n\t"theirs": null,\n\t"sessions": {\n\t\t"spare": false\n\t}\n}\n')
  })

  test.each([
    '# Only a comment.\n',
    'permissions: # Only a comment.\n',
    'permissions:\n  deny:\n    # Only a comment.\n',
    'permissions:\n  deny:\n    - WebFetch # Only a comment.\n',
    'a: &a { deny: [WebFetch] } # Only a comment.\npermissions: *a\n',
    'a: &a { deny: [WebFetch] } # Only a comment.\npermissions:\n  <<: *a\n',
  ])('a rule joins %j and loses nothing', (text) => {
    const { cwd, env, read, settings } = project({ [USER]: text })
    const before = settings().permissions.deny
    addProjectRules(cwd, env, 'deny', ['Bash(rm:*)', 'Bash(rm:*)'])
    addProjectRules(cwd, env, 'deny', ['Bash(rm:*)'])
    expect(settings().permissions.deny).toEqual([...before, 'Bash(rm:*)'])
    expect(read(USER).match(/rm:|Only a comment/g)).toHaveLength(2)
  })

  test.each([PROJECT, '.oo.config.json'])('any text set in %s reads back the same', (file) => {
    const { set, settings } = project({ [file]: '' })
    const text = fc.string({ minLength: 1, unit: fc.constantFrom(...'a1 #:-"\'\\\n\t[{*&!|>é😀\u2028\0') })
    fc.assert(
      fc.property(text, (model) => {
        set('adapters.cline.model', model)
        expect(settings().model).toBe(model)
      }),
      { seed: 1, numRuns: 150 },
    )
  })

  test('JSON keeps its comments', () => {
    const text =
      '{\n  // Ours.\n  "sessions": null,\n  "permissions": { "deny": [/* No. */ "Read(a//b)", "Edit"], },\n}'
    const { cwd, env, set, read, settings } = project({ '.oo.dev.config.json': text })
    addProjectRules(cwd, env, 'deny', ['WebFetch', 'Edit', 'Bash'])
    addProjectRules(cwd, env, 'ask', ['Read'])
    set('sessions.maxLive', 2, 'user')
    set('permissions.deny.1', undefined, 'user')
    expect(settings()).toMatchObject({
      permissions: { deny: ['Read(a//b)', 'WebFetch', 'Bash'], ask: ['Read'] },
      sessions: { maxLive: 2 },
    })
    expect(read('.oo.dev.config.json')).toMatch(/Ours.*No\./s)
  })

  test("a linked global file is changed in place, but a project's link does not lead outside", () => {
    const { set, path, read } = project({ '../dotfiles.yaml': 'a: 1\n' })
    mkdirSync(path('../home'))
    for (const file of [GLOBAL, USER]) symlinkSync(path('../dotfiles.yaml'), path(file))
    expect(() => set('sessions.maxLive', 1, 'user')).toThrow('outside the project')
    set('sessions.spare', false, 'global')
    expect(lstatSync(path(GLOBAL)).isSymbolicLink()).toBe(true)
    expect(read('../dotfiles.yaml')).toBe('a: 1\nsessions:\n  spare: false\n')
  })
})

describe('validation', () => {
  test.each([
    ['sessions.maxLive', 0, 'above 0'],
    ['permissions.deny', ['Bash(rm'], 'The rule'],
    ['adapters.cline.provider', 'anthropic', 'may name only'],
    ['adapters.cline.authMethod', 'cline', 'cannot be combined'],
    ['adapters.cline.provider.name', 'x', 'not a mapping'],
    ['adapters.cline.cli.source', 'path', 'needs the path'],
  ])('%s = %j is refused and nothing is written', (key, value, cause) => {
    const { set, read } = project({ [PROJECT]: cline({ provider: 'openai', credentialEnv: ['OPENAI_API_KEY'] }) })
    const before = read(PROJECT)
    expect(() => set(key, value)).toThrow(cause)
    expect(read(PROJECT)).toBe(before)
  })

  test('several faults can be mended one at a time', () => {
    const { set, settings } = project({ [PROJECT]: 'sessions: { maxLive: no, sparr: 1, idle: 2 }' })
    expect(() => set('sessions.maxLive', -1)).toThrow('above 0')
    expect(set('sessions.sparr', undefined).faults).toHaveLength(2)
    expect(set('sessions.maxLive', 4).faults).toHaveLength(1)
    set('sessions.idle', undefined)
    expect(settings().sessions.maxLive).toBe(4)
  })
})

describe('trust', () => {
  test("the user's own changes keep it", () => {
    const { cwd, env, set, asked, agree } = project({ [PROJECT]: { mcpServers: { old: { command: 'a' } } } })
    agree()
    addProjectRules(cwd, env, 'allow', ['Bash(ls:*)'])
    set('mcpServers.old.args', ['b'])
    set('mcpServers.new.command', 'c')
    set('plugins', [{ id: './guard.mjs' }])
    set('adapters.cline.provider', 'openai-compatible')
    set('adapters.cline.baseUrl', 'https://a.test')
    expect(set('adapters.cline.credentialEnv', ['MY_KEY']).trusted).toEqual([expect.stringContaining('MY_KEY to')])
    expect(trustOf(cwd, env).items).toHaveLength(5)
    expect(asked()).toEqual([])
  })

  test("they never cover someone else's", () => {
    const { cwd, env, set, asked } = project({
      '.cline/hooks/TaskStart': 'x',
      [USER]: {
        ...cline({ provider: 'openai', baseUrl: 'https://a.test' }),
        permissions: { allow: ['Bash'] },
        mcpServers: { on: { command: 'a' }, off: { command: 'b', enabled: false } },
        sessions: { maxLive: 'broken' },
      },
    })
    set('sessions.maxLive', 1, 'user')
    addProjectRules(cwd, env, 'allow', ['WebFetch'])
    set('adapters.cline.credentialEnv', ['OPENAI_API_KEY'], 'user')
    set('mcpServers.on.env.A', 'x', 'user')
    set('mcpServers.off.enabled', true, 'user')
    const expected = ['hook', 'a.test', 'Allows Bash', 'server on', 'server off']
    expect(asked()).toEqual(expected.map((words) => expect.stringContaining(words)))
  })

  test('what the user removed asks if it comes back', () => {
    const { set, write, asked } = project()
    set('permissions.allow', ['Bash'])
    set('permissions.allow.0', undefined)
    write(PROJECT, { permissions: { allow: ['Bash'] } })
    expect(asked()).toHaveLength(1)
  })
})
