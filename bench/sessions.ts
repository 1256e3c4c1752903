// How long a user waits: whole commands beside acpx, with the same Cline, scripted model and Node.
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { layoutOf } from '../src/platform/paths.js'
import { Store } from '../src/store/store.js'
import { type Acpx, acpxIn, queueOwner } from './acpx.js'
import { ANSWER, type Box, oneworks, spareReady, WITH_SPARE, withBox } from './box.js'
import { type Bench, type CommandResult, command, median } from './harness.js'

const QUIET = ['--format', 'quiet']
const ask = (box: Box, ...flags: string[]) => oneworks(box, ['-p', '--yolo', ...flags, 'Say hello'], ANSWER)

export default async function (bench: Bench): Promise<void> {
  for (const rows of [newSession, followUp, resume, list]) {
    await withBox(WITH_SPARE, (box) => rows(bench, box, acpxIn(box)))
  }
}

async function newSession(bench: Bench, box: Box, acpx: Acpx): Promise<void> {
  const exec = async () => (await acpx([...QUIET, 'exec', 'Say hello'], ANSWER)).ms
  const cold = await bench.medians({
    exec,
    async ours() {
      const { ms } = await ask(box)
      await oneworks(box, ['server', 'stop'])
      return ms
    },
    async persistent() {
      const created = await acpx(['sessions', 'new'])
      const answered = await acpx([...QUIET, 'prompt', 'Say hello'], ANSWER)
      await acpx(['sessions', 'close'])
      return created.ms + answered.ms
    },
  })
  await ask(box)
  await spareReady(box)
  await bench.compare({
    name: 'New session to answer, spare ready',
    ours: async () => (await settled(box, ask(box))).ms,
    baseline: { name: 'acpx exec', sample: exec },
    target: { timesBetter: 8 },
  })
  const row = { name: 'New session to answer, nothing running', value: cold.ours }
  bench.record({ ...row, baseline: { name: 'acpx exec', value: cold.exec }, target: { timesBetter: 1.3 } })
  const persistent = { name: 'acpx sessions new + prompt', value: cold.persistent }
  bench.record({ ...row, baseline: persistent, target: { timesBetter: 3 } })
}

async function followUp(bench: Bench, box: Box, acpx: Acpx): Promise<void> {
  // acpx's text format streams; its quiet one holds the answer to the end.
  const prompt = () => acpx(['prompt', 'Say hello'], ANSWER)
  await acpx(['sessions', 'new'])
  await prompt()
  await settled(box, ask(box))
  const firstText = { ours: [] as number[], acpx: [] as number[] }
  const noting = (side: number[], { ms, firstMs }: CommandResult) => {
    side.push(firstMs)
    return ms
  }
  await bench.compare({
    name: 'Follow-up, to exit',
    ours: async () => noting(firstText.ours, await ask(box, '--resume')),
    baseline: { name: 'acpx prompt', sample: async () => noting(firstText.acpx, await prompt()) },
    target: { timesBetter: 10 },
  })
  bench.record({
    name: 'Follow-up, to first text',
    value: median(firstText.ours),
    baseline: { name: 'acpx prompt', value: median(firstText.acpx) },
    target: { timesBetter: 2.5 },
  })
  await acpx(['sessions', 'close'])
}

async function resume(bench: Bench, box: Box, acpx: Acpx): Promise<void> {
  const remembering = async (run: Promise<CommandResult>) => {
    const { ms } = await run
    if (!box.model.requests.at(-1)?.raw.includes(ANSWER)) throw new Error('A resumed session forgot its first turn.')
    return ms
  }
  const ours = async (flag: string) => {
    const result = await settled(box, ask(box, flag, 'closed'))
    await oneworks(box, ['stop', 'closed'])
    return result
  }
  // acpx cannot reopen what `sessions close` closed, so its Cline is left to expire instead.
  const theirs = async () => {
    const result = await acpx(['--ttl', '1', ...QUIET, 'prompt', 'Say hello'], ANSWER)
    while (await queueOwner(acpx)) await sleep(300)
    return result
  }
  await acpx(['sessions', 'new'])
  await theirs()
  await ours('--name')
  await bench.compare({
    name: 'Resume a closed session, spare ready',
    ours: () => remembering(ours('--resume')),
    baseline: { name: 'acpx prompt', sample: () => remembering(theirs()) },
    target: { timesBetter: 10 },
  })
}

async function list(bench: Bench, box: Box, acpx: Acpx): Promise<void> {
  const theirId = (await acpx(['sessions', 'new'])).stdout.trim()
  const sample = async () => (await acpx(['sessions', 'list', '--local'], theirId)).ms
  const baseline = { name: 'acpx sessions list --local, 1 session', sample }
  const ours = async () => (await oneworks(box, ['list'], 'Stored session')).ms
  for (const [name, added] of [
    ['list', 1],
    ['list, 10,000 sessions stored', 9_999],
  ] as const) {
    await oneworks(box, ['server', 'stop'])
    storeSessions(box, added)
    await ours()
    await bench.compare({ name, ours, baseline, target: { timesBetter: 3 } })
  }
  // A file, since `node -e` loads more of Node than a program does.
  const empty = join(box.root, 'empty.cjs')
  box.write(empty, '')
  const bareNode = async () => (await command([process.execPath, empty], { cwd: box.project, env: box.env })).ms
  await bench.compare({
    name: '--version',
    ours: async () => (await oneworks(box, ['--version'], '.')).ms,
    baseline: { name: 'bare Node', sample: bareNode },
    target: { atMostOver: 25 },
  })
}

/** Lets the next spare finish starting before anything else is timed. */
async function settled(box: Box, run: Promise<CommandResult>): Promise<CommandResult> {
  const result = await run
  await spareReady(box)
  return result
}

function storeSessions(box: Box, count: number): void {
  const store = new Store(layoutOf(box.home).database)
  store.db.transaction(() => {
    for (let index = 0; index < count; index++) {
      store.sessions.create({ cwd: box.project, project: box.project, title: `Stored session ${index}` })
    }
  })
  store.close()
}
