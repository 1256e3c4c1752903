import { once } from 'node:events'
import { readdirSync, readFileSync } from 'node:fs'
import { request } from 'node:http'
import { socketPath } from '../../src/platform/socket.js'
import { createSandbox } from '../support/sandbox.js'

const SESSIONS = 16
/** The garbage collector alone moves a Node process's size by about this much. */
const MOST_GROWTH_MB = 40
const STALLED_READERS = 20

/** Sixteen sessions at once, for many turns, and then readers that stall. Returns whether all held. */
export async function endure(turns: number) {
  const box = await createSandbox({
    script: ({ prompt }) => ({
      text: prompt === 'flood' ? Array(100).fill('x'.repeat(100_000)) : `re ${prompt}`,
      pauseMs: prompt === 'flood' ? 20 : 0,
    }),
  })
  try {
    const sessions = await Promise.all(
      Array.from({ length: SESSIONS }, () => box.api.openSession({ cwd: box.project })),
    )
    const { pid } = await box.api.serverStatus({})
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
      return footprint(pid)
    }
    // V8 takes about this long to grow its young generation to full size.
    const before = await play(turns)
    const after = await play(turns)
    console.log(
      `\n${SESSIONS} sessions at once, ${turns} turns after as many to warm up\nTurns with a wrong or another session's words: ${crossed}`,
    )
    console.log(
      `Server memory: ${before.mb} MB, then ${after.mb} MB. Descriptors: ${before.descriptors}, then ${after.descriptors}.`,
    )

    await ask(sessions[0].id, 'flood')
    const flooded = footprint(pid)
    const options = {
      socketPath: await socketPath(box.home),
      path: `/api/sessions/${sessions[0].id}/events`,
      agent: false,
    }
    const readers = await Promise.all(
      Array.from({ length: STALLED_READERS }, () => once(request(options).end(), 'response')),
    )
    await ask(sessions[1].id, 'still there?')
    const stalled = footprint(pid)
    for (const [reader] of readers) reader.destroy()
    console.log(`With ${STALLED_READERS} stalled readers of a 10 MB log: ${flooded.mb} MB, then ${stalled.mb} MB.`)
    const growth = Math.max(after.mb - before.mb, stalled.mb - flooded.mb)
    return crossed === 0 && !(growth > MOST_GROWTH_MB) && !(after.descriptors > before.descriptors + SESSIONS)
  } finally {
    await box.close()
  }
}

/** Read from /proc; elsewhere, unknown. */
function footprint(pid: number) {
  if (process.platform !== 'linux') return { mb: Number.NaN, descriptors: Number.NaN }
  const kb = Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1])
  return { mb: Math.round(kb / 1024), descriptors: readdirSync(`/proc/${pid}/fd`).length }
}
