import { setImmediate } from 'node:timers/promises'

// Synchronous file calls cost a tenth of their promised twins, so long loops use those, and pause when they are due.

const SLICE_MS = 8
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
