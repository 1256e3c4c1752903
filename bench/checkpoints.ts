// What checkpoints add to an edit and to a command, beside `git status` and the checkpoints of Cline's own CLI.
import { appendFileSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Script } from '../src/scripted-model/script.js'
import { Checkpoints } from '../src/workspace/index.js'
import { clineBinary } from '../test/support/cline-cache.js'
import { bareClineEnv } from './acpx.js'
import { type Box, withBox } from './box.js'
import { fileName, makeClone } from './clone.js'
import { type Bench, command, timed } from './harness.js'

/** Cline's CLI prompts the model again and again until it calls this tool. */
const script: Script = () => ({
  tools: [{ name: 'submit_and_exit', input: { summary: 'There was nothing to change.', verified: true } }],
})

/** For the samples that take some seconds each at 100,000 files. */
const SLOW_ROUNDS = 3
const THINKING_MS = 3000

export default async function (bench: Bench): Promise<void> {
  for (const count of [200, 100_000]) {
    await withBox({ script }, async (box) => {
      makeClone(box, count)
      // Git and checkpoints both look twice at a file that was written a moment ago, which a real checkout's are not.
      await sleep(2500)
      await run(box, 'git', 'update-index', '--refresh', '--force-write-index')
      await measure(bench, box, count)
    })
  }
}

async function measure(bench: Bench, box: Box, count: number): Promise<void> {
  const isLarge = count >= 100_000
  const size = `${count.toLocaleString('en-US')} files`
  const folder = join(box.root, 'checkpoints')
  const open = (): Checkpoints => new Checkpoints({ folder, root: box.project, env: box.env })
  let [checkpoints, turn] = [open(), 0]
  /** Each call changes a file that no earlier one has, which for a command is the costly case. */
  const call = async (kind: 'edit' | 'command'): Promise<number> => {
    const file = join(box.project, fileName(turn++))
    const write = async (): Promise<void> => appendFileSync(file, '// changed\n')
    const scope = kind === 'edit' ? { files: [file] } : 'tree'
    // The look afterwards counts too, although in a large tree only a call that follows at once waits for it.
    const ms = await timed(() => checkpoints.around(turn, scope, write).then(() => checkpoints.settled()))
    if ((await checkpoints.changes(turn)).length !== 1) throw new Error(`The ${kind}'s change was not recorded.`)
    return ms
  }

  const firstCommand = async (thinkingMs: number): Promise<number> => {
    await checkpoints.rest()
    rmSync(folder, { recursive: true, force: true })
    checkpoints = open()
    checkpoints.prepare()
    await sleep(thinkingMs)
    return call('command')
  }
  const first = await bench.medians(
    {
      atOnce: () => firstCommand(0),
      later: () => firstCommand(isLarge ? THINKING_MS : 0),
      // By now the checkout has a change for it to store.
      cline: () => clineCheckpoint(box),
    },
    SLOW_ROUNDS,
  )
  const stored = Number.parseInt((await run(box, 'du', '-sk', folder)).stdout, 10) / 1024
  const tree = Number.parseInt((await run(box, 'du', '-sk', box.project)).stdout, 10) / 1024
  const ms = await bench.medians({
    nothing: () => timed(() => checkpoints.changes(++turn)),
    edit: () => call('edit'),
    command: () => call('command'),
    status: async () => (await run(box, 'git', 'status', '--porcelain')).ms,
  })

  const cline = { name: "Cline's CLI, each turn", value: first.cline }
  bench.record({ name: `Checkpoints: a turn that changes nothing, ${size}`, value: ms.nothing, baseline: cline })
  bench.record({ name: `Checkpoints: an edit, ${size}`, value: ms.edit, baseline: cline, target: { atMost: 5 } })
  bench.record({
    name: `Checkpoints: a writing command, ${size}`,
    value: ms.command,
    baseline: { name: 'git status', value: ms.status },
    target: { atMostTimes: 2 },
  })
  bench.record({ name: `Checkpoints: a session's first command, ${size}`, value: first.atOnce, baseline: cline })
  if (!isLarge) return
  bench.record({
    name: `Checkpoints: a session's first command, after the model has thought for ${THINKING_MS / 1000} s, ${size}`,
    value: first.later,
    baseline: { name: 'git status', value: ms.status },
    target: { atMostTimes: 2 },
  })
  const baseline = { name: 'the checkout', value: tree }
  bench.record({
    name: `Checkpoints: disk, ${size}`,
    unit: 'MB',
    value: stored,
    baseline,
    target: { atMostTimes: 0.1 },
  })
}

/** Cline checkpoints by running git before each turn. Git's own trace says from when to when. */
async function clineCheckpoint(box: Box): Promise<number> {
  const trace = join(box.root, 'git-trace.jsonl')
  writeFileSync(trace, '')
  const env = { ...bareClineEnv(box), ...IDENTITY, GIT_TRACE2_EVENT: trace }
  const args = [
    '--json',
    '--yolo',
    '--timeout=120',
    `--provider=${env.CLINE_PROVIDER}`,
    `--model=${env.CLINE_MODEL}`,
    '--key',
    `${env.CLINE_API_KEY}`,
  ]
  await command([clineBinary(), ...args, 'Say hello'], { cwd: box.project, env })
  const events: { sid: string; time: string; argv?: string[] }[] = readFileSync(trace, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
  const began = events.find(({ argv }) => argv?.includes('stash'))
  const stored = events.find(({ argv }) => argv?.some((word) => word.startsWith('refs/cline/checkpoints')))
  const ended = events.findLast(({ sid }) => sid === stored?.sid)
  if (!began || !ended) throw new Error("Cline's CLI took no checkpoint.")
  return Date.parse(ended.time) - Date.parse(began.time)
}

const IDENTITY = {
  GIT_AUTHOR_NAME: 'Bench',
  GIT_AUTHOR_EMAIL: 'bench@example.com',
  GIT_COMMITTER_NAME: 'Bench',
  GIT_COMMITTER_EMAIL: 'bench@example.com',
}

function run(box: Box, ...words: string[]) {
  return command(words, { cwd: box.project, env: { ...box.env, ...IDENTITY } })
}
