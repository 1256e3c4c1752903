import { spawn } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { builtFile } from './installation.js'

/** Hands out process markers, and has everything that carries one killed if this process dies without cleaning up. */
export class Reaper {
  readonly #prefix = `${randomBytes(8).toString('hex')}-`
  readonly #groups = new Set<number>()
  #count = 0
  #watcher: ReturnType<typeof spawn> | undefined

  newMarker(): string {
    if (process.platform !== 'win32') this.#watcher ??= this.#watch()
    return `${this.#prefix}${++this.#count}-`
  }

  /**
   * Has a child's process group killed too, until the returned function is called. A marker alone misses a process that
   * has cleared its environment, and on macOS every binary of the system.
   */
  watchGroup(leader: number | undefined): () => void {
    if (leader === undefined) return () => {}
    const tell = (): void => void this.#watcher?.stdin?.write(`${[...this.#groups].join(' ')}\n`)
    this.#groups.add(leader)
    tell()
    return () => {
      this.#groups.delete(leader)
      tell()
    }
  }

  /** Call after a clean shutdown. */
  close(): void {
    this.#watcher?.kill('SIGKILL')
    this.#watcher = undefined
  }

  /** A shell waits for our end of a pipe to close. It holds about 1 MB, where a waiting Node would hold 40. */
  #watch(): ReturnType<typeof spawn> {
    const script = 'while read -r line; do groups=$line; done; exec "$@" $groups'
    const command = ['-c', script, 'sh', process.execPath, builtFile('reaper.cjs'), this.#prefix]
    const watcher = spawn('/bin/sh', command, {
      cwd: '/',
      env: {},
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore'],
    })
    // The system may be out of processes or descriptors. The next marker tries again.
    watcher.on('error', () => {
      this.#watcher = undefined
    })
    watcher.stdin?.on('error', () => {})
    watcher.unref()
    return watcher
  }
}
