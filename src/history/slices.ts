import { setImmediate as nextTask, setTimeout as sleep } from 'node:timers/promises'

/** Saving a slice takes about four times as long as reading it. */
const PACE = { alone: { readMs: 10, restMs: 0 }, besideTurns: { readMs: 2, restMs: 10 } }

/** Maps items for a few milliseconds at a time. While a turn is running, it leaves that about half of the time. */
export async function* inSlices<Item, Result>(
  items: Item[],
  map: (item: Item) => Promise<Result>,
  isTurnRunning: () => boolean,
): AsyncGenerator<Result[]> {
  for (let next = 0; next < items.length; ) {
    const { readMs, restMs } = isTurnRunning() ? PACE.besideTurns : PACE.alone
    const deadline = performance.now() + readMs
    const slice: Result[] = []
    do slice.push(await map(items[next++] as Item))
    while (next < items.length && performance.now() < deadline)
    await nextTask()
    yield slice
    await (restMs ? sleep(restMs) : nextTask())
  }
}
