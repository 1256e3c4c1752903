import { onTestFinished } from 'vitest'
import { parseMcpServers } from '../../src/config/mcp-servers.js'
import { McpConnections } from '../../src/mcp/connections.js'
import { knownPrompts } from '../../src/mcp/known-prompts.js'
import { layoutOf } from '../../src/platform/paths.js'
import { scratchFolder } from '../support/scratch-folder.js'

export const NEVER = new AbortController().signal

/** A session's connection to one server, named `it`, with no Cline. `turn` does what the start of a turn does. */
export async function connected(server: object, home = scratchFolder()) {
  const statuses: string[] = []
  const connections = new McpConnections(({ status, reason = '' }) => statuses.push(`${status} ${reason}`.trim()))
  onTestFinished(() => connections.close())
  const { mcpAuth: authFolder, mcpPrompts: promptsFolder } = layoutOf(home)
  const place = { cwd: home, callerEnv: {}, childEnv: {}, authFolder, promptsFolder }
  const servers = parseMcpServers({ it: server }, home)
  const turn = async () => {
    await connections.update({ ...place, servers, options: {}, secrets: [], onSecrets() {} })
    return connections.offers[0].tools().catch(() => [])
  }
  const tools = await turn()
  const call = async (tool: string, input = {}, signal = NEVER) =>
    (await connections.offers[0].call(tool, input, signal)).content.map(({ text }) => text).join('\n')
  return {
    connections,
    statuses,
    tools,
    turn,
    call,
    known: (options = {}) => knownPrompts(promptsFolder, servers, options),
  }
}
