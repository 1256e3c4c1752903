// What the library adds to a program, and to a turn.
import { resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import type * as Library from '../src/library/index.js'
import { ANSWER, withBox } from './box.js'
import { type Bench, command, timed } from './harness.js'

const BUILT = pathToFileURL(resolve('dist/library/index.js')).href

export default async function (bench: Bench): Promise<void> {
  await withBox({}, async (box) => {
    box.write('bare.mjs', '')
    box.write('importing.mjs', `import { connect } from '${BUILT}'\nconnect()`)
    const node = async (file: string) =>
      (await command([process.execPath, file], { cwd: box.project, env: box.env })).ms
    await bench.compare({
      name: 'Library: import and connect()',
      ours: () => node('importing.mjs'),
      baseline: { name: 'bare Node', sample: () => node('bare.mjs') },
    })
  })
  const library: typeof Library = await import(BUILT)
  for (const open of ['connect', 'createHost'] as const) {
    await withBox({}, async (box) => {
      const oneworks = await library[open]({ cwd: box.project, home: box.home, env: box.env })
      const session = await oneworks.create()
      const turn = async () => {
        const { text, error } = await session.prompt('Say hello')
        if (text !== ANSWER) throw new Error(`The turn failed: ${error?.message}`)
      }
      try {
        await turn()
        const { value } = await bench.medians({ value: () => timed(turn) })
        bench.record({ name: `Library: follow-up turn, ${open}()`, value })
      } finally {
        await oneworks.close()
      }
    })
  }
}
