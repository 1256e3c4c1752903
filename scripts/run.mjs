// Runs a TypeScript file of this repository on any supported Node: node scripts/run.mjs FILE [ARGUMENTS]
import { resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import { build } from 'rolldown'

const [input] = process.argv.splice(2, 1)
const file = resolve('.cache', `${input.replace(/\W+/g, '-')}.mjs`)
await build({
  input,
  platform: 'node',
  external: (id, importer) => Boolean(importer) && /^[^./]/.test(id),
  output: { file, codeSplitting: false },
})
await import(pathToFileURL(file))
