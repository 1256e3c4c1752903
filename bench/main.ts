// npm run bench -- [area...] [--rounds n]
// An area is a file of this folder with a default export: `(bench: Bench) => Promise<void>`.
import { readdirSync, readFileSync } from 'node:fs'
import { cpus } from 'node:os'
import { parseArgs } from 'node:util'
import { load } from '../scripts/load.mjs'
import { CLINE_VERSION, clineBinary } from '../test/support/cline-cache.js'
import { createBench, type Row } from './harness.js'
import { cells, judge, table } from './table.js'

const { values, positionals } = parseArgs({ allowPositionals: true, options: { rounds: { type: 'string' } } })
const rounds = Number(values.rounds ?? 7)
const areas = readdirSync('bench')
  .filter((file) => file.endsWith('.ts') && /^export default /m.test(readFileSync(`bench/${file}`, 'utf8')))
  .map((file) => file.slice(0, -'.ts'.length))
if (!(rounds >= 1) || positionals.some((area) => !areas.includes(area))) {
  console.error(`Usage: npm run bench -- [${areas.join('|')}]... [--rounds n]`)
  process.exit(2)
}

// With CI set, the product keeps neither a spare nor a server.
delete process.env.CI
clineBinary()

const rows: Row[] = []
const bench = createBench(rounds, (row) => {
  rows.push(row)
  console.error(`  ${cells(row).filter(Boolean).join(' · ')}`)
})
for (const area of positionals.length ? positionals : areas) {
  console.error(area)
  try {
    await (await load(`bench/${area}.ts`)).default(bench)
  } catch (error) {
    console.error(`  ${area} failed:`, error)
    process.exitCode = 1
  }
}

const verdicts = rows.map((row) => judge(row).met).filter((met) => met !== undefined)
const machine = `${cpus().length} cores of ${cpus()[0]?.model}, ${process.platform}, Node ${process.version}`
console.log(`\n${table(rows)}\n`)
console.log(`${verdicts.filter(Boolean).length} of ${verdicts.length} targets met.`)
console.log(`Medians of up to ${rounds} interleaved rounds. Cline ${CLINE_VERSION}; ${machine}.`)
