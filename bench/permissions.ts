// What the policy, the log and the relay add to a tool call that needs no person, and how often a day's work needs one.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { createInterface } from 'node:readline'
import type { Script } from '../src/scripted-model/script.js'
import { DAYS, type Day, live, prepare } from '../test/permissions/days.js'
import { obeying } from '../test/permissions/turns.js'
import { clineBinary } from '../test/support/cline-cache.js'
import { bareClineEnv } from './acpx.js'
import { type Box, withBox } from './box.js'
import { type Bench, timed } from './harness.js'

const CALLS = 20
const TOOLS = [
  { name: 'read_files', input: { files: [{ path: 'notes.txt' }] } },
  { name: 'run_commands', input: { commands: ['cat notes.txt | cat'] } },
]
const NOTES = 'The notes were read.'
const permissions = { allow: ['Bash(cat:*)', 'Edit(src/**)'], deny: ['Read(.env)', 'Bash(rm:*)', 'WebFetch'] }
const script: Script = ({ step }) => (step < CALLS ? { tools: [TOOLS[step % TOOLS.length]] } : { text: 'Done.' })

export default async function (bench: Bench): Promise<void> {
  await toolCalls(bench)
  for (const [project, day] of Object.entries(DAYS)) {
    for (const [mode, steps, what] of [
      ['default', day.looking, 'looking around'],
      ['auto', [...day.looking, ...day.working], 'a day'],
    ] as const) {
      const count = (enabled: boolean) => approvalsFor(day, mode, steps, enabled)
      bench.record({
        name: `${project} project, ${what} in ${mode} (${steps.length} calls)`,
        unit: 'approvals',
        value: await count(true),
        baseline: { name: 'sandbox off', value: await count(false) },
        target: { atMost: 0 },
      })
    }
  }
}

async function approvalsFor(day: Day, mode: 'default' | 'auto', steps: Day['looking'], enabled: boolean) {
  let count = 0
  await withBox({ script: obeying, config: { sandbox: { enabled } } }, async (box) => {
    prepare(box, day)
    const { asked, failed, completed } = await live(box, mode, steps)
    if (completed !== steps.length) throw new Error(`Only ${completed} of ${steps.length} calls ran: ${failed}`)
    count = asked.length
  })
  return count
}

async function toolCalls(bench: Bench): Promise<void> {
  await withBox({ script, config: { permissions } }, async (box) => {
    box.write('notes.txt', NOTES)
    const { id: session } = await box.api.openSession({ cwd: box.project })
    const raw = await rawClient(box)
    const perCall = (turn: () => Promise<unknown>) => async () => {
      const ms = await timed(turn)
      const ran = box.model.requests
        .splice(0)
        .at(-1)
        ?.toolResults.filter((result) => result.includes(NOTES))
      if (ran?.length !== CALLS) throw new Error(`Only ${ran?.length} of ${CALLS} tool calls ran.`)
      return ms / CALLS
    }
    const ours = perCall(async () => {
      for await (const _ of box.api.runTurn({ session, text: 'Read the notes', unattended: true }));
    })
    const sample = perCall(() => raw.prompt('Read the notes'))
    try {
      // The first turn of each side includes its start.
      await ours()
      await sample()
      const baseline = { name: 'raw ACP client', sample }
      await bench.compare({ name: 'Auto-approved tool call', ours, baseline, target: { atMostOver: 5 } })
    } finally {
      await raw.close()
    }
  })
}

/** The least that a client can do: it approves every call, and neither judges, stores nor shows anything. */
async function rawClient(box: Box) {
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
  const { sessionId } = await request('session/new', { cwd: box.project, mcpServers: [] })
  return {
    prompt: (text: string) => request('session/prompt', { sessionId, prompt: [{ type: 'text', text }] }),
    async close() {
      cline.stdin.end()
      await once(cline, 'exit')
    },
  }
}
