// What hosting costs beside acpx, Cline's own share aside: processor time and memory. It reads /proc, so needs Linux.
import { readdirSync, readFileSync } from 'node:fs'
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
  await withBox(WITH_SPARE, (box) => liveSessions(bench, box, acpxIn(box)))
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
  for (const name of names) {
    const { id: session } = await box.api.openSession({ cwd: box.project, name })
    for await (const _ of box.api.runTurn({ session, text: 'Say hello' }));
  }
  await spareReady(box)
  const live = (await box.api.listSessions({})).filter((session) => session.pid !== null)
  if (live.length !== LIVE_SESSIONS) throw new Error(`Only ${live.length} sessions were live.`)
  const server = await serverPid(box)
  const clines = live.reduce((total, { pid }) => total + residentMb(pid), 0)
  const [host, all] = [residentMb(server), withChildrenMb(server)]
  await oneworks(box, ['server', 'stop'])

  const theirs = { host: 0, all: 0 }
  for (const name of names) {
    await acpx(['sessions', 'new', '--name', name])
    await acpx(['prompt', '-s', name, 'Say hello'], ANSWER)
  }
  for (const name of names) {
    const owner = await queueOwner(acpx, '-s', name)
    theirs.host += residentMb(owner)
    theirs.all += withChildrenMb(owner)
  }
  for (const name of names) await acpx(['sessions', 'close', name])
  const row = (name: string, value: number, baseline: number) => ({
    name: `${name}, ${LIVE_SESSIONS} live sessions`,
    unit: 'MB',
    value,
    baseline: { name: 'acpx', value: baseline },
  })
  bench.record({
    ...row("Memory with the spare, the sessions' own Cline aside", all - clines, theirs.host),
    target: { timesBetter: 2 },
  })
  bench.record(row('Memory of the host alone', host, theirs.host))
  bench.record(row('Memory of all processes', all, theirs.all))
}

function withChildrenMb(pid: number | null | undefined): number {
  const children = readdirSync(`/proc/${pid}/task`).flatMap(
    (task) => readFileSync(`/proc/${pid}/task/${task}/children`, 'utf8').match(/\d+/g) ?? [],
  )
  return children.reduce((total, child) => total + withChildrenMb(Number(child)), residentMb(pid))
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
