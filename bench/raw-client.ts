import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { createInterface } from 'node:readline'
import { clineBinary } from '../test/support/cline-cache.js'
import { bareClineEnv } from './acpx.js'
import type { Box } from './box.js'

/** The least that a client can do: it approves every call, and neither judges, stores nor shows anything. */
export async function rawClient(box: Box) {
  const cline = spawn(clineBinary(), ['--acp'], {
    cwd: box.project,
    env: bareClineEnv(box),
    stdio: ['pipe', 'pipe', 'ignore'],
  })
  const send = (message: object) => cline.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`)
  const lines = createInterface({ input: cline.stdout })[Symbol.asyncIterator]()
  const request = async (method: string, params: object) => {
    send({ id: method, method, params })
    for (;;) {
      const message = JSON.parse((await lines.next()).value)
      if (message.method === 'session/request_permission') {
        send({ id: message.id, result: { outcome: { outcome: 'selected', optionId: 'allow_once' } } })
      } else if (message.id === method) return message.result
    }
  }
  await request('initialize', { protocolVersion: 1 })
  let sessionId = ''
  return {
    async newSession() {
      sessionId = (await request('session/new', { cwd: box.project, mcpServers: [] })).sessionId
    },
    prompt: (text: string) => request('session/prompt', { sessionId, prompt: [{ type: 'text', text }] }),
    async close() {
      cline.stdin.end()
      await once(cline, 'exit')
    },
  }
}
