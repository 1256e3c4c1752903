import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readdirSync } from 'node:fs'
import { request } from 'node:http'
import { join, resolve } from 'node:path'
import { socketPath } from '../../src/platform/socket.js'
import { BIN } from '../support/cline-cache.js'
import { createSandbox } from '../support/sandbox.js'

const SESSIONS = 16
const STALLED_READERS = 20
/** In MB. `held` is what survives a collection; `resident` also sees native memory, but moves with the allocator. */
const MOST_GROWTH = { overTurns: { held: 5, resident: 60 }, withStalledReaders: { held: 40 } }
const FLOOD = { text: Array(100).fill('x'.repeat(100_000)), pauseMs: 40 }

/** Sixteen sessions at once, for many turns, and then readers that stall. Returns whether all held. */
export async function endure(turns: number) {
  const box = await createSandbox({ script: ({ prompt }) => (prompt === 'flood' ? FLOOD : { text: `re ${prompt}` }) })
  try {
    const footprint = await startMeteredServer(box)
    const sessions = await Promise.all(
      Array.from({ length: SESSIONS }, () => box.api.openSession({ cwd: box.project })),
    )
    const ask = async (session: string, text: string) => {
      let reply = ''
      for await (const event of box.api.runTurn({ session, text }))
        reply += event.type === 'text' ? event.text : (event.error?.message ?? '')
      return reply
    }
    let crossed = 0
    const play = async (count: number) => {
      const playOne = async ({ id }) => {
        for (let n = 0; n < count / SESSIONS; n++)
          if ((await ask(id, `from-${id}-${n}`)) !== `re from-${id}-${n}`) crossed += 1
      }
      await Promise.all(sessions.map(playOne))
      crossed += box.model.requests.splice(0).filter(({ raw }) => new Set(raw.match(/from-\w+/g)).size !== 1).length
      return footprint()
    }
    const before = await play(turns / 2)
    const after = await play(turns)

    await ask(sessions[0].id, 'flood')
    const flooded = await footprint()
    const options = {
      socketPath: await socketPath(box.home),
      path: `/api/sessions/${sessions[0].id}/events`,
      agent: false,
    }
    const readers = await Promise.all(
      Array.from({ length: STALLED_READERS }, () => once(request(options).end(), 'response')),
    )
    await ask(sessions[1].id, 'still there?')
    const stalled = await footprint()
    for (const [reader] of readers) reader.destroy()

    console.log(`\n${SESSIONS} sessions at once. Turns with a wrong or another session's words: ${crossed}`)
    console.table({
      [`After ${turns / 2} turns`]: before,
      [`After ${turns} more`]: after,
      'After a 10 MB reply': flooded,
      [`With ${STALLED_READERS} stalled readers of it`]: stalled,
    })
    const within = (limits, from, to) => Object.keys(limits).every((key) => to[key] - from[key] <= limits[key])
    const { overTurns, withStalledReaders } = MOST_GROWTH
    return (
      crossed === 0 &&
      within({ ...overTurns, descriptors: SESSIONS }, before, after) &&
      within(withStalledReaders, flooded, stalled)
    )
  } finally {
    await box.close()
  }
}

/** Returns the function that measures it. Descriptors are counted on Linux alone. */
async function startMeteredServer(box) {
  const args = ['--expose-gc', '--require', resolve('test/faults/meter.cjs'), join(BIN, '../server.cjs'), box.home]
  const server = spawn(process.execPath, args, { env: box.env, stdio: ['ignore', 'pipe', 'inherit'] })
  await once(server.stdout, 'data')
  return async () => {
    server.kill('SIGUSR2')
    const { heapUsed, external, rss } = JSON.parse(await once(server.stdout, 'data'))
    const descriptors = process.platform === 'linux' ? readdirSync(`/proc/${server.pid}/fd`).length : 0
    return { held: Math.round((heapUsed + external) / 2 ** 20), resident: Math.round(rss / 2 ** 20), descriptors }
  }
}
