import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { onTestFinished } from 'vitest'
import { clineBinary, KEY, type sandbox } from '../support/index.js'

/** Real Cline as its user runs it without us: it keeps its history in the sandbox's `~/.cline/data`. */
export async function bareCline(box: Awaited<ReturnType<typeof sandbox>>, version?: string, cwd = box.project) {
  const data = join(box.userHome, '.cline', 'data')
  const settings = { provider: 'openai-compatible', baseUrl: box.model.baseUrl }
  const providers = { [settings.provider]: { settings, updatedAt: new Date().toISOString(), tokenSource: 'manual' } }
  box.write(join(data, 'settings', 'providers.json'), JSON.stringify({ version: 1, providers }))
  box.write(join(data, 'settings', 'global-settings.json'), JSON.stringify({ telemetryOptOut: true }))
  const env = {
    ...box.env,
    CLINE_PROVIDER: settings.provider,
    CLINE_API_KEY: KEY,
    CLINE_SESSION_BACKEND_MODE: 'local',
    CLINE_NO_AUTO_UPDATE: '1',
    E2E_TEST: 'true',
  }
  const child = spawn(clineBinary(version), ['--acp'], { cwd, env, stdio: ['pipe', 'pipe', 'ignore'] })
  onTestFinished(() => void child.kill('SIGKILL'))
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]()
  const send = (message: object) => child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`)

  /** Approves every tool while it waits for the reply. */
  const request = async (method: string, params: object) => {
    send({ id: method, method, params })
    for (;;) {
      const message = JSON.parse((await lines.next()).value)
      if (message.error) throw new Error(`${method}: ${message.error.message}`)
      if (message.id === method) return message.result
      if (message.method !== 'session/request_permission') continue
      send({ id: message.id, result: { outcome: { outcome: 'selected', optionId: 'allow_once' } } })
    }
  }
  await request('initialize', { protocolVersion: 1, clientCapabilities: {} })
  return {
    data,
    create: async (): Promise<string> => (await request('session/new', { cwd, mcpServers: [] })).sessionId,
    load: (sessionId: string) => request('session/load', { sessionId, cwd, mcpServers: [] }),
    prompt: (sessionId: string, text: string) =>
      request('session/prompt', { sessionId, prompt: [{ type: 'text', text }] }),
    async close() {
      child.stdin.end()
      await once(child, 'exit')
    },
  }
}
