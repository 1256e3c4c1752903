import { setImmediate as nextTask, setTimeout as sleep } from 'node:timers/promises'

const STRETCH_MS = 8
/** A request takes several turns of the event loop, and must not wait for a step this long in each. */
const LONG_STEP_MS = 20
const REST_MS = 2

/** Lets long work on the main thread leave room for everything else. */
export class Pacer {
  #since = performance.now()

  get isDue(): boolean {
    return performance.now() - this.#since > STRETCH_MS
  }

  /** Lets other work run, if this work has had its stretch. */
  async pause(): Promise<void> {
    if (!this.isDue) return
    await (performance.now() - this.#since > LONG_STEP_MS ? sleep(REST_MS) : nextTask())
    this.#since = performance.now()
  }
}

/** `Array.from(items, change)`, leaving room for other work. */
export async function mapPaced<Item, Result>(items: Iterable<Item>, change: (item: Item) => Result): Promise<Result[]> {
  const pacer = new Pacer()
  const results: Result[] = []
  for (const item of items) {
    results.push(change(item))
    if (pacer.isDue) await pacer.pause()
  }
  return results
}
