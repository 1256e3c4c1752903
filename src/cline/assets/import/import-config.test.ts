// biome-ignore-all lint/suspicious/noTemplateCurlyInString: the config's own syntax
import { existsSync, mkdirSync, symlinkSync } from 'node:fs'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { configFolders, GLOBAL, PROJECT } from '../../../../test/support/config-folders.js'
import { filesContaining } from '../../../../test/support/inspect.js'
import { loadSettings } from '../../../config/load.js'
import { trustOf } from '../../../config/trust.js'
import { Credentials } from './credentials.js'
import { importConfig } from './import-config.js'

const SETTINGS = '../.cline/data/settings/cline_mcp_settings.json'
const KEY = 'madeUp0123456789madeUp42'

function home(files, variables = {}) {
  const folders = configFolders(files)
  const env = { ...folders.env, ...variables }
  return {
    ...folders,
    bring: (from: string, options = {}) => importConfig({ cwd: folders.cwd, from, ...options }, env),
    settings: () => loadSettings(folders.cwd, env),
  }
}

const reasons = ({ left }) => Object.fromEntries(left.map(({ name, reason }) => [name, reason]))

test.each([
  [{ env: { API_TOKEN: KEY } }, { env: { API_TOKEN: '${API_TOKEN}' } }],
  [{ env: { DB_PASSWORD: 'pw', DB_USER: 'pw' } }, { env: { DB_PASSWORD: '${DB_PASSWORD}', DB_USER: 'pw' } }],
  [{ env: { OPENAI_API_KEY: KEY } }, { env: { OPENAI_API_KEY: '${DOCS_OPENAI_API_KEY}' } }],
  [
    { env: { HEADERS: `{"Authorization": "Bearer ${KEY}"}` } },
    { env: { HEADERS: '{"Authorization": "Bearer ${DOCS_AUTHORIZATION}"}' } },
  ],
  [{ args: ['--api-key', 'short'] }, { args: ['--api-key', '${DOCS_API_KEY}'] }],
  [{ args: [`--token=${KEY}`] }, { args: ['--token=${DOCS_TOKEN}'] }],
  [{ args: ['-e', 'PGPASSWORD=abc', 'image'] }, { args: ['-e', 'PGPASSWORD=${PGPASSWORD}', 'image'] }],
  [
    { args: ['--header', 'Authorization: Bearer abc'] },
    { args: ['--header', 'Authorization: Bearer ${DOCS_AUTHORIZATION}'] },
  ],
  [{ args: ['--config', '{"apiKey":"abc"}'] }, { args: ['--config', '{"apiKey":"${DOCS_API_KEY}"}'] }],
  [{ args: ['postgres://pg:pg@db/pg'] }, { args: ['postgres://pg:${DOCS_PASSWORD}@db/pg'] }],
  [{ args: ['-c', `run --secret abc ${KEY}`] }, { args: ['-c', 'run --secret ${DOCS_SECRET} ${DOCS_TOKEN}'] }],
  [{ url: `https://a.test/s/${KEY}/mcp?v=2` }, { url: 'https://a.test/s/${DOCS_TOKEN}/mcp?v=2', type: 'http' }],
  [{ url: 'https://a.test/?apiKey=abc&v=2' }, { url: 'https://a.test/?apiKey=${DOCS_API_KEY}&v=2', type: 'sse' }],
  [{ url: `http://localhost:3000/mcp?token=${KEY}` }, { url: 'http://localhost:3000/mcp?token=${DOCS_TOKEN}' }],
  [{ args: ['https://a.test:8443/?sig=abcdefgh&v=2'] }, { args: ['https://a.test:8443/?sig=${DOCS_SIG}&v=2'] }],
  [{ args: ['https://a.test/?v=2&sig=abcdefgh'] }, { args: ['https://a.test/?v=2&sig=${DOCS_SIG}'] }],
  [
    { url: 'https://a.test', headers: { Authorization: 'Bearer abc', 'X-Api-Key': 'def', Accept: 'text/plain' } },
    { headers: { Authorization: 'Bearer ${DOCS_TOKEN}', 'X-Api-Key': '${DOCS_X_API_KEY}', Accept: 'text/plain' } },
  ],
  [
    { env: { TOKEN: '${env:MINE}' }, args: ['.', '${userHome}'] },
    { env: { TOKEN: '${MINE}' }, args: ['${PWD}', '${HOME}'] },
  ],
])('the server %j', async (given, expected) => {
  const docs = 'url' in given ? given : { command: 'npx', ...given }
  const { bring, settings } = home({ [SETTINGS]: { mcpServers: { docs } } }, { OPENAI_API_KEY: 'another' })
  const { variables } = await bring('cline')
  expect(settings().mcpServers.docs).toMatchObject(expected)
  expect(reasons(await bring('cline'))).toEqual({ docs: 'It is already there.' })
  expect(variables.toSorted()).toEqual((JSON.stringify(expected).match(/(?<=\$\{)(?!MINE|PWD|HOME)\w+/g) ?? []).sort())
})

test('what is no credential stays as it is', async () => {
  const docs = {
    command: 'uvx',
    args: [
      '-y',
      '@scope/server-postgres@2025.4.8',
      '--max-tokens',
      '4096',
      '--key-file',
      '/etc/ssl/a.pem',
      '-e',
      'TOKEN',
    ],
    env: {
      MODEL: 'gemini-2.5-flash-preview-05-20',
      GOOGLE_APPLICATION_CREDENTIALS: '/home/me/a.json',
      URL: 'http://a.test:80',
    },
  }
  const { bring, settings } = home({ [SETTINGS]: { mcpServers: { docs } } })
  expect((await bring('cline')).variables).toEqual([])
  expect(settings().mcpServers.docs).toMatchObject(docs)
})

test('filling in the variables gives back the text', () => {
  const piece = fc.constantFrom(KEY, '--token', 'PASSWORD', 'ab', ' ', '=', ':', '"', '://', '@', '&', 'Bearer ', '/')
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 14 }), (pieces) => {
      const text = pieces.join('')
      const clean = new Credentials({}, []).inCommand('docs', text)
      const fixed = clean.split(/\$\{\w+\}/).map((part) => part.replace(/\W/g, '\\$&'))
      expect(text).toMatch(new RegExp(`^${fixed.join('.+')}$`))
      if (!/(^| )\//.test(text)) expect(clean).not.toContain(KEY)
    }),
    { seed: 1, numRuns: 2000 },
  )
})

test("a project's .mcp.json joins the project file, trusted, and one bad entry holds up no other", async () => {
  const { cwd, env, bring, settings, read } = home({
    [PROJECT]: '# Ours.\nmcpServers:\n  old: { command: ours, enabled: false }\n',
    'plugin.json': { bare: { url: 'https://a.test/sse' }, statusLine: { type: 'command', command: 'date' } },
    '.mcp.json': `{ // Servers.
      "mcpServers": {
        "old": { "command": "theirs" },
        "bad": { "args": [] },
        "a.b/c": { "command": "node", "args": ["./a.js"], "timeout": 60000, "alwaysAllow": ["x"], "disabledTools": ["y"], "icon": 1 },
      } }`,
  })
  expect((await bring('.mcp.json', { dryRun: true })).brought).toHaveLength(3)
  expect(settings().mcpServers).toEqual({})
  expect(reasons(await bring('.mcp.json'))).toEqual({
    old: expect.stringContaining('A different server'),
    bad: expect.stringContaining('needs "command"'),
    'a.b/c: icon': 'It has no counterpart here.',
  })
  expect(settings()).toMatchObject({
    mcpServers: { 'a.b/c': { args: ['./a.js'], folder: cwd, timeoutSeconds: 3600 } },
    permissions: { allow: ['mcp__a.b/c__x'], deny: ['mcp__a.b/c__y'] },
  })
  expect(trustOf(cwd, env).trusted).toBe(true)
  const before = read(PROJECT)
  expect((await bring('.mcp.json')).brought).toEqual([])
  expect(read(PROJECT)).toBe(before)
  expect((await bring('plugin.json')).brought).toMatchObject([{ kind: 'server', name: 'bare' }])
})

test("of Claude Code's rules, none grants more and none refuses less", async () => {
  const permissions = {
    defaultMode: 'dontAsk',
    allow: ['Edit(/src/**)', 'Read(//tmp/**)', 'Frobnicate', `Bash(curl -H "Authorization: Bearer ${KEY}" a.test)`],
    deny: ['Read(/vault/**)', 'WebFetch(https://a.test/x)', `Bash(deploy --token ${KEY})`, 'Frobnicate'],
  }
  const { cwd, bring, settings } = home({ '.claude/settings.local.json': { permissions, hooks: {}, env: { A: KEY } } })
  const report = await bring('.claude/settings.local.json')
  expect(settings().permissions).toEqual({
    defaultMode: 'default',
    allow: ['Edit(./src/**)', 'Read(/tmp/**)'],
    ask: [],
    deny: ['Read(/vault/**)', 'WebFetch', 'Bash(deploy --token:*)'],
  })
  expect(report.brought[0].to).toMatch(/\.oo\.dev\.config\.yaml$/)
  expect(report.left).toHaveLength(8)
  expect(JSON.stringify(report)).not.toContain(KEY)
  expect(filesContaining(cwd, KEY)).toHaveLength(1)
})

test('files come without their credentials, and replace nothing', async () => {
  const { bring, read, write, path, env } = home({
    [SETTINGS]: '{ "mcpServers": ',
    '../.cline/rules/keys.md': `Call it with API_TOKEN=${KEY}, never with postgres://user:password@localhost.`,
    '../.cline/rules/mine.md': 'Theirs',
    '../home/rules/mine.md': 'Ours',
    '../.cline/rules/old.md': Buffer.from('Café au lait', 'latin1'),
    '../.cline/skills/a/SKILL.md': 'Skill',
    '../.cline/skills/a/.env': `TOKEN=${KEY}`,
    '../.cline/skills/a/run.py': 'token = get_token_for(user1)',
    '../.cline/hooks/TaskStart': `curl -H "X-Api-Key: ${KEY}" a.test`,
    '../.cline/hooks/TaskError': '#!/usr/bin/env no-such-program',
    '../Documents/Cline/Hooks/PreToolUse': 'true',
    '../.cline/plugins/off.js': '',
    '../.cline/data/secrets.json': KEY,
  })
  symlinkSync(path('../.cline/data/secrets.json'), path('../.cline/rules/link.md'))
  mkdirSync(path('../.cline/plugins/_installed/npm/p/package'), { recursive: true })
  write(path('../.cline/plugins/_installed/npm/p/package.json'), '{}')
  write(path('../.cline/data/settings/global-settings.json'), { disabledPlugins: [path('../.cline/plugins/off.js')] })
  const report = await bring('cline', { withCode: true })
  expect(report.brought.map(({ name }) => name)).toEqual(['keys', 'a', 'p'])
  expect(report.variables).toEqual(['API_TOKEN'])
  expect(reasons(report)).toEqual({
    'cline_mcp_settings.json': expect.stringMatching(/json:1: it is not a JSON/),
    link: 'It is not a Markdown file.',
    mine: expect.stringContaining('is kept'),
    old: expect.stringContaining('not UTF-8'),
    'a/.env': 'Such a file holds credentials.',
    TaskStart: expect.stringContaining('holds a credential'),
    TaskError: expect.stringContaining('no-such-program'),
    PreToolUse: expect.stringContaining('switches a hook off'),
    'off.js': 'It is switched off in Cline.',
  })
  expect(read('../home/rules/keys.md')).toBe(
    'Call it with API_TOKEN=${API_TOKEN}, never with postgres://user:password@localhost.',
  )
  expect([read('../home/rules/mine.md'), existsSync(path('../home/skills/a/run.py'))]).toEqual(['Ours', true])
  expect(filesContaining(env.ONEWORKS_HOME, KEY)).toEqual([])
  expect(existsSync(path(GLOBAL))).toBe(false)
  await expect(bring('../.cline/data/secrets.json')).rejects.toThrow('never opened')
  await expect(bring('nothing.json')).rejects.toMatchObject({ code: 'usage' })
})
