import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { sandbox } from '../support/index.js'
import { httpServer, STDIO_SERVER, variable } from './mcp-servers.js'
import { lastRequest, obeying, promptFor, trust, turn } from './turns.js'
import { bash, tool } from './workspace.js'

const GUARD = `import { appendFileSync } from 'node:fs'
const handler = (ctx, input, next) => {
  appendFileSync('events', JSON.stringify(input) + '\\n')
  const acted = input.hookEventName === 'PreToolUse' ? JSON.stringify(input.toolInput) : (input.prompt ?? '')
  return acted.includes('forbidden') ? { continue: false, stopReason: 'Not on my watch' } : next()
}
const events = ['SessionStart', 'UserPromptSubmit', 'PreToolUse', 'PostToolUse', 'Stop', 'SessionEnd']
export default Object.fromEntries(events.map((event) => [event, handler]))`

test('a hook plugin sees every event, and stops a command under --yolo and a prompt', async () => {
  const box = await sandbox({ script: obeying, config: { plugins: [{ id: './guard.mjs' }] } })
  box.write(join(box.home, 'guard.mjs'), GUARD)
  const prompt = promptFor(bash('touch forbidden'), bash('touch fine'))
  const { code, stderr } = await box.run(['-p', '--yolo', '--name', 'guarded', prompt])
  expect([code, box.exists('forbidden'), box.exists('fine')]).toEqual([0, false, true])
  expect(stderr).toContain('Not on my watch')
  expect(lastRequest(box).tools).not.toContain('spawn_agent')

  const { id: sessionId } = await box.api.stopSession({ session: 'guarded' })
  const seen = () =>
    box
      .read('events')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line))
  const call = { toolCallId: expect.any(String), toolName: 'run_commands', toolInput: { commands: ['touch fine'] } }
  expect(seen()).toMatchObject([
    { hookEventName: 'SessionStart', sessionId, cwd: box.project, source: 'startup', model: 'vendor/test-model' },
    { hookEventName: 'UserPromptSubmit', prompt },
    { hookEventName: 'PreToolUse' },
    { hookEventName: 'PreToolUse', ...call },
    { hookEventName: 'PostToolUse', ...call, toolResponse: expect.anything(), isError: false },
    { hookEventName: 'Stop', lastAssistantMessage: 'Done.' },
    { hookEventName: 'SessionEnd', reason: expect.any(String) },
  ])

  const requests = box.model.requests.length
  const blocked = await box.run(['-p', '--resume', 'guarded', 'Something forbidden'])
  expect(blocked).toMatchObject({ code: 1, stderr: expect.stringContaining('Not on my watch') })
  expect(box.model.requests).toHaveLength(requests)
  expect(seen()[7]).toMatchObject({ hookEventName: 'SessionStart', source: 'resume' })
})

test('selected skills, rules and the system prompt reach the model, also after resume; excluded skills do not', async () => {
  const box = await sandbox({ script: obeying })
  const skills = {
    '.oo/skills/kept': 'Kept',
    '.oo/skills/dropped': 'Dropped',
    '.agents/skills/native': 'Native',
    '.oo/skills/broken': '',
  }
  for (const [folder, text] of Object.entries(skills)) box.write(`${folder}/SKILL.md`, text && `${text} instructions`)
  box.write('.oo/rules/style.md', 'The project rule')
  box.write(join(box.home, 'rules/style.md'), 'The user rule')
  const prompt = promptFor(...['kept', 'dropped', 'native'].map((skill) => tool('skills', { skill })))
  const expectSelection = () => {
    const { raw, toolResults } = lastRequest(box)
    expect(toolResults[0]).toContain('Kept instructions')
    for (const text of [
      'Available skills: kept.',
      'The project rule',
      'The user rule',
      'Answer in Welsh',
      'You are Cline',
    ])
      expect(raw).toContain(text)
    expect(raw).not.toMatch(/(Dropped|Native) instructions/)
  }

  const flags = ['--exclude-skill', 'dropped', '--exclude-skill', 'native', '--system-prompt', 'Answer in Welsh']
  expect(await box.run(['-p', '--name', 'skilled', ...flags, prompt])).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('skill broken'),
  })
  expectSelection()
  await box.api.stopSession({ session: 'skilled' })
  await box.run(['-p', '--resume', 'skilled', prompt])
  expectSelection()
  expect((await box.run(['-p', '--include-skill', 'kpet', 'Hello'])).code).toBe(2)
})

test('an attached image reaches the model', async () => {
  const box = await sandbox()
  const png = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=='
  box.write('dot.png', Buffer.from(png, 'base64'))
  expect((await box.run(['-p', '--attach', 'dot.png', 'Describe it'])).code).toBe(0)
  expect(lastRequest(box).raw).toContain(`data:image/png;base64,${png}`)
})

test("MCP servers are called, a broken one is reported, and each variable is its own server's alone", async () => {
  const env = { FOR_DOCS: 'made-up-docs-value', FOR_TRACKER: 'made-up-tracker-value' }
  const mcpServers = {
    docs: { ...STDIO_SERVER, env: { TOKEN: variable('FOR_DOCS') } },
    'my.tracker': {
      type: 'http',
      url: await httpServer(env.FOR_TRACKER),
      headers: { Authorization: `Bearer ${variable('FOR_TRACKER')}` },
    },
    broken: { command: './no-such-program' },
    unwanted: STDIO_SERVER,
  }
  const permissions = { allow: ['mcp__docs', 'mcp__my.tracker__add', 'Bash(env)'] }
  const box = await sandbox({ script: obeying, env, config: { mcpServers, permissions } })
  const { id: session } = await box.api.openSession({ cwd: box.project, excludeMcpServers: ['unwanted'] })

  const first = await turn(box, session, [])
  const statuses = Object.fromEntries(first.of('mcp').map(({ server, status }) => [server, status]))
  expect(statuses).toEqual({ docs: 'connected', 'my.tracker': 'connected', broken: 'failed', unwanted: 'skipped' })
  const tracker = (name: string) => lastRequest(box).tools.find((offered) => offered.startsWith(`my_tracker__${name}`))
  const calls = [
    tool(tracker('add'), { a: 1, b: 2 }),
    tool('docs__token'),
    tool('docs__variables'),
    bash('env'),
    tool('docs__fail'),
    tool(tracker('token')),
  ]
  const ended = (await turn(box, session, calls)).of('tool.ended')
  expect(ended.map(({ status }) => status)).toEqual([...Array(4).fill('completed'), 'failed', 'rejected'])
  expect(ended[0].output).toBe('The sum is 3')
  expect(ended[1].output).toBe(`[redacted] has ${env.FOR_DOCS.length} characters`)
  expect(ended[2].output).not.toMatch(/FOR_|_API_KEY/)
  expect(ended[3].output).not.toMatch(/^(FOR_\w+|TOKEN)=/m)

  const files = readdirSync(box.root, { recursive: true, withFileTypes: true }).filter(
    (entry) => entry.isFile() && !entry.parentPath.includes('/cli/'),
  )
  const texts = files.map((entry) => readFileSync(join(entry.parentPath, entry.name), 'latin1'))
  expect(texts.some((text) => text.includes('streamableHttp'))).toBe(true)
  expect(texts.filter((text) => Object.values(env).some((value) => text.includes(value)))).toEqual([])

  await box.api.stopSession({ session })
  expect((await turn(box, session, [tool('docs__add', { a: 2, b: 3 })])).of('tool.ended')[0].output).toBe(
    'The sum is 5',
  )
})

test.each(['.cline/hooks/PreToolUse', '.clinerules/hooks/PreToolUse.sh'])(
  "a project's %s that guards run_commands stops a command",
  async (hook) => {
    const box = await sandbox({ script: obeying })
    box.write('note.txt', 'A note')
    const log = (file: string) =>
      `event=$(cat); printf '%s\\n' "$event" | grep -o '"toolName":"[a-z_]*"' >> '${join(box.root, file)}'`
    box.write(
      hook,
      `${log('before')}\ncase $event in *'"toolName":"run_commands"'*forbidden*) echo '{"cancel":true}';; esac`,
    )
    box.write(hook.replace('Pre', 'Post'), log('after'))
    await trust(box)
    await box.run([
      '-p',
      '--yolo',
      promptFor(tool('read_files', { files: [{ path: 'note.txt' }] }), bash('touch fine'), bash('touch forbidden')),
    ])
    expect([box.exists('fine'), box.exists('forbidden')]).toEqual([true, false])
    const names = (file: string) => box.read(join(box.root, file)).match(/(?<=")(read_files|run_commands)/g)
    expect(names('before')).toEqual(['read_files', 'run_commands', 'run_commands'])
    expect(names('after')).toEqual(['read_files', 'run_commands'])
  },
)
