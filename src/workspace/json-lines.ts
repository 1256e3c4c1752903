import { appendFileSync, closeSync, openSync, readSync, statSync } from 'node:fs'
import { dirname } from 'node:path'
import { ifExists, makePrivateFolder } from '../platform/files.js'
import { due, pause } from './pace.js'

const READ_BYTES = 256 * 1024
const ITEMS_A_LINE = 500

/** A file that only grows, with a JSON value on each line. A line that a crash cut short is skipped. */
export class JsonLines<Line> {
  #readTo = 0

  constructor(readonly path: string) {}

  append(line: Line): void {
    if (!this.#size()) makePrivateFolder(dirname(this.path))
    appendFileSync(this.path, `\n${JSON.stringify(line)}\n`, { mode: 0o600 })
  }

  /** Spreads a long list over lines that are each quick to write and to read. */
  async appendAll<Item>(items: Iterable<Item>, lineOf: (items: Item[]) => Line): Promise<void> {
    let batch: Item[] = []
    for (const item of items) {
      if (batch.push(item) < ITEMS_A_LINE) continue
      this.append(lineOf(batch))
      batch = []
      if (due()) await pause()
    }
    if (batch.length) this.append(lineOf(batch))
  }

  /** The next few lines that have not been read, or undefined at the end. */
  next(): Line[] | undefined {
    const left = this.#size() - this.#readTo
    for (let length = READ_BYTES; left > 0; length *= 4) {
      const bytes = Buffer.allocUnsafe(Math.min(length, left))
      const descriptor = openSync(this.path, 'r')
      const count = readSync(descriptor, bytes, 0, bytes.length, this.#readTo)
      closeSync(descriptor)
      const end = bytes.subarray(0, count).lastIndexOf(10) + 1
      this.#readTo += end
      if (end) return bytes.toString('utf8', 0, end).split('\n').flatMap<Line>(parse)
      if (length >= left) break
    }
    return undefined
  }

  #size(): number {
    return ifExists(() => statSync(this.path, { throwIfNoEntry: false }))?.size ?? 0
  }
}

function parse<Line>(text: string): Line[] {
  try {
    return text ? [JSON.parse(text) as Line] : []
  } catch {
    return []
  }
}
