// npm run faults -- [--rounds 240] [--seed 1] [--turns 1000]
import { parseArgs } from 'node:util'
import { clineBinary } from '../support/cline-cache.js'
import { endure } from './endurance.js'
import { Lane, PROMISES } from './lane.js'

const number = (value: number) => ({ type: 'string', default: String(value) }) as const
const { values } = parseArgs({ options: { rounds: number(240), seed: number(1), turns: number(1000) } })
const [rounds, seed, turns] = [values.rounds, values.seed, values.turns].map(Number)
const LANES = 2

clineBinary()
const lanes = Array.from({ length: LANES }, (_, index) => new Lane(seed * LANES + index))
await Promise.all(lanes.map((lane, index) => lane.run(Math.ceil((rounds - index) / LANES))))

const kills = lanes.flatMap((lane) => lane.kills)
const broken = lanes.flatMap((lane) => lane.broken)
console.log(`\n${rounds} rounds, seed ${seed}, ${lanes.reduce((sum, lane) => sum + lane.shownEvents, 0)} shown events`)
for (const kind of new Set(kills.toSorted())) console.log(`  ${kind}: ${kills.filter((kill) => kill === kind).length}`)
for (const promise of Object.values(PROMISES))
  console.log(`${promise}: ${broken.filter((fault) => fault.promise === promise).length}`)
for (const { promise, detail } of broken) console.log(`FAULT ${promise}: ${detail}`)

const endured = turns === 0 || (await endure(turns))
process.exitCode = broken.length === 0 && endured ? 0 : 1
