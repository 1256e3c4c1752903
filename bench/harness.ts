import { spawn } from 'node:child_process'
import { once } from 'node:events'

/** Takes one measurement. Set-up and clean-up go inside it, around the part that `timed` or `command` measures. */
export type Sample = () => number | Promise<number>

/** Lower is better in every row. */
export type Target =
  /** The baseline divided by ours is at least this. */
  | { timesBetter: number }
  /** Ours divided by the baseline is at most this. */
  | { atMostTimes: number }
  /** Ours minus the baseline is at most this. */
  | { atMostOver: number }
  | { atMost: number }

export type Row = {
  name: string
  /** Omitted: ms. */
  unit?: string
  value: number
  baseline?: { name: string; value: number }
  /** Omitted: the row only informs. */
  target?: Target
}

export type Comparison = Pick<Row, 'name' | 'unit' | 'target'> & {
  ours: Sample
  baseline: { name: string; sample: Sample }
  /** For slow rows: at most this many rounds. */
  rounds?: number
}

export type Bench = {
  /** `--rounds`, 7 unless given. */
  rounds: number
  /** Samples both sides in turn and records their medians. */
  compare(comparison: Comparison): Promise<void>
  /** Records a value that the module measured itself. */
  record(row: Row): void
  /** Samples any number of sides in turn, and returns their medians by name. */
  medians<Side extends string>(sides: Record<Side, Sample>, rounds?: number): Promise<Record<Side, number>>
}

export function createBench(rounds: number, record: (row: Row) => void): Bench {
  const medians: Bench['medians'] = async (sides, atMost = rounds) => {
    const series = Object.entries<Sample>(sides).map(([name, sample]) => ({ name, sample, values: [] as number[] }))
    for (let round = 0; round < Math.min(rounds, atMost); round++) {
      // The order alternates, so that no side always runs in the wake of the same other.
      for (const { sample, values } of round % 2 ? series.toReversed() : series) values.push(await sample())
    }
    return Object.fromEntries(series.map(({ name, values }) => [name, median(values)])) as Record<string, number>
  }
  const compare: Bench['compare'] = async ({ ours, baseline, rounds, ...row }) => {
    const found = await medians({ ours, baseline: baseline.sample }, rounds)
    record({ ...row, value: found.ours, baseline: { name: baseline.name, value: found.baseline } })
  }
  return { rounds, compare, record, medians }
}

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b)
  const middle = (sorted.length - 1) / 2
  return ((sorted[Math.floor(middle)] ?? Number.NaN) + (sorted[Math.ceil(middle)] ?? Number.NaN)) / 2
}

/** Wall time in ms. */
export async function timed(work: () => unknown): Promise<number> {
  const start = performance.now()
  await work()
  return performance.now() - start
}

export type CommandOptions = {
  cwd: string
  env: Record<string, string | undefined>
  /** Text that stdout must hold, so that a command cannot win by doing nothing. */
  expect?: string
}
/** `firstMs` is when the expected text first appeared. */
export type CommandResult = { ms: number; firstMs: number; stdout: string }

/** Times a whole command, from spawn to exit. It throws if the command fails. */
export async function command([program = '', ...args]: string[], options: CommandOptions): Promise<CommandResult> {
  const { cwd, env, expect = '' } = options
  const start = performance.now()
  const child = spawn(program, args, { cwd, env, stdio: ['ignore', 'pipe', 'pipe'] })
  const seen = { stdout: '', stderr: '', firstMs: Number.NaN }
  let recent = ''
  child.stdout.setEncoding('utf8').on('data', (text: string) => {
    seen.stdout += text
    // Searching all of a long output again for each piece would be timed as the command's.
    recent = recent.slice(-expect.length - 1) + text
    if (Number.isNaN(seen.firstMs) && recent.includes(expect)) seen.firstMs = performance.now() - start
  })
  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    seen.stderr += text
  })
  const [code] = await once(child, 'close')
  const ms = performance.now() - start
  if (code !== 0 || !seen.stdout.includes(expect)) {
    throw new Error(`${[program, ...args].join(' ')} exited ${code}:\n${seen.stdout.slice(-500)}\n${seen.stderr}`)
  }
  return { ms, firstMs: seen.firstMs, stdout: seen.stdout }
}
