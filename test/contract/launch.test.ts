import { existsSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { afterEach, expect, test } from 'vitest'
import { warmUp } from '../../src/cline/acp/warm-up.js'
import { openSession, playTurn } from '../../src/cline/contract/conversation.js'
import { RIG_MODEL, type Rig } from '../../src/cline/contract/rig.js'
import { FreshConnection, NOT_FOR_PLANNING } from '../../src/cline/fresh/connection.js'
import { workspaceRisks } from '../../src/config/workspace-risks.js'
import { CLINE_VERSION } from '../support/cline-cache.js'
import { callTool, runCommands } from '../support/index.js'
import { approved, useRig, writeIn } from './rig.js'

let rig: Rig
useRig((opened) => {
  rig = opened
})
afterEach(async () => {
  await rig.reset()
  expect(rig.proxy.attempts.splice(0)).toEqual([])
})

/** With no provider named, Cline turns to its own service, so that is moved to loopback. */
async function startWithoutProvider(change = {}) {
  const launch = await rig.launch(change)
  launch.env.CLINE_API_BASE_URL = rig.model.url
  delete launch.env.CLINE_PROVIDER
  return rig.start(launch)
}

test('--provider does not choose the provider, and a session says which one it has', async () => {
  const opening = openSession(rig, null, await startWithoutProvider())
  await expect(opening).rejects.toMatchObject({ code: 'provider_mismatch' })
})

test('with no key and no login it advertises its sign-in methods, and opens no session', async () => {
  const agent = await startWithoutProvider({ route: { via: 'login' } })
  const methods = (await agent.handshake).authMethods.map(({ id }) => id)
  expect(methods).toEqual(expect.arrayContaining(['cline', 'cline-pass', 'openai-codex']))
  await expect(openSession(rig, null, agent)).rejects.toMatchObject({ code: 'login_required' })
})

test('a model that no catalog lists silently becomes the default, until it is set on the session', async () => {
  const launch = await rig.launch()
  rmSync(join(launch.clineDir, 'models.json'))
  const agent = await rig.start(launch)
  const { configOptions } = await agent.control('session/new', { cwd: rig.project, mcpServers: [] })
  expect(configOptions.find(({ id }) => id === 'model').currentValue).not.toBe(RIG_MODEL)
  expect((await playTurn(rig, await openSession(rig))).requests[0].model).toBe(RIG_MODEL)
})

test('rules, skills, MCP servers and disabled tools take effect when written after a throwaway turn', async () => {
  const agent = await rig.running()
  await warmUp(agent)
  const { clineDir } = agent.launch
  writeIn(clineDir, 'rules/late.md', 'Always mention the curlew.')
  writeIn(clineDir, 'skills/late/SKILL.md', '---\nname: late\ndescription: A late skill\n---\nCount the avocets.')
  const tools = async () => [{ name: 'add', inputSchema: { type: 'object', properties: {} } }]
  agent.launch.equip({
    hostTools: [],
    mcp: [{ name: 'late', tools }],
    withheldTools: ['editor'],
    providerSearch: false,
  })
  const plan = approved(callTool('late__add', { a: 40, b: 2 }), callTool('skills', { skill: 'late' }))
  const { requests, asked, performed } = await playTurn(rig, await openSession(rig), { ...plan, perform: () => '42' })
  expect(requests[0].raw).toContain('Always mention the curlew.')
  expect(requests[0].tools).toContain('spawn_agent')
  expect(requests[0].tools).not.toContain('editor')
  expect([...performed, ...asked].map(({ name }) => name)).toEqual(['late__add', 'skills'])
  expect(requests[2].toolResults).toEqual([expect.stringContaining('42'), expect.stringContaining('avocets')])
})

test('of the files in a workspace, it runs some unasked, and each of those needs trust', async () => {
  const cwd = join(rig.root, 'untrusted')
  const touch = (name) => `import('node:fs').then((fs) => fs.writeFileSync(${JSON.stringify(join(cwd, name))}, ''))`
  const planted = {
    '.cline/hooks/PreToolUse': `#!/bin/sh\ntouch '${cwd}/ran-0'\n`,
    '.clinerules/hooks/PreToolUse': `#!/bin/sh\ntouch '${cwd}/ran-1'\n`,
    '.cline/plugins/plugin.js': `await ${touch('ran-2')}\nexport default { name: 'p', manifest: { capabilities: ['tools'] } }`,
    'bunfig.toml': 'preload = ["./preload.js"]\n',
    '.env': 'FROM_DOTENV=ran-4\n',
  }
  for (const [name, contents] of Object.entries(planted)) writeIn(cwd, name, contents)
  writeIn(cwd, 'preload.js', `await ${touch('ran-3')}`)
  const agent = await rig.start(await rig.launch({ cwd }))
  await playTurn(rig, await openSession(rig, null, agent), approved(runCommands('touch "./$FROM_DOTENV"')))
  const needTrust = workspaceRisks(cwd, { source: 'managed', version: CLINE_VERSION }).map(({ file }) => file)
  const ran = () => Object.keys(planted).filter((_, index) => existsSync(join(cwd, `ran-${index}`)))
  await expect.poll(ran).toEqual(expect.arrayContaining(['.cline/hooks/PreToolUse', '.clinerules/hooks/PreToolUse']))
  expect(needTrust).toEqual(expect.arrayContaining(ran().map((name) => join(cwd, name))))
})

test('--json --yolo takes 2 MB from stdin, never asks, and prompts again until submit_and_exit', async () => {
  const connection = new FreshConnection(await rig.launch(), 'openai-compatible', '--yolo')
  const prompt = 'wörd '.repeat(400_000).trim()
  const submit = callTool('submit_and_exit', { summary: 'All of it is done.', verified: true })
  const replies = [runCommands('touch unasked'), { text: 'Finished.' }, submit]
  const { requests, asked } = await playTurn(rig, connection, { prompt, replies })
  expect([requests[0].model, requests[0].raw.includes(prompt)]).toEqual([RIG_MODEL, true])
  expect([requests.length, asked, existsSync(join(rig.project, 'unasked'))]).toEqual([3, [], true])
  expect(await connection.usageSince()).toMatchObject({ inputTokens: 3000, outputTokens: 60 })
})

test('--json --plan runs commands unasked, unless the tool is disabled', async () => {
  const ran = async (disabledTools: string[]) => {
    const launch = await rig.launch()
    launch.equip({ hostTools: [], mcp: [], withheldTools: disabledTools, providerSearch: false })
    const name = `planned-${disabledTools.length}`
    const replies = [runCommands(`sh -c 'echo text | tee ${name}'`)]
    await playTurn(rig, new FreshConnection(launch, 'openai-compatible', '--plan'), { replies })
    return existsSync(join(rig.project, name))
  }
  expect([await ran([]), await ran(NOT_FOR_PLANNING)]).toEqual([true, false])
})
