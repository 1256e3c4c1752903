import { appendFileSync, createReadStream, existsSync } from 'node:fs'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { makePrivateFolder } from '../../platform/files.js'
import { parseObject } from '../../platform/lines.js'

/** What the relay remembers of a session: a line for each note, with its key and its JSON. A later line wins. */
export class Notes {
  readonly #lines = new Map<string, string>()

  private constructor(readonly folder: string) {}

  static async open(folder: string): Promise<Notes> {
    const notes = new Notes(folder)
    if (!existsSync(notes.#file)) return notes
    for await (const line of createInterface({ input: createReadStream(notes.#file), crlfDelay: Infinity })) {
      const gap = line.indexOf(' ')
      if (gap > 0) notes.#lines.set(line.slice(0, gap), line.slice(gap + 1))
    }
    return notes
  }

  /** A fresh copy. A line that a crash cut short counts as no note. */
  get<Note extends object>(key: string): Note | undefined {
    const line = this.#lines.get(key)
    return line === undefined ? undefined : parseObject<Note>(line)
  }

  /** Null forgets it. */
  set(key: string, note: unknown): void {
    const line = JSON.stringify(note)
    makePrivateFolder(this.folder)
    // The line break comes first, to end a line that was cut short.
    appendFileSync(this.#file, `\n${key} ${line}`, { mode: 0o600 })
    this.#lines.set(key, line)
  }

  get #file(): string {
    return join(this.folder, 'relay-notes')
  }
}
