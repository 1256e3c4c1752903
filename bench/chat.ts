// How soon the terminal chat can be typed into, and how it keeps up with a flood of output and a long list.
import { join } from 'node:path'
import { KEYS, openTerminal } from '../test/support/terminal.js'
import { storeSessions } from '../test/web/stored-sessions.js'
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
  await withBox({}, async (box) => {
    storeSessions(
      box,
      Array.from({ length: 10_000 }, (_, index) => ({ fields: { title: `Stored session ${index}` } })),
    )
    const terminal = openTerminal(box, [])
    let round = 0
    const flood = (lines: number) => () => {
      terminal.enter(`!seq -f 'passed case %g' ${lines}; echo round ${++round}`)
      return timed(() => terminal.waitFor(new RegExp(`│ round ${round}\\n\\n─`)))
    }
    const pick = async (): Promise<number> => {
      terminal.enter('/resume')
      const ms = await timed(() => terminal.waitFor('Esc closes'))
      terminal.type(KEYS.ctrlC)
      await terminal.waitFor(/test-model.*$/)
      return ms
    }
    try {
      await terminal.waitFor('vendor/test-model')
      const { value } = await bench.medians({ value: pick })
      bench.record({ name: 'Chat: /resume picker among 10,000 sessions', value, target: { atMost: 100 } })
      await bench.compare({
        name: 'Chat: a command that prints 200,000 lines',
        ours: flood(200_000),
        baseline: { name: '20,000 lines', sample: flood(20_000) },
        target: { atMostTimes: 10 },
      })
    } finally {
      await terminal.close()
    }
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
