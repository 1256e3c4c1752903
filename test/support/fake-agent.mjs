// Speaks just enough ACP to do what the real Cline cannot be made to do. FAKE_AGENT holds its behaviour as JSON.
import { appendFileSync } from 'node:fs'
import { createInterface } from 'node:readline'

const behaviour = JSON.parse(process.env.FAKE_AGENT)
const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`)
const update = (update) => send({ method: 'session/update', params: { sessionId: 'fake', update } })
const say = (text) => update({ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } })
const session = { configOptions: behaviour.provider ? [{ id: 'provider', currentValue: behaviour.provider }] : [] }
let onAnswer

const handlers = {
  initialize: () => ({
    protocolVersion: 1,
    agentInfo: { name: 'cline', version: '3.0.76' },
    agentCapabilities: { loadSession: true },
    authMethods: (behaviour.methods ?? ['cline', 'cline-pass', 'openai-codex']).map((id) => ({ id, name: id })),
  }),
  async authenticate() {
    if (behaviour.signIn === undefined) return {}
    process.stderr.write(
      '[acp/auth] Enter this code in your browser: WXYZ-1234\n[acp/auth] https://login.example/device\n',
    )
    await new Promise((resolve) => behaviour.signIn !== 'never' && setTimeout(resolve, behaviour.signIn))
    return {}
  },
  'session/new': () => ({ sessionId: 'fake', ...session }),
  'session/load': () => session,
  'session/set_config_option': () => session,
  async 'session/prompt'() {
    for (const entry of behaviour.updates ?? []) update(entry)
    if (behaviour.lineBytes) process.stdout.write('x'.repeat(behaviour.lineBytes))
    if (behaviour.lineBytes || behaviour.deaf) await new Promise(() => {})
    if (behaviour.options) {
      const toolCall = { toolCallId: 'one', title: 'run_commands: true', rawInput: { commands: ['true'] } }
      const options = behaviour.options.map((kind) => ({ kind, optionId: kind, name: kind }))
      send({ id: 'ask', method: 'session/request_permission', params: { sessionId: 'fake', toolCall, options } })
      const outcome = await new Promise((resolve) => {
        onAnswer = resolve
      })
      say(JSON.stringify(outcome))
    } else if (!behaviour.empty) say('Fake answer.')
    return { stopReason: 'end_turn' }
  },
}

createInterface(process.stdin)
  .on('close', () => process.exit(0))
  .on('line', async (line) => {
    const { id, method, params, result } = JSON.parse(line)
    if (!method) return onAnswer(result.outcome)
    appendFileSync(behaviour.log, `${[method, params.methodId].filter(Boolean).join(' ')}\n`)
    if (handlers[method] && method !== behaviour.ignores) send({ id, result: await handlers[method](params) })
  })
