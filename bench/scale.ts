// Each feature at its usual size and at ten times that, through the CLI and the library, and how long it holds the server.
import { resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import type * as Library from '../src/library/index.js'
import { withBox } from './box.js'
import { makeClone } from './clone.js'
import { type Bench, timed } from './harness.js'
import { FEATURES, type Feature, type Run } from './scale-features.js'
import { watchWaits } from './scale-waits.js'

const CLIENTS = ['CLI', 'library'] as const
const SIZES = [1, 10] as const

type Step = { times: Record<string, number>; wait: number }

/** Every figure is one sample. `SCALE=pattern` runs only the features whose names match. */
export default async function (bench: Bench): Promise<void> {
  const built: typeof Library = await import(pathToFileURL(resolve('dist/library/index.js')).href)
  const wanted = new RegExp(process.env.SCALE ?? '')
  for (const [name, feature] of Object.entries(FEATURES))
    if (wanted.test(name)) for (const step of await measure(feature, built)) record(bench, ...step)
}

async function measure(feature: Feature, built: typeof Library): Promise<Map<string, Step>> {
  const steps = new Map<string, Step>()
  // A window of a million tokens lets the largest requests through.
  await withBox({ cline: { contextWindow: 1_400_000 } }, async (box) => {
    makeClone(box)
    const library = built.connect({ cwd: box.project, home: box.home, env: box.env })
    const waits = await watchWaits(box)
    try {
      for (const times of SIZES)
        for (const client of CLIENTS) {
          const step: Run['step'] = async (name, ways) => {
            await waits.take()
            const ms = await timed(ways[client])
            const earlier = steps.get(name)
            const wait = Math.max(earlier?.wait ?? 0, await waits.take())
            steps.set(name, { times: { ...earlier?.times, [`${client} ${times}`]: ms }, wait })
          }
          await feature({ box, library, times, name: `${client}-${times}`, step })
          box.model.requests.length = 0
        }
    } finally {
      await waits.close()
      await library.close()
    }
  })
  return steps
}

function record(bench: Bench, name: string, { times, wait }: Step): void {
  for (const client of CLIENTS) {
    const [usual = Number.NaN, value = Number.NaN] = SIZES.map((size) => times[`${client} ${size}`])
    const baseline = { name: 'a tenth of that', value: usual }
    bench.record({ name: `${name}, ${client}`, value, baseline, target: { atMostTimes: 12 } })
  }
  bench.record({ name: `${name}: longest wait for the server`, value: wait, target: { atMost: 50 } })
}
