import type { PromptResponse } from '@agentclientprotocol/sdk'
import { stageAssets } from '../assets/assets.js'
import { isPinned } from '../binary/binary.js'
import { NativeSessions } from '../native-sessions.js'
import type { Equipment } from '../process-spec.js'
import type { AcpAgent } from './agent.js'
import { AcpConnection } from './connection.js'

/**
 * Opens a session with nothing in it, for a new one that is equipped exactly alike to take. Cline sets a session up at its
 * first prompt, which is two fifths of a short turn, and keeps nothing of a prompt that is cancelled meanwhile. It does so
 * in the workspace, so not where that would run any code or reach any server of the user's.
 */
export async function openBlankSession(agent: AcpAgent, equipment: Equipment, key: string): Promise<void> {
  const { launch } = agent
  const { route, plain, binary, nativeFolder } = launch.spec
  if (route.via !== 'relay' || !plain || equipment.mcp.length || !isPinned(binary)) return
  stageAssets(equipment.assets, launch.clineDir)
  launch.equip(equipment)
  const connection = await AcpConnection.open(agent, null, route.provider.clineId)
  const { nativeSessionId: sessionId } = connection
  const natives = new NativeSessions(nativeFolder)
  let taken = false
  void agent.process.exited.then(() => taken || natives.remove(sessionId)).catch(() => {})

  const prompt = [{ type: 'text', text: 'Warm up.' }]
  const ended = agent.control<PromptResponse>('session/prompt', { sessionId, prompt }).catch(() => undefined)
  connection.cancel()
  if ((await ended)?.stopReason !== 'cancelled' || (await natives.messages(sessionId)).length) return
  agent.takeBlank = (wanted) => {
    agent.takeBlank = undefined
    taken = wanted === key
    return taken ? connection : undefined
  }
}
