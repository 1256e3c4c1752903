// The first answer through one and the same ACP client, the official SDK's: from the agent's start to its first words.
import { execFileSync } from 'node:child_process'
import { startEditor } from '../test/acp/editor.js'
import { BIN, clineBinary } from '../test/support/cline-cache.js'
import { bareClineEnv } from './acpx.js'
import { ANSWER, type Box, oneworks, spareReady, WITH_SPARE, withBox } from './box.js'
import type { Bench } from './harness.js'

export default async function (bench: Bench): Promise<void> {
  await withBox(WITH_SPARE, async (box) => {
    // Like a clone. With no commit and no remote, Cline waits for git on both sides, for up to 400 ms.
    const git = (line: string) => execFileSync('git', line.split(' '), { cwd: box.project, env: box.env })
    git('init --quiet')
    git('-c user.name=Bench -c user.email=bench@example.invalid commit --quiet --allow-empty -m Start')
    git('remote add origin https://example.invalid/project.git')
    await oneworks(box, ['-p', 'Say hello'], ANSWER)
    const env = bareClineEnv(box)
    await bench.compare({
      name: 'Editor: first answer over ACP, spare ready',
      ours: () => firstAnswer(box, [process.execPath, BIN, 'acp'], box.env),
      baseline: { name: 'cline --acp', sample: () => firstAnswer(box, [clineBinary(), '--acp'], env) },
      target: { timesBetter: 4 },
    })
  })
}

async function firstAnswer(box: Box, agent: string[], env: Record<string, string | undefined>): Promise<number> {
  await spareReady(box)
  const start = performance.now()
  const editor = startEditor(agent, { cwd: box.project, env })
  let ms = Number.NaN
  editor.onUpdate = (update) => {
    if (update.sessionUpdate === 'agent_message_chunk' && JSON.stringify(update).includes(ANSWER))
      ms = performance.now() - start
  }
  try {
    await editor.agent.request('initialize', { protocolVersion: 1 })
    const { sessionId } = await editor.agent.request('session/new', { cwd: box.project, mcpServers: [] })
    await editor.agent.request('session/prompt', { sessionId, prompt: [{ type: 'text', text: 'Say hello' }] })
  } finally {
    editor.child.kill()
    await editor.close()
  }
  if (Number.isNaN(ms)) throw new Error(`${agent.join(' ')} gave no answer:\n${editor.wire.written.slice(-500)}`)
  return ms
}
