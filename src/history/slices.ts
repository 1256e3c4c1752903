import { setImmediate as nextTask } from 'node:timers/promises'

const SLICE_MS = 10

/** Maps items for a few milliseconds at a time, and lets live sessions run before and after each slice is used. */
export async function* inSlices<Item, Result>(
  items: Item[],
  map: (item: Item) => Promise<Result>,
): AsyncGenerator<Result[]> {
  let slice: Result[] = []
  let start = performance.now()
  for (const item of items) {
    slice.push(await map(item))
    if (performance.now() - start < SLICE_MS) continue
    await nextTask()
    yield slice
    await nextTask()
    slice = []
    start = performance.now()
  }
  if (slice.length) yield slice
}
