import { join, resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import { expect, it, onTestFinished } from 'vitest'
import { SAMPLE } from '../mcp/servers.js'
import { BIN } from '../support/cline-cache.js'
import { deferred } from '../support/deferred.js'
import { NO_PROVIDER, useFakeAgent } from '../support/fake-agent.js'
import { callTool, runCommands, sandbox, steps, writeFile } from '../support/index.js'
import { eventsOf } from '../support/inspect.js'
import { startEditor } from './editor.js'
import { schemaFaults } from './schema.js'

const PNG = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=='

/** Whatever a test makes the agent say has to fit the schema. */
async function connect(box, clientCapabilities = {}) {
  const editor = startEditor([process.execPath, BIN, 'acp'], { cwd: box.root, env: box.env })
  onTestFinished(async () => {
    expect([await editor.close(), editor.wire.stderr]).toEqual([0, ''])
    expect(schemaFaults(editor.wire.written, editor.wire.sent)).toEqual([])
  })
  const hello = await editor.agent.request('initialize', { protocolVersion: 1, clientCapabilities })
  const of = (kind) => editor.updates.filter(({ sessionUpdate }) => sessionUpdate === kind)
  const said = (kind = 'agent_message_chunk') =>
    of(kind)
      .map(({ content }) => content.text ?? content.type)
      .join('')
  const open = async (more = {}) => {
    const opened = await editor.agent.request('session/new', { cwd: box.project, mcpServers: [], ...more })
    return { ...opened, prompt: prompter(opened.sessionId) }
  }
  const prompter =
    (sessionId) =>
    async (text, ...blocks) => {
      editor.updates.length = 0
      return (await editor.agent.request('session/prompt', { sessionId, prompt: [{ type: 'text', text }, ...blocks] }))
        .stopReason
    }
  return Object.assign(editor, { hello, of, said, open, prompter })
}

it('runs a tool call, a refusal and a cancel, and loads them in a later process', async () => {
  const edit = callTool('editor', { path: 'sum.js', old_text: 'a - b', new_text: 'a + b' })
  const box = await sandbox({ script: steps({ reasoning: 'Hmm.', ...edit }), cline: { contextWindow: 100_000 } })
  box.write('sum.js', '// sum\nreturn a - b\n')
  const editor = await connect(box)
  const { sessionId, modes, configOptions, prompt } = await editor.open()
  expect(configOptions.find(({ id }) => id === 'model').currentValue).toBe('vendor/test-model')
  expect(modes.currentModeId).toBe('default')

  editor.answer = () => 'once'
  expect(await prompt('Mend the sum')).toBe('end_turn')
  expect([box.read('sum.js'), editor.said(), editor.said('agent_thought_chunk')]).toEqual([
    '// sum\nreturn a + b\n',
    'Done.',
    'Hmm.',
  ])
  const diff = {
    type: 'diff',
    path: join(box.project, 'sum.js'),
    oldText: '// sum\nreturn a - b\n',
    newText: '// sum\nreturn a + b\n',
  }
  const [call] = editor.of('tool_call')
  expect(call).toMatchObject({ kind: 'edit', title: 'Edit sum.js', status: 'pending', content: [diff] })
  expect(editor.asked[0].toolCall.toolCallId).toBe(call.toolCallId)
  expect(editor.of('tool_call_update').map(({ status }) => status)).toEqual(['in_progress', 'completed'])
  expect(editor.of('usage_update')).toMatchObject([{ size: 100_000 }])
  expect(editor.of('session_info_update')).toMatchObject([{ title: 'Mend the sum' }])

  box.model.script = steps(runCommands('touch refused'))
  editor.answer = () => 'deny'
  expect(await prompt('Touch a file')).toBe('end_turn')
  expect([box.exists('refused'), editor.of('tool_call_update').at(-1).status]).toEqual([false, 'failed'])

  box.model.script = steps(runCommands("touch begun; printf '\\033[32mlive\\033[0m\\n'; sleep 600"))
  editor.answer = () => 'once'
  const running = prompt('Run for long')
  await expect
    .poll(() => editor.of('tool_call_update').at(-1))
    .toMatchObject({
      status: 'in_progress',
      content: [{ content: { text: '```\nlive\n```' } }],
    })
  await editor.agent.notify('session/cancel', { sessionId })
  expect([await running, editor.of('tool_call_update').at(-1).status]).toEqual(['cancelled', 'failed'])

  await editor.close()
  await box.run(['server', 'stop'])
  const later = await connect(box)
  expect((await later.agent.request('session/list', { cwd: box.project })).sessions).toMatchObject([
    { sessionId, title: 'Mend the sum' },
  ])
  await later.agent.request('session/load', { sessionId, cwd: box.project, mcpServers: [] })
  expect(later.said('user_message_chunk')).toBe('Mend the sumTouch a fileRun for long')
  expect(later.of('tool_call').map(({ status }) => status)).toEqual(['completed', 'failed', 'failed'])
  expect(later.of('tool_call')[0]).toMatchObject({ toolCallId: call.toolCallId, content: [diff] })

  box.model.script = ({ prompt }) => ({ text: `re ${prompt.split('\n').at(-1)};` })
  later.updates.length = 0
  await box.run(['-p', '--resume', sessionId, 'from the terminal'])
  await expect.poll(later.said).toBe('re from the terminal;')
  expect(later.said('user_message_chunk')).toBe('from the terminal')

  // Another client's turn streams as it runs, also while the editor's own prompt waits behind it.
  const [echo, queued] = [box.model.script, deferred()]
  box.model.script = (request) =>
    request.prompt.endsWith('from the page')
      ? queued.promise.then(() => ({ text: 'Half;', hang: true }))
      : echo(request)
  const { turnId } = await box.api.sendPrompt({ session: sessionId, text: 'from the page' })
  await expect.poll(() => later.said('user_message_chunk')).toMatch(/from the page$/)
  const behind = later.prompter(sessionId)('from the editor')
  await expect.poll(() => eventsOf(box, sessionId, 'turn.queued')).toHaveLength(1)
  queued.resolve()
  await expect.poll(later.said).toBe('Half;')
  await box.api.cancelTurn({ session: sessionId, turnId })
  expect([await behind, later.said('user_message_chunk'), later.said()]).toEqual([
    'end_turn',
    '',
    'Half;re from the editor;',
  ])
  expect(box.model.requests.at(-1).raw).toContain('Mend the sum')
  expect(await box.json(['list', '--json'])).toMatchObject([{ id: sessionId, scripted: false }])
  expect(box.proxy.attempts).toEqual([])

  await box.api.sendPrompt({ session: sessionId, text: 'again from the page' })
  await expect.poll(later.said).toMatch(/editor;Half;$/)
  await box.run(['server', 'stop'])
  expect(await later.close()).toBe(0)
  expect(await box.json(['server', 'status', '--json'])).toMatchObject({ running: false })
})

it("takes files, images, settings, commands and the editor's MCP servers", async () => {
  const box = await sandbox({ config: { permissions: { deny: ['Read(private.txt)'] } } })
  box.write('linked.txt', 'the linked heron')
  box.write('private.txt', 'the private otter')
  box.write('.oo/skills/release/SKILL.md', '---\nname: release\ndescription: Cut a release\n---\nTag it twice.')
  const editor = await connect(box, { session: { notices: {} } })
  const server = {
    name: 'sums',
    command: process.execPath,
    args: [resolve('test/permissions/mcp-server.mjs')],
    env: [],
  }
  const { sessionId, prompt } = await editor.open({ mcpServers: [server, { name: 'it', ...SAMPLE, env: [] }] })
  await expect
    .poll(() => editor.of('available_commands_update')[0]?.availableCommands.map(({ name }) => name))
    .toEqual(expect.arrayContaining(['undo', 'compact', 'release']))

  const set = (configId, value) => editor.agent.request('session/set_config_option', { sessionId, configId, value })
  await set('model', 'other/model')
  expect((await set('effort', 'high')).configOptions.map(({ currentValue }) => currentValue)).toEqual([
    'default',
    'other/model',
    'high',
  ])
  await expect(editor.agent.request('session/set_mode', { sessionId, modeId: 'readonly' })).rejects.toMatchObject({
    code: -32602,
    message: expect.stringContaining('plan'),
  })
  const uri = (name) => pathToFileURL(join(box.project, name)).href
  await prompt(
    'Look at',
    { type: 'resource_link', name: 'linked.txt', uri: uri('linked.txt') },
    { type: 'resource_link', name: 'private.txt', uri: uri('private.txt') },
    { type: 'resource', resource: { uri: uri('unsaved file.txt'), text: 'the unsaved żuraw' } },
    { type: 'image', mimeType: 'image/png', data: PNG },
  )
  const { raw, model, tools } = box.model.requests.at(-1)
  expect([model, JSON.parse(raw).reasoning_effort]).toEqual(['other/model', 'high'])
  for (const part of ['the linked heron', 'the unsaved żuraw', PNG]) expect(raw).toContain(part)
  expect(raw).not.toContain('the private otter')
  await expect
    .poll(() => editor.of('available_commands_update').at(-1)?.availableCommands)
    .toContainEqual(expect.objectContaining({ name: 'it:review' }))

  await box.run(['server', 'stop'])
  box.model.script = steps(
    callTool(
      tools.find((name) => name.endsWith('add')),
      { a: 2, b: 3 },
    ),
    writeFile('new.txt', 'one\n'),
    writeFile('second.txt', 'two\n'),
  )
  editor.answer = ({ toolCall }) => (toolCall.kind === 'edit' ? 'acceptEdits' : 'once')
  await prompt('/release 2.0')
  expect(box.model.requests.at(-1)).toMatchObject({
    raw: expect.stringContaining('Tag it twice.'),
    toolResults: expect.arrayContaining([expect.stringContaining('The sum is 5')]),
  })
  expect([editor.asked.length, editor.of('current_mode_update')]).toMatchObject([2, [{ currentModeId: 'acceptEdits' }]])
  expect(editor.of('notice').at(-1).title).toContain('Changed 2 files')

  await prompt('/diff')
  expect(editor.of('tool_call')[0].content[0]).toEqual({
    type: 'diff',
    path: join(box.project, 'new.txt'),
    oldText: null,
    newText: 'one\n',
  })
  await prompt('/undo')
  expect([box.exists('new.txt'), editor.said()]).toEqual([
    false,
    expect.stringContaining('Took back the changes to 2 files'),
  ])
  await prompt('/redo')
  expect(box.read('new.txt')).toBe('one\n')

  box.model.script = () => ({ error: { status: 400, message: 'No such thing.' } })
  await expect(prompt('Fail')).rejects.toMatchObject({ message: expect.stringContaining('No such thing.') })
  box.model.script = () => ({ text: 'Better.' })
  expect([await prompt('/retry'), editor.said()]).toEqual(['end_turn', 'Better.'])
})

it('asks questions, names a sub-agent, lets another client answer, refuses what it cannot do, and cancels as it goes', async () => {
  const box = await sandbox({
    script: steps(callTool('ask_question', { question: 'Which?', options: ['Red', 'Blue'] })),
  })
  const plain = await connect(box)
  const { sessionId, prompt } = await plain.open()
  plain.answer = ({ options }) => options.find(({ name }) => name === 'Blue').optionId
  await prompt('Ask me')
  expect(box.model.requests.at(-1).toolResults[0]).toContain('Blue')

  const withForms = await connect(box, { elicitation: { form: {} } })
  await withForms.agent.request('session/resume', { sessionId, cwd: box.project })
  withForms.fill = () => ({ action: 'accept', content: { answer: 'Green, please' } })
  await withForms.prompter(sessionId)('Ask again')
  expect([withForms.said(), box.model.requests.at(-1).toolResults[0]]).toEqual([
    'Done.',
    expect.stringContaining('Green, please'),
  ])

  box.model.script = ({ prompt, step }) => {
    if (step) return { text: 'Done.' }
    return prompt.includes('Delegate')
      ? callTool('spawn_agent', { systemPrompt: 'Be brief.', task: 'Touch it' })
      : runCommands('touch by-child')
  }
  plain.answer = (_, withdrawn) => new Promise((settle) => withdrawn.addEventListener('abort', () => settle(undefined)))
  const delegated = prompt('Delegate')
  await expect.poll(() => plain.asked.at(-1).toolCall.title).toMatch(/^Sub-agent .*: touch by-child$/)
  const { requestId } = (await eventsOf(box, sessionId, 'request.opened')).at(-1)
  await box.api.answerRequest({ session: sessionId, requestId, answer: { decision: 'allow' } })
  expect([await delegated, box.exists('by-child')]).toEqual(['end_turn', true])

  box.model.script = () => ({ text: 'Thinking', hang: true })
  const request = (method, params) => plain.agent.request(method, params).catch(({ code }) => code)
  expect(await request('session/new', { cwd: 'relative', mcpServers: [] })).toBe(-32602)
  expect(await request('session/load', { sessionId: 'unknown', cwd: box.project, mcpServers: [] })).toBe(-32002)
  expect(await request('session/prompt', { sessionId: 'unknown', prompt: [] })).toBe(-32002)
  await expect(prompt('Listen', { type: 'audio', mimeType: 'audio/wav', data: '' })).rejects.toThrow('Audio')
  await expect(prompt(' ')).rejects.toThrow('empty')

  prompt('Think').catch(() => {})
  await expect.poll(plain.said).toBe('Thinking')
  expect(await plain.close()).toBe(0)
  await expect
    .poll(async () => (await eventsOf(box, sessionId, 'turn.ended')).slice(3))
    .toMatchObject([{ status: 'cancelled' }])
})

it('asks for trust and for the way to sign in, and starts nothing before a yes', async () => {
  const box = await sandbox()
  const agent = useFakeAgent(box, { signIn: 50 }, NO_PROVIDER)
  box.write('.oo.config.json', JSON.stringify({ permissions: { allow: ['Bash'] } }))
  const editor = await connect(box, { auth: { terminal: true } })
  expect(editor.hello.authMethods).toMatchObject([{ type: 'terminal', args: ['--init'] }])
  const { sessionId, prompt } = await editor.open()
  await editor.agent.request('session/set_mode', { sessionId, modeId: 'acceptEdits' })
  await expect(prompt('Hello')).rejects.toMatchObject({ data: { code: 'trust_required' } })
  expect(JSON.stringify(editor.asked[0].toolCall.content)).toMatch(/\.oo\.config\.json.*Bash/)
  expect([agent.calls(), await box.json(['list', '--json'])]).toEqual([[], []])

  editor.answer = ({ options }) => options[0].optionId
  expect(await prompt('Hello')).toBe('end_turn')
  expect(editor.said()).toMatch(/login\.example\/device.*WXYZ-1234.*Fake answer\.$/s)
  expect(agent.calls()[0]).toBe('authenticate cline')
  expect(await box.json(['list', '--json'])).toMatchObject([{ id: sessionId, permissionMode: 'acceptEdits' }])
})

it('would notice a message that breaks the schema', () => {
  const update = { sessionUpdate: 'tool_call', toolCallId: 'one', title: 'ls', status: 'rejected' }
  const line = JSON.stringify({ jsonrpc: '2.0', method: 'session/update', params: { sessionId: 'one', update } })
  expect([schemaFaults(line, '').length, schemaFaults(line.replace('rejected', 'failed'), '').length]).toEqual([1, 0])
})
