import { execFileSync, spawn } from 'node:child_process'
import { existsSync } from 'node:fs'
import { createServer } from 'node:http'
import { join, resolve } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { signInToMcp } from '../../src/mcp/management.js'
import { listen } from '../../src/platform/loopback.js'
import { lastRequest, obeying, turn } from '../permissions/turns.js'
import { tool } from '../permissions/workspace.js'
import { sandbox } from '../support/index.js'
import { NEVER } from './connected.js'

const EXAMPLES = resolve('node_modules/@modelcontextprotocol/sdk/dist/esm/examples/server')
const node = (...args: string[]) => ({ command: process.execPath, args })

/** The entry file of a server from npm, installed on first use. */
function published(name: string, version: string): string {
  const folder = resolve('.cache', `${name.replace(/\W/g, '')}-${version}`)
  const program = join(folder, 'node_modules', name, 'dist/index.js')
  const flags = ['--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error']
  if (!existsSync(program)) execFileSync('npm', ['install', '--prefix', folder, ...flags, `${name}@${version}`])
  return program
}

async function freePort(): Promise<string> {
  const { url, close } = await listen(createServer())
  await close()
  return new URL(url).port
}

/** Starts a server, and waits until it answers on each of the ports that `env` gives it. */
async function start(args: string[], env: Record<string, string>) {
  const child = spawn(process.execPath, args, { env, stdio: 'ignore' })
  onTestFinished(() => void child.kill('SIGKILL'))
  for (const port of Object.values(env))
    await expect.poll(() => fetch(`http://localhost:${port}`), { timeout: 30_000 }).toBeDefined()
}

test("the SDK's examples, the reference server and a third party's work through Cline", {
  timeout: 240_000,
}, async () => {
  const everything = published('@modelcontextprotocol/server-everything', '2026.8.31')
  const tasks = published('@kazuph/mcp-taskmanager', '1.1.1')
  const [MCP_PORT, MCP_AUTH_PORT, PORT] = [await freePort(), await freePort(), await freePort()]
  await start([join(EXAMPLES, 'simpleStreamableHttp.js'), '--oauth', '--oauth-strict'], { MCP_PORT, MCP_AUTH_PORT })
  await start([everything, 'sse'], { PORT })
  const mcpServers = {
    everything: node(everything),
    older: { type: 'sse', url: `http://localhost:${PORT}/sse` },
    guarded: { url: `http://localhost:${MCP_PORT}/mcp` },
    weather: node(join(EXAMPLES, 'mcpServerOutputSchema.js')),
    progress: node(join(EXAMPLES, 'progressExample.js')),
    tasks: { ...node(tasks), env: { TASK_MANAGER_FILE_PATH: 'tasks.json' } },
  }
  const box = await sandbox({ script: obeying, config: { mcpServers } })
  for await (const { url } of signInToMcp({ cwd: box.project, server: 'guarded' }, box.env, NEVER)) await fetch(url)
  const { id: session } = await box.api.openSession({ cwd: box.project, permissionMode: 'bypassPermissions' })

  const expected = [
    [tool('everything__get-tiny-image'), 'MCP logo'],
    [tool('everything__list_resources', { search: 'architecture' }), 'demo://resource/static/document/architecture.md'],
    [tool('everything__read_resource', { uri: 'demo://resource/dynamic/blob/1' }), 'Resource 1'],
    [tool('older__get-sum', { a: 2, b: 3 }), 'is 5'],
    [tool('guarded__greet', { name: 'Ada' }), 'Hello, Ada!'],
    [tool('guarded__list-files'), 'Resource file:///example/file1.txt'],
    [tool('weather__get_weather', { city: 'Oslo', country: 'NO' }), 'celsius'],
    [tool('progress__count', { n: 3 }), '3'],
    [
      tool('tasks__request_planning', { originalRequest: 'Ship', tasks: [{ title: 'Pack', description: 'It' }] }),
      'planned',
    ],
    [tool('tasks__get_next_task', { requestId: 'req-1' }), 'Pack'],
  ]
  const { of } = await turn(
    box,
    session,
    expected.map(([call]) => call),
  )
  const statuses = Object.fromEntries(of('mcp').map(({ server, status }) => [server, status]))
  expect(statuses).toEqual(Object.fromEntries(Object.keys(mcpServers).map((name) => [name, 'connected'])))
  expect(of('tool.ended')).toMatchObject(
    expected.map(([, text]) => ({ status: 'completed', output: expect.stringContaining(text) })),
  )
  expect(lastRequest(box).raw).toMatch(/Server Instructions/)
  expect(lastRequest(box).raw).toContain('data:image/png;base64,')
  expect(box.proxy.attempts).toEqual([])
})
