import { expect, onTestFinished, test } from 'vitest'
import { httpServer, STDIO_SERVER, variable } from '../../test/permissions/mcp-servers.js'
import { scratchFolder } from '../../test/support/scratch-folder.js'
import { findMarked, MARKER } from '../platform/marked-processes.js'
import { McpConnections } from './connections.js'
import { checkMcpSelection, mcpVariables } from './variables.js'

const SECRET = 'made-up-token-123'

async function start(declared: Record<string, object>, options = {}) {
  const cwd = scratchFolder()
  const complete = (server) =>
    server.url ? { type: 'http', headers: {}, ...server } : { type: 'stdio', args: [], env: {}, folder: cwd, ...server }
  const servers = Object.fromEntries(Object.entries(declared).map(([name, server]) => [name, complete(server)]))
  const statuses = {}
  const connections = new McpConnections(({ server, status, reason = '' }) =>
    Object.assign(statuses, { [server]: `${status} ${reason}`.trim() }),
  )
  await connections.update({
    servers,
    options,
    cwd,
    callerEnv: { SECRET },
    secrets: [SECRET],
    childEnv: { [MARKER]: cwd },
    authFolder: cwd,
    promptsFolder: cwd,
    onSecrets() {},
  })
  onTestFinished(() => connections.close())
  const connect = async (wanted: string) => {
    const offer = connections.offers.find(({ name }) => name === wanted)
    await offer.tools()
    return offer
  }
  return { connections, statuses, connect, processes: () => findMarked(cwd) }
}

test('a server is connected once its tools were fetched, and failed once it exits', async () => {
  const { connections, statuses, connect, processes } = await start({ used: STDIO_SERVER, unused: STDIO_SERVER })
  expect(statuses).toEqual({})
  const offer = await connect('used')
  connections.settle()
  expect(statuses).toEqual({ used: 'connected', unused: 'skipped Cline did not ask for its tools' })

  expect(await offer.call('exit', {}, new AbortController().signal)).toMatchObject({ isError: true })
  expect(statuses.used).toBe('failed The server exited')
  expect(processes()).toHaveLength(1)
  await connections.close()
  await expect.poll(processes).toEqual([])
  expect(statuses.unused).toMatch(/^skipped/)
})

test('each way to be broken has its reason, which holds no secret', async () => {
  const url = await httpServer('another')
  const { statuses, connect } = await start(
    {
      missing: { command: './no-such-program' },
      crashes: {
        command: process.execPath,
        args: ['-e', 'throw Error("Bad " + process.env.T)'],
        env: { T: variable('SECRET') },
      },
      refused: { url, headers: { Authorization: variable('SECRET') } },
      unset: { url: `${url}/${variable('NOT_SET')}` },
      nonsense: { url: variable('SECRET') },
      excluded: STDIO_SERVER,
    },
    { excludeMcpServers: ['excluded'] },
  )
  for (const name of ['missing', 'crashes', 'refused', 'nonsense']) await expect(connect(name)).rejects.toThrow()
  expect(statuses).toEqual({
    missing: expect.stringMatching(/^failed .*ENOENT/),
    crashes: expect.stringMatching(/^failed .*Error: Bad \[redacted\]$/),
    refused: expect.stringMatching(/^failed HTTP 401/),
    unset: 'failed Not set in the environment: NOT_SET',
    nonsense: 'failed Invalid URL',
    excluded: expect.stringMatching(/^skipped/),
  })
})

test('variables are found anywhere, apart from those that every command needs', () => {
  const servers = {
    docs: {
      type: 'stdio',
      command: `${variable('HOME')}/x`,
      args: [variable('A:-a')],
      env: { X: variable('B') },
      folder: '',
    },
  }
  expect(mcpVariables(servers)).toEqual(['A', 'B'])
  expect(() => checkMcpSelection(servers, { excludeMcpServers: ['doc'] })).toThrow(
    expect.objectContaining({ code: 'usage' }),
  )
})
