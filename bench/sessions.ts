// How long a user waits: whole commands beside acpx, with the same Cline, scripted model and Node, in a git clone.
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { layoutOf } from '../src/platform/paths.js'
import { Store } from '../src/store/store.js'
import { BIN } from '../test/support/cline-cache.js'
import { type Acpx, acpxIn, queueOwner } from './acpx.js'
import { ANSWER, type Box, oneworks, spareReady, WITH_SPARE, withBox } from './box.js'
import { fileName, makeClone } from './clone.js'
import { type Bench, type CommandResult, command, median, type Target, timed } from './harness.js'

const QUIET = ['--format', 'quiet']
const ask = (box: Box, ...flags: string[]) => oneworks(box, ['-p', '--yolo', ...flags, 'Say hello'], ANSWER)

export default async function (bench: Bench): Promise<void> {
  for (const rows of [newSession, followUp, resume, work, list, largeRepository]) {
    await withBox(WITH_SPARE, (box) => {
      makeClone(box, rows === largeRepository ? 100_000 : undefined)
      return rows(bench, box, acpxIn(box))
    })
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
    ci: async () =>
      (
        await command([process.execPath, BIN, '-p', '--yolo', 'Say hello'], {
          cwd: box.project,
          env: { ...box.env, CI: 'true' },
          expect: ANSWER,
        })
      ).ms,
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
    target: { timesBetter: 15 },
  })
  const sixTimes = (run: () => Promise<unknown>) =>
    timed(async () => {
      for (let count = 0; count < 6; count++) await run()
    })
  await bench.compare({
    name: 'Six new sessions in a row, with no pause, from one spare',
    async ours() {
      await oneworks(box, ['server', 'stop'])
      await box.api.warmUp({ cwd: box.project })
      await spareReady(box)
      const ms = await sixTimes(() => ask(box))
      await spareReady(box)
      return ms
    },
    baseline: { name: 'acpx exec', sample: () => sixTimes(exec) },
    target: { timesBetter: 4 },
    rounds: 3,
  })
  const row = { name: 'New session to answer, nothing running', value: cold.ours }
  bench.record({ ...row, baseline: { name: 'acpx exec', value: cold.exec }, target: { timesBetter: 1.4 } })
  const persistent = { name: 'acpx sessions new + prompt', value: cold.persistent }
  bench.record({ ...row, baseline: persistent, target: { timesBetter: 3 } })
  bench.record({
    name: 'New session to answer, CI=true',
    value: cold.ci,
    baseline: { name: 'acpx exec', value: cold.exec },
  })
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
    target: { timesBetter: 15 },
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
  const found = await bench.medians({
    warm: () => remembering(ours('--resume')),
    theirs: () => remembering(theirs()),
    async cold() {
      await oneworks(box, ['server', 'stop'])
      return remembering(ours('--resume'))
    },
  })
  const baseline = { name: 'acpx prompt, which has to start Cline', value: found.theirs }
  bench.record({
    name: 'Resume a closed session, spare ready',
    value: found.warm,
    baseline,
    target: { timesBetter: 20 },
  })
  bench.record({ name: 'Resume a closed session, nothing running', value: found.cold, baseline })
}

/** Every other command is one that the host cannot tell to be harmless, and so takes checkpoints around. */
const TURNS = {
  'ten commands and ten edits': (box: Box, run: number) =>
    Array.from({ length: 10 }, (_, index) => [
      { name: 'run_commands', input: { commands: [`${index % 2 ? 'sort' : 'cat'} ${fileName(index)}`] } },
      { name: 'editor', input: { path: join(box.project, fileName(index)), insert_line: 1, new_text: `// ${run}` } },
    ]).flat(),
  'a search': () => [{ name: 'search_codebase', input: { queries: ['value150 ='] } }],
}

/** A new session whose one turn makes these calls, one a reply. Ours has a spare ready. */
async function compareTurn(
  bench: Bench,
  box: Box,
  acpx: Acpx,
  kind: keyof typeof TURNS,
  where: string,
  target?: Target,
): Promise<void> {
  let runs = 0
  const playing = (run: () => Promise<CommandResult>) => async () => {
    const calls = TURNS[kind](box, ++runs)
    box.model.script = ({ step }) => (calls[step] ? { tools: [calls[step]] } : { text: ANSWER })
    const { ms } = await run()
    const results = box.model.requests.splice(0).at(-1)?.toolResults ?? []
    const ran = results.filter(
      (result) => /file-\d+|export/.test(result) && !/"success":false|isError|rejected/.test(result),
    )
    if (ran.length !== calls.length)
      throw new Error(`Only ${ran.length} of ${calls.length} calls ran: ${results.at(-1)}`)
    return ms
  }
  const ours = playing(() => settled(box, ask(box)))
  await ours()
  const baseline = { name: 'acpx exec', sample: playing(() => acpx([...QUIET, 'exec', 'Say hello'], ANSWER)) }
  await bench.compare({
    name: `A turn of ${kind}${where}, spare ready`,
    ours,
    baseline,
    target,
    rounds: where ? 3 : undefined,
  })
}

async function work(bench: Bench, box: Box, acpx: Acpx): Promise<void> {
  await compareTurn(bench, box, acpx, 'ten commands and ten edits', '', { timesBetter: 3 })
  await compareTurn(bench, box, acpx, 'a search', '')
}

async function largeRepository(bench: Bench, box: Box, acpx: Acpx): Promise<void> {
  await settled(box, ask(box))
  await bench.compare({
    name: 'New session to answer, 100,000 files, spare ready',
    ours: async () => (await settled(box, ask(box))).ms,
    baseline: { name: 'acpx exec', sample: async () => (await acpx([...QUIET, 'exec', 'Say hello'], ANSWER)).ms },
    rounds: 3,
  })
  for (const kind of ['ten commands and ten edits', 'a search'] as const)
    await compareTurn(bench, box, acpx, kind, ', 100,000 files')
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
