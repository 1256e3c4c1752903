import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { expect, onTestFinished } from 'vitest'
import { routeFor } from '../../src/cline/launch/route.js'
import {
  globalSettings,
  modelSettings,
  providerSettings,
  STABLE_HISTORY,
} from '../../src/cline/launch/settings-files.js'
import { Relay, type RelayedTurn } from '../../src/cline/relay/relay.js'
import { PROVIDERS, type ProviderName } from '../../src/config/providers.js'
import { startRefusingProxy } from '../../src/scripted-model/refusing-proxy.js'
import { clineBinary } from '../support/cline-cache.js'
import { MOCK_KEY } from './mocks/server.js'
import { recordingTurn } from './recording-turn.js'

export function routeTo(provider: ProviderName, baseUrl: string) {
  const [variable] = PROVIDERS[provider].keyVariables
  return routeFor({ provider, baseUrl, credentialEnv: [variable] }, { [variable]: MOCK_KEY })
}

/** Real Cline behind a relay, with no host around them: for checks of the relay's whole contract with a turn. */
export async function relayedCline(provider: ProviderName, baseUrl: string, model: string) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'ow-relayed-')))
  const project = join(root, 'project')
  mkdirSync(project)
  const route = routeTo(provider, baseUrl)
  const { clineId, anyModel } = route.provider
  const relay = new Relay(route.baseUrl, route.credential, {}, route.provider)
  relay.pace = { ...relay.pace, retryMs: [5, 5] }
  const [relayUrl, proxy] = await Promise.all([relay.listen(), startRefusingProxy()])
  const save = (name: string, contents: object) => {
    writeFileSync(join(root, name), JSON.stringify(contents))
    return join(root, name)
  }
  if (anyModel) save('models.json', modelSettings(clineId, relayUrl, model))
  const env = {
    ...{
      PATH: process.env.PATH,
      TZ: 'Pacific/Pago_Pago',
      HOME: root,
      CLINE_DIR: root,
      ...proxy.env,
      ...STABLE_HISTORY,
    },
    ...{ CLINE_PROVIDER: clineId, CLINE_MODEL: model, CLINE_API_KEY: relay.standIn },
    ...{ CLINE_SESSION_BACKEND_MODE: 'local', CLINE_NO_AUTO_UPDATE: '1', E2E_TEST: 'true' },
    CLINE_API_BASE_URL: new URL(relayUrl).origin,
    CLINE_PROVIDER_SETTINGS_PATH: save('providers.json', providerSettings(route, { baseUrl: relayUrl })),
    // With the search on in Cline, it is the relay that has to keep it from the provider.
    CLINE_GLOBAL_SETTINGS_PATH: save('global.json', globalSettings('off', ['spawn_agent', 'ux_verifier'], true)),
  }

  let cline: ReturnType<typeof startAcp>
  let sessionId: string | undefined
  let text = ''
  let toolCalls: string[] = []
  const onUpdate = (update) => {
    if (update.sessionUpdate === 'agent_message_chunk') text += update.content.text
    if (update.sessionUpdate === 'tool_call') toolCalls.push(update.title.split(':')[0])
  }
  /** Ends the process, if there is one, and carries the session on in a new one. */
  const restart = async (moreEnv = {}) => {
    await cline?.end()
    cline = startAcp(project, { ...env, ...moreEnv }, onUpdate)
    await cline.call('initialize', { protocolVersion: 1, clientCapabilities: {} })
    await open()
  }
  const open = async () => {
    const opened = await cline.call(sessionId ? 'session/load' : 'session/new', {
      sessionId,
      cwd: project,
      mcpServers: [],
    })
    sessionId ??= opened.result.sessionId
    await cline.call('session/set_config_option', { sessionId, configId: 'model', value: model })
  }
  onTestFinished(async () => {
    await cline.end()
    await Promise.all([relay.close(), proxy.close()])
    rmSync(root, { recursive: true, force: true })
  })
  await restart()

  return {
    relay,
    project,
    proxy,
    restart,
    /** Begins another conversation in the same process. */
    newSession() {
      sessionId = undefined
      return open()
    },
    /** Every tool is approved. `text` is what is left of the reply after any discard. */
    async prompt(prompt: string, settings: Partial<RelayedTurn> = {}) {
      ;[text, toolCalls] = ['', []]
      const { turn, record } = recordingTurn(join(root, `notes-${sessionId}`), settings)
      const onDiscard = async (broken: string) => {
        await expect.poll(() => text.endsWith(broken)).toBe(true)
        text = text.slice(0, text.length - broken.length)
        turn.onDiscard(broken)
      }
      relay.serving = { ...turn, onDiscard }
      const { error } = await cline.call('session/prompt', { sessionId, prompt: [{ type: 'text', text: prompt }] })
      relay.serving = undefined
      return { ...record, text, toolCalls, error: error?.message }
    },
  }
}

function startAcp(cwd: string, env: object, onUpdate: (update) => void) {
  const child = spawn(clineBinary(), ['--acp'], { cwd, env, stdio: ['pipe', 'pipe', 'ignore'] })
  const exited = once(child, 'exit')
  const waiting = []
  const send = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`)
  createInterface({ input: child.stdout }).on('line', (line) => {
    const { id, method, params, ...answer } = JSON.parse(line)
    if (method === 'session/update') return onUpdate(params.update)
    if (!method) return waiting[id](answer)
    const { optionId } = params.options.find(({ kind }) => kind === 'allow_once')
    send({ id, result: { outcome: { outcome: 'selected', optionId } } })
  })
  return {
    call: (method: string, params: object) =>
      new Promise<{ result?; error? }>((settle) => send({ id: waiting.push(settle) - 1, method, params })),
    async end() {
      child.stdin.end()
      const late = setTimeout(() => child.kill('SIGKILL'), 5000)
      await exited
      clearTimeout(late)
    },
  }
}
