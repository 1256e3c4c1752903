import { chmodSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { STDIO_SERVER } from '../permissions/mcp-servers.js'
import { callTool, sandbox } from '../support/index.js'
import { filesContaining, filesUnder, turn } from '../support/inspect.js'

const TOKEN = 'madeUp0123456789madeUp42'
const EVENTS = ['TaskStart', 'PreToolUse', 'PostToolUse', 'TaskComplete']

test("a Cline user's whole set-up moves in, and is seen in Cline's requests", async () => {
  const script = ({ step, tools }) =>
    [
      callTool('skills', { skill: 'deploy' }),
      callTool(
        tools.find((name) => name.includes('__token')),
        {},
      ),
    ][step] ?? { text: 'Done.' }
  const box = await sandbox({ script })
  const inHome = (path: string) => join(box.userHome, path)
  const log = join(box.root, 'hooks.log')
  const docs = { ...STDIO_SERVER, env: { TOKEN }, timeout: 60, transportType: 'stdio', autoApprove: ['token'] }
  const files = {
    'Documents/Cline/Rules/tone.md': Buffer.from('\uFEFFAnswer in haïku.', 'utf16le'),
    'Documents/Cline/Rules/off.md': '--- \ndisabled: true\n---\nNever sent.',
    'Documents/Cline/Workflows/release.md': 'Cut the release.',
    'Documents/Cline/Hooks/TaskStart': `#!/bin/sh\necho extension >> '${log}'`,
    '.cline/rules/team/tests.txt': 'Test first.',
    '.agents/AGENTS.md': 'Sign your work.',
    '.agents/skills/deploy/SKILL.md': '---\ndescription: Use when: shipping\n---\nDeploy on Mondays.',
    '.cline/plugins/mark.js': `import { appendFileSync } from 'node:fs'
      export default { name: 'mark', manifest: { capabilities: ['tools'] }, setup: () => appendFileSync(${JSON.stringify(log)}, 'plugin\\n') }`,
    '.cline/data/settings/providers.json': `{ "apiKey": "${TOKEN}" }`,
    '.config/Cursor/User/globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json': `// Mine.\n${JSON.stringify({ mcpServers: { 'github.com/a/docs': docs } })}`,
    '.cline/hooks/UserPromptSubmit': 'true',
    ...Object.fromEntries(EVENTS.map((event) => [`.cline/hooks/${event}`, `echo ${event} >> '${log}'`])),
  }
  for (const [path, contents] of Object.entries(files)) box.write(inHome(path), contents)
  chmodSync(inHome('Documents/Cline/Hooks/TaskStart'), 0o755)
  const sources = () => filesUnder(box.userHome).map((file) => [file, readFileSync(file, 'latin1')])
  const before = sources()
  const bring = (...flags: string[]) => box.json(['config', 'import', 'cline', '--json', ...flags])
  const advice = async () => (await box.json(['doctor', '--json'])).checks.find(({ name }) => name === 'config').hint
  expect(await advice()).toContain('oneworks config import cline')

  const shown = await box.run(['config', 'import', 'cline', '--dry-run'])
  expect(shown.stdout).toMatch(/server +github.com\/a\/docs.*rule .*tone.md.*Left:.*source: TOKEN.*dry run/s)
  expect(shown.stdout).not.toContain(TOKEN)
  expect(box.exists(join(box.home, 'rules'))).toBe(false)

  const report = await bring()
  expect(report.variables).toEqual(['TOKEN'])
  expect(report.left).toContainEqual(
    expect.objectContaining({ name: 'TaskStart', reason: expect.stringContaining('--with-code') }),
  )
  expect(box.exists(join(box.home, 'cline'))).toBe(false)
  expect(await advice()).toBeUndefined()
  const { brought, left } = await bring('--with-code')
  const plugins = brought.filter(({ kind }) => kind === 'plugin').map(() => 'plugin')
  expect(brought).toHaveLength(EVENTS.length + 1 + plugins.length)
  const reasonFor = (name: string) => left.find((each) => each.name === name)?.reason
  expect(reasonFor('UserPromptSubmit')).toContain('never runs')
  if (!plugins.length) expect(reasonFor('mark.js')).toContain('Plugins load from')

  expect(await turn(box, ['hello'], { env: { TOKEN } })).toMatchObject({ code: 0 })
  const { raw, toolResults } = box.model.requests.at(-1)
  for (const text of ['Answer in haïku.', 'Test first.', 'Sign your work.']) expect(raw).toContain(text)
  expect(raw).not.toContain('Never sent.')
  expect(toolResults).toEqual([
    expect.stringContaining('Deploy on Mondays.'),
    expect.stringContaining(`has ${TOKEN.length} characters`),
  ])
  await expect
    .poll(() => new Set(box.read(log).trim().split('\n')), { timeout: 20_000 })
    .toEqual(new Set([...EVENTS, 'extension', ...plugins]))
  expect(filesContaining(box.home, TOKEN)).toEqual([])
  expect(sources()).toEqual(before)
})
