import { join } from 'node:path'
import type { NewSessionResponse } from '@agentclientprotocol/sdk'
import { makePrivateFolder } from '../../platform/files.js'
import { NativeSessions } from '../native-sessions.js'
import type { AcpAgent } from './agent.js'

const ROUNDS = ['new', 'load', 'new', 'load'] as const
const TOOL = { name: 'nothing', description: 'Does nothing.', inputSchema: { type: 'object', properties: {} } }
const PROMPT = [{ type: 'text', text: 'Warm up.' }]

/**
 * Cline loads and compiles its code as it first needs it, so a turn is several times faster in a process that has had a
 * few. These run in an empty folder, before any hook or server of the user's is configured, and the relay refuses their
 * requests. It stops early once `goOn` says no.
 */
export async function warmUp(agent: AcpAgent, goOn = (): boolean => true): Promise<void> {
  const { launch } = agent
  if (!launch.relay) return
  const place = { cwd: makePrivateFolder(join(launch.folder, 'warm-up')), mcpServers: [] }
  const native = new NativeSessions(launch.spec.nativeFolder)
  const mcp = [{ name: 'warm-up', tools: async () => [TOOL] }]
  launch.equip({ hostTools: [], mcp, withheldTools: [], providerSearch: false })
  for (const round of ROUNDS) {
    if (!goOn()) return
    const sessionId =
      round === 'new'
        ? (await agent.control<NewSessionResponse>('session/new', place)).sessionId
        : NativeSessions.newId()
    try {
      if (round === 'load') {
        await native.seed(sessionId, place.cwd, [{ id: 'first', role: 'user', content: PROMPT }])
        await agent.control('session/load', { ...place, sessionId })
      }
      await agent.control('session/prompt', { sessionId, prompt: PROMPT }).catch(() => {})
    } finally {
      agent.forget(sessionId)
    }
  }
}
