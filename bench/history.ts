import { cpSync, existsSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { layoutOf } from '../src/platform/paths.js'
import { Database } from '../src/platform/sqlite.js'
import { assistant, call, createClineStore, prompt, result } from '../test/history/cline-store.js'
import { COMMON_PHRASE, createLargeStore, RARE_PHRASE } from '../test/history/large-store.js'
import { clineBinary } from '../test/support/cline-cache.js'
import { bareClineEnv } from './acpx.js'
import { type Box, oneworks, withBox } from './box.js'
import { type Bench, command, median, timed } from './harness.js'

const [SMALL, LARGE] = [1000, 10_000]
const HUGE_PROMPT = 'Read everything'
const IMPORT_ROUNDS = 3
const READ_AND_PARSE = `const fs = require('node:fs'), folder = process.argv[1]
  let messages = 0
  for (const id of fs.readdirSync(folder)) {
    messages += JSON.parse(fs.readFileSync(folder + '/' + id + '/' + id + '.messages.json', 'utf8')).messages.length
  }
  console.log(messages)`

/** Every figure is a whole command against a running server. */
export default async function (bench: Bench): Promise<void> {
  await withBox({}, async (box) => {
    const [small = '', large = ''] = [SMALL, LARGE].map((sessions) => {
      const source = join(box.root, `cline-${sessions}`)
      createLargeStore(source, box.project, sessions)
      return source
    })
    await previewRow(bench, box, large)
    await importRows(bench, box, small, large)
    await waitRows(bench, box, large)
    await lookUpRows(bench, box)
  })
}

async function previewRow(bench: Bench, box: Box, source: string): Promise<void> {
  // Cline's own listing rewrites the store.
  const copy = join(box.root, 'copy')
  cpSync(source, copy, { recursive: true })
  const env = { ...bareClineEnv(box), CLINE_DATA_DIR: copy }
  const clineHistory = [clineBinary(), 'history', '--json']
  await oneworks(box, ['list'])
  await bench.compare({
    name: 'history list --limit 50, 10,000 sessions',
    ours: async () => (await oneworks(box, ['history', 'list', '--source', source, '--limit', '50'], COMMON_PHRASE)).ms,
    baseline: {
      name: 'cline history --json',
      sample: async () => (await command(clineHistory, { cwd: box.project, env, expect: COMMON_PHRASE })).ms,
    },
    target: { timesBetter: 3 },
  })
  rmSync(copy, { recursive: true })
}

async function importRows(bench: Bench, box: Box, small: string, large: string): Promise<void> {
  const parse = [process.execPath, '-e', READ_AND_PARSE, join(large, 'sessions')]
  const repeats: number[] = []
  const peaks: number[] = []
  const times = await bench.medians(
    {
      parse: async () => (await command(parse, { cwd: box.project, env: box.env, expect: `${LARGE * 12}` })).ms,
      small: () => startEmpty(box).then(() => importAll(box, small, SMALL)),
      large: async () => {
        await startEmpty(box)
        const ms = await importAll(box, large, LARGE)
        await untilIndexed(box)
        repeats.push(await importAll(box, large, 0))
        peaks.push(await peakMegabytes(box))
        return ms
      },
    },
    IMPORT_ROUNDS,
  )
  const record = (name: string, value: number, baseline: string, against: number, atMostTimes: number): void =>
    bench.record({ name, value, baseline: { name: baseline, value: against }, target: { atMostTimes } })
  record('Import 10,000 sessions', times.large, 'only reading and parsing', times.parse, 10)
  record('Import them again', median(repeats), 'the first import', times.large, 0.1)
  record('Import ten times as many', times.large, '1,000 sessions', times.small, 12)
  if (peaks.every(Boolean)) {
    bench.record({
      name: 'Peak server memory, importing',
      unit: 'MB',
      value: Math.max(...peaks),
      target: { atMost: 300 },
    })
  }
}

async function waitRows(bench: Bench, box: Box, large: string): Promise<void> {
  await startEmpty(box)
  const waitDuring = async (what: string, work: Promise<unknown>): Promise<void> => {
    const waits: number[] = []
    const finished = work.then(() => true)
    do waits.push(await timed(() => box.api.serverStatus({})))
    while (!(await Promise.race([finished, sleep(10)])))
    bench.record({
      name: `Longest wait for the server during ${what}`,
      value: Math.max(...waits),
      target: { atMost: 50 },
    })
  }
  await waitDuring('a listing of 10,000', oneworks(box, ['history', 'list', '--source', large, '--json']))
  await waitDuring('an import', importAll(box, large, LARGE))
  const indexing = timed(() => untilIndexed(box))
  await waitDuring('indexing', indexing)
  bench.record({ name: 'Indexing for search, after that import', value: await indexing })
  await waitDuring('a search for punctuation', oneworks(box, ['search', '=>']))
  await waitDuring('the import of a 40 MB session', importAll(box, hugeStore(box), 1))
  await untilIndexed(box)
  const [huge] = await box.api.search({ text: HUGE_PROMPT })
  await waitDuring('its rm', oneworks(box, ['rm', huge?.sessionId ?? '']))
}

async function importAll(box: Box, source: string, expected: number): Promise<number> {
  const { ms, stdout } = await oneworks(box, ['history', 'import', '--all', '--source', source, '--json'])
  if (JSON.parse(stdout).imported.length !== expected) throw new Error(`${expected} sessions were not imported.`)
  return ms
}

function hugeStore(box: Box): string {
  const cline = createClineStore(join(box.root, 'cline-huge'), box.project)
  const round = (): unknown[] => [assistant(call('a')), result('a', 'some output\n'.repeat(1200))]
  cline.add('huge', { messages: [prompt(HUGE_PROMPT), ...Array.from({ length: 2500 }, round).flat()] })
  cline.db.close()
  return cline.root
}

async function untilIndexed(box: Box): Promise<void> {
  const db = new Database(layoutOf(box.home).database, 'read-only')
  while (db.get('SELECT 1 FROM turns WHERE unindexed_from IS NOT NULL LIMIT 1')) await sleep(50)
  db.close()
}

async function lookUpRows(bench: Bench, box: Box): Promise<void> {
  const time = (expect: string, ...args: string[]) => {
    return async () => (await oneworks(box, args, expect)).ms
  }
  const { list, json, rare, common } = await bench.medians({
    list: time(COMMON_PHRASE, 'list'),
    json: time(COMMON_PHRASE, 'list', '--json'),
    rare: time(RARE_PHRASE, 'search', RARE_PHRASE),
    common: time(COMMON_PHRASE, 'search', COMMON_PHRASE),
  })
  bench.record({ name: 'list, 10,000 sessions stored', value: list })
  bench.record({ name: 'list --json, all 10,000', value: json })
  const againstList = { baseline: { name: 'list', value: list }, target: { atMostOver: 50 } }
  bench.record({ name: 'search, in 10 of 10,000 sessions', value: rare, ...againstList })
  bench.record({ name: 'search, in all 10,000', value: common, ...againstList })
}

/** A new server with no sessions. */
async function startEmpty(box: Box): Promise<void> {
  await oneworks(box, ['server', 'stop'])
  for (const suffix of ['', '-wal', '-shm']) rmSync(`${layoutOf(box.home).database}${suffix}`, { force: true })
  await oneworks(box, ['list'])
}

/** Only Linux keeps the peak; elsewhere this is 0. */
async function peakMegabytes(box: Box): Promise<number> {
  const status = `/proc/${(await box.api.serverStatus({})).pid}/status`
  return existsSync(status) ? Number(/VmHWM:\s*(\d+)/.exec(readFileSync(status, 'utf8'))?.[1]) / 1024 : 0
}
