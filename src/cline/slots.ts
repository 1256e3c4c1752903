type Waiter = { limit: number; grant(): void }

/** Caps the sessions that have a live Cline. Beyond the cap, an idle one closes or the newcomer waits its turn. */
export class Slots {
  #used = 0
  /** Idle sessions that were asked to close, and whose slots are on their way back. */
  #freeing = 0
  readonly #waiting: Waiter[] = []
  /** Longest idle first. */
  readonly #idle = new Set<() => void>()

  /** Resolves with the function that gives the slot back. `onWait` is called if every session is at work. */
  acquire(limit: number, signal: AbortSignal, onWait: () => void): Promise<() => void> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted()
      const leave = (): void => {
        this.#waiting.splice(this.#waiting.indexOf(waiter), 1)
        reject(signal.reason)
        this.#grant()
      }
      const waiter: Waiter = {
        limit,
        grant: () => {
          signal.removeEventListener('abort', leave)
          resolve(() => {
            this.#used -= 1
            this.#freeing = Math.max(0, this.#freeing - 1)
            this.#grant()
          })
        },
      }
      signal.addEventListener('abort', leave)
      this.#waiting.push(waiter)
      this.#grant()
      if (this.#waiting.length > this.#freeing) onWait()
    })
  }

  /** Offers an idle session's slot, until the returned function is called. `close` should lead to its release. */
  offer(close: () => void): () => void {
    this.#idle.add(close)
    queueMicrotask(() => this.#grant())
    return () => this.#idle.delete(close)
  }

  #grant(): void {
    while (this.#waiting[0] && this.#used < this.#waiting[0].limit) {
      this.#used += 1
      this.#waiting.shift()?.grant()
    }
    for (const close of this.#idle) {
      if (this.#freeing >= this.#waiting.length) return
      this.#freeing += 1
      this.#idle.delete(close)
      close()
    }
  }
}
