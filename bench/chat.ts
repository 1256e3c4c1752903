// How soon the terminal chat can be typed into.
import { join } from 'node:path'
import { KEYS, openTerminal } from '../test/support/terminal.js'
import { type Box, oneworks, withBox } from './box.js'
import { type Bench, timed } from './harness.js'

export default async function (bench: Bench): Promise<void> {
  await withBox({}, async (box) => {
    const bare = join(box.root, 'bare.cjs')
    box.write(bare, "process.stdout.write('────')")
    await bench.compare({
      name: 'Chat to first paint, nothing running',
      async ours() {
        const ms = await firstPaint(box, [])
        await oneworks(box, ['server', 'stop'])
        return ms
      },
      baseline: { name: 'bare Node', sample: () => firstPaint(box, [bare], process.execPath) },
      target: { atMostOver: 150 },
    })
  })
}

/** From spawning in a pseudo-terminal until the editor's border is on its screen. */
async function firstPaint(box: Box, args: string[], program?: string): Promise<number> {
  const terminal = openTerminal(box, args, { program })
  const ms = await timed(() => terminal.waitFor('────'))
  if (!program) {
    // The footer names the model once the server is up, and only then can it be stopped.
    await terminal.waitFor('vendor/test-model')
    terminal.type(KEYS.ctrlD)
  }
  await terminal.exited
  return ms
}
