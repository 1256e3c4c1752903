// What hosting costs beside acpx, Cline's own share aside: processor time and memory. It reads /proc, so needs Linux.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { type Acpx, acpxIn, queueOwner } from './acpx.js'
import { ANSWER, type Box, oneworks, spareReady, WITH_SPARE, withBox } from './box.js'
import type { Bench, CommandResult } from './harness.js'

const CHUNKS = 50_000
const LIVE_SESSIONS = 8
const MS_PER_TICK = 10

export default async function (bench: Bench): Promise<void> {
  if (process.platform !== 'linux') return console.error('  skipped: these rows need Linux')
  await withBox({}, (box) => longReply(bench, box, acpxIn(box)))
  await withBox({ config: { sessions: { maxLive: LIVE_SESSIONS } } }, (box) => liveSessions(bench, box, acpxIn(box)))
  await withBox(WITH_SPARE, (box) => spare(bench, box))
}

async function longReply(bench: Bench, box: Box, acpx: Acpx): Promise<void> {
  box.model.script = () => ({ text: Array.from({ length: CHUNKS }, (_, index) => `w${index} `) })
  const lastWord = `w${CHUNKS - 1}`
  // Loaded into each command, it reports the time of that process alone.
  const meter = join(box.root, 'meter.cjs')
  const reading = `${meter}.json`
  const save = `require('node:fs').writeFileSync(${JSON.stringify(reading)}, JSON.stringify(process.cpuUsage()))`
  box.write(meter, `process.on('exit', () => ${save})`)
  const commandMs = async (run: Promise<CommandResult>) => {
    await run
    const { user, system } = JSON.parse(box.read(reading))
    return (user + system) / 1000
  }
  const quietly = (verb: string) =>
    commandMs(acpx(['--format', 'quiet', verb, 'Go on'], lastWord, ['--require', meter]))
  const sides = {
    async ours() {
      const client = await commandMs(oneworks(box, ['-p', '--yolo', 'Go on'], lastWord, ['--require', meter]))
      const server = processorMs(await serverPid(box))
      await oneworks(box, ['server', 'stop'])
      return client + server
    },
    async prompt() {
      await acpx(['sessions', 'new'])
      const total = (await quietly('prompt')) + processorMs(await queueOwner(acpx))
      await acpx(['sessions', 'close'])
      return total
    },
    exec: () => quietly('exec'),
  }
  const { ours, prompt, exec } = await bench.medians(sides, 3)
  const row = { name: 'Host CPU on a 50,000-chunk reply', value: ours }
  bench.record({
    ...row,
    baseline: { name: 'acpx prompt, with its queue owner', value: prompt },
    target: { timesBetter: 5 },
  })
  bench.record({ ...row, baseline: { name: 'acpx exec, which stores nothing', value: exec } })
}

async function liveSessions(bench: Bench, box: Box, acpx: Acpx): Promise<void> {
  const names = Array.from({ length: LIVE_SESSIONS }, (_, index) => `live-${index}`)
  for (const name of names) await oneworks(box, ['-p', '--yolo', '--name', name, 'Say hello'], ANSWER)
  const live = (await box.api.listSessions({})).filter((session) => session.pid !== null)
  if (live.length !== LIVE_SESSIONS) throw new Error(`Only ${live.length} sessions were live.`)
  const ours = residentMb(await serverPid(box))
  await oneworks(box, ['server', 'stop'])

  let theirs = 0
  for (const name of names) {
    await acpx(['sessions', 'new', '--name', name])
    await acpx(['prompt', '-s', name, 'Say hello'], ANSWER)
  }
  for (const name of names) theirs += residentMb(await queueOwner(acpx, '-s', name))
  for (const name of names) await acpx(['sessions', 'close', name])
  bench.record({
    name: `Host memory with ${LIVE_SESSIONS} live sessions`,
    unit: 'MB',
    value: ours,
    baseline: { name: 'acpx queue owners', value: theirs },
    target: { timesBetter: 4 },
  })
}

async function spare(bench: Bench, box: Box): Promise<void> {
  await oneworks(box, ['-p', '--yolo', '--name', 'first', 'Say hello'], ANSWER)
  await spareReady(box)
  await oneworks(box, ['stop', 'first'])
  const server = await serverPid(box)
  const children = readFileSync(`/proc/${server}/task/${server}/children`, 'utf8').trim().split(' ').map(Number)
  const value = children.reduce((total, pid) => total + residentMb(pid), 0)
  bench.record({ name: 'Memory of the spare Cline process', unit: 'MB', value })
}

async function serverPid(box: Box): Promise<number | null> {
  return (await box.api.serverStatus({})).pid
}

function processorMs(pid: number | null | undefined): number {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1)?.split(' ') ?? []
  const [user, system] = fields.slice(11, 13)
  return (Number(user) + Number(system)) * MS_PER_TICK
}

function residentMb(pid: number | null | undefined): number {
  return Number(/^VmRSS:\s+(\d+) kB/m.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]) / 1024
}
