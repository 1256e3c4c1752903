// Runs a TypeScript file of this repository: node scripts/run.mjs FILE [ARGUMENTS]
import { load } from './load.mjs'

const [input] = process.argv.splice(2, 1)
await load(input)
