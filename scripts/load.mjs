import { resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import { build } from 'rolldown'

/** Imports a TypeScript file of this repository on any supported Node, by way of a bundle in .cache. */
export async function load(input) {
  const file = resolve('.cache', `${input.replace(/\W+/g, '-')}.mjs`)
  await build({
    input: resolve(input),
    platform: 'node',
    external: (id, importer) => Boolean(importer) && /^[^./]/.test(id),
    output: { file, codeSplitting: false },
  })
  return import(pathToFileURL(file))
}
