// The first answer through one and the same ACP client, the official SDK's: from the agent's start to its first words.
import { execFileSync } from 'node:child_process'
import { startEditor } from '../test/acp/editor.js'
import { BIN, clineBinary } from '../test/support/cline-cache.js'
import { exchange, storeSessions } from '../test/web/stored-sessions.js'
import { bareClineEnv } from './acpx.js'
import { ANSWER, type Box, oneworks, spareReady, WITH_SPARE, withBox } from './box.js'
import { type Bench, timed } from './harness.js'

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
  await withBox({}, (box) => loading(bench, box))
}

/** From the request to its answer, which follows the last message. */
async function loading(bench: Bench, box: Box): Promise<void> {
  const sessionOf = (messages: number) => ({
    events: Array.from({ length: messages / 2 }, (_, index) => exchange(`Step ${index}`, `Done with ${index}.`)).flat(),
  })
  const [short = '', long = ''] = storeSessions(box, [sessionOf(500), sessionOf(5000)])
  const editor = startEditor([process.execPath, BIN, 'acp'], { cwd: box.project, env: box.env })
  const load = (sessionId: string, messages: number) => async () => {
    editor.updates.length = 0
    const ms = await timed(() => editor.agent.request('session/load', { sessionId, cwd: box.project, mcpServers: [] }))
    if (editor.updates.length < messages) throw new Error('The session was not replayed whole.')
    return ms
  }
  try {
    await editor.agent.request('initialize', { protocolVersion: 1 })
    await bench.compare({
      name: 'Editor: load a session of 5,000 messages over ACP',
      ours: load(long, 5000),
      baseline: { name: '500 messages', sample: load(short, 500) },
      target: { atMostTimes: 10 },
    })
  } finally {
    await editor.close()
  }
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
