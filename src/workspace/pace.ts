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

/** Runs tasks one at a time, in the order in which they came. */
export class Queue {
  #last: Promise<unknown> = Promise.resolve()

  run<T>(task: () => Promise<T>): Promise<T> {
    const result = this.#last.then(task)
    this.#last = result.catch(() => {})
    return result
  }
}
