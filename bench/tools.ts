// What a tool call costs in the host, beside the same call in Cline itself, and what a flood of output costs the server.
import { readFileSync } from 'node:fs'
import type { ModelReply } from '../src/scripted-model/script.js'
import { type Box, spareReady, WITH_SPARE, withBox } from './box.js'
import { fileName, makeClone } from './clone.js'
import { type Bench, type Target, timed } from './harness.js'
import { rawClient } from './raw-client.js'

const CALLS = 20
const tool = (name: string, input: unknown): ModelReply => ({ tools: [{ name, input }] })

export default async function (bench: Bench): Promise<void> {
  await withBox(WITH_SPARE, async (box) => {
    makeClone(box)
    await calls(bench, box)
    await output(bench, box)
  })
}

async function calls(bench: Bench, box: Box): Promise<void> {
  let raw: Awaited<ReturnType<typeof rawClient>> | undefined
  let unique = 0
  const path = () => `${box.project}/${fileName(unique++ % 200)}`
  const command = () => tool('run_commands', { commands: [`cat "${path()}"`] })
  const noMore: Target = { atMostTimes: 1 }
  const rows = [
    ['A command that only looks, under --yolo', 'bypassPermissions', command, 'export', noMore],
    [
      'A command that may write, under --yolo',
      'bypassPermissions',
      () => tool('run_commands', { commands: [`sort "${path()}"`] }),
      'export',
      noMore,
    ],
    [
      'An edit, under --yolo',
      'bypassPermissions',
      () => tool('editor', { path: path(), insert_line: 1, new_text: `// note ${unique}` }),
      'file-',
      noMore,
    ],
    ['A read', 'default', () => tool('read_files', { files: [{ path: path() }] }), 'export', { atMostOver: 5 }],
    ['A command in the sandbox', 'default', command, 'export', undefined],
  ] as const
  try {
    for (const [name, permissionMode, call, expected, target] of rows) {
      // Each round has a new process and session on both sides: a call makes the next request longer, and Cline faster.
      const perCall = (open: () => Promise<() => Promise<unknown>>) => async () => {
        const turn = await open()
        box.model.script = () => ({ text: 'Ready.' })
        await turn()
        await spareReady(box)
        box.model.script = ({ step }) => (step < CALLS ? call() : { text: 'Done.' })
        const ms = await timed(turn)
        const ran = box.model.requests
          .splice(0)
          .at(-1)
          ?.toolResults.filter((result) => result.includes(expected))
        if (ran?.length !== CALLS) throw new Error(`Only ${ran?.length} of ${CALLS} calls ran.`)
        return ms / CALLS
      }
      const ours = perCall(async () => {
        const { id: session } = await box.api.openSession({ cwd: box.project, permissionMode, scripted: true })
        return async () => {
          for await (const _ of box.api.runTurn({ session, text: 'Work', unattended: true }));
        }
      })
      const sample = perCall(async () => {
        await raw?.close()
        const fresh = await rawClient(box)
        raw = fresh
        await fresh.newSession()
        return () => fresh.prompt('Work')
      })
      await ours()
      await bench.compare({
        name,
        ours,
        baseline: { name: "Cline's own, under a bare client", sample },
        target,
        rounds: 5,
      })
    }
  } finally {
    await raw?.close()
  }
}

async function output(bench: Bench, box: Box): Promise<void> {
  await box.run(['server', 'stop'])
  const { id: session } = await box.api.openSession({ cwd: box.project, permissionMode: 'bypassPermissions' })
  const events = (line: string) => {
    box.model.script = ({ step }) => (step ? { text: 'Done.' } : tool('run_commands', { commands: [line] }))
    return box.api.runTurn({ session, text: 'Run it', unattended: true })
  }
  const { ours } = await bench.medians({
    async ours() {
      let [calledAt, ms] = [0, Number.NaN]
      for await (const { type } of events(`echo first; sleep 0.3; echo ${Math.random()}`)) {
        if (type === 'tool.called') calledAt = performance.now()
        if (type === 'tool.output' && Number.isNaN(ms)) ms = performance.now() - calledAt
      }
      return ms
    },
  })
  bench.record({ name: "A command's first line, from the call to a client", value: ours, target: { atMost: 200 } })
  if (process.platform !== 'linux') return
  const ms = await timed(async () => {
    for await (const _ of events(
      "yes 'A line of a very long build log, of an ordinary length.' | head -c 1G; echo last-line",
    ));
  })
  if (!box.model.requests.at(-1)?.toolResults[0]?.includes('last-line'))
    throw new Error('The end of the output was lost.')
  const status = readFileSync(`/proc/${(await box.api.serverStatus({})).pid}/status`, 'utf8')
  const value = Number(/^VmHWM:\s+(\d+) kB/m.exec(status)?.[1]) / 1024
  bench.record({ name: "The server's peak memory over 1 GB of output", unit: 'MB', value, target: { atMost: 300 } })
  bench.record({ name: 'A command with 1 GB of output', value: ms })
}
