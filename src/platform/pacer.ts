import { setImmediate as nextTask } from 'node:timers/promises'

const STRETCH_MS = 8

/** Lets long work on the main thread leave room for everything else. */
export class Pacer {
  #since = performance.now()

  get isDue(): boolean {
    return performance.now() - this.#since > STRETCH_MS
  }

  /** Lets other work run, if this work has had its stretch. */
  async pause(): Promise<void> {
    if (!this.isDue) return
    await nextTask()
    this.#since = performance.now()
  }
}
