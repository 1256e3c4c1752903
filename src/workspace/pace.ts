import { setImmediate } from 'node:timers/promises'

// Synchronous file calls cost a tenth of their promised twins, so long loops use those, and pause when they are due.

/** Short, because a request that is served meanwhile waits for one slice at each of its steps. */
const SLICE_MS = 2
let sliceEnds: number | undefined

export function due(): boolean {
  if (sliceEnds !== undefined) return performance.now() > sliceEnds
  sliceEnds = performance.now() + SLICE_MS
  setImmediate().then(() => {
    sliceEnds = undefined
  })
  return false
}

export function pause(): Promise<void> {
  return setImmediate()
}

const queues = new Map<string, Promise<unknown>>()

/** Runs the tasks that concern one folder one at a time, in the order in which they came. */
export function inQueue<T>(folder: string, task: () => Promise<T>): Promise<T> {
  const result = (queues.get(folder) ?? Promise.resolve()).then(task)
  const leave = (): boolean => queues.get(folder) === last && queues.delete(folder)
  const last: Promise<unknown> = result.then(leave, leave)
  queues.set(folder, last)
  return result
}
