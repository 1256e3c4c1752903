import { closeSync, openSync, readdirSync, readSync, statSync, writeSync } from 'node:fs'
import { join } from 'node:path'
import { stripVTControlCharacters } from 'node:util'
import { ifExists, makePrivateFolder, remove } from '../platform/files.js'
import { formatBytes, LIMITS } from '../protocol/limits.js'

/** In characters: what stays in memory, and so what the transcript shows. */
const KEPT = { start: 16_000, end: 32_000 }
/** On disk, output is cut into parts. The first and the last two are kept. */
const PART_BYTES = LIMITS.keptOutputBytes / 3

/** A command's output. Its start and end are in memory, and after `saveTo` the rest is on disk. */
export class Output {
  /** In characters. */
  length = 0
  #start = ''
  #end = ''
  #folder: string | undefined
  #file: number | undefined
  #savedBytes = 0

  get text(): string {
    return this.excerpt(KEPT.start + KEPT.end, (text) => text)
  }

  /** Whether another `add` of this many characters would lose some from memory. */
  overflows(characters: number): boolean {
    return this.length + characters > KEPT.start + KEPT.end
  }

  add(text: string): void {
    this.length += text.length
    const room = KEPT.start - this.#start.length
    this.#start += text.slice(0, room)
    this.#end = (this.#end + text.slice(room)).slice(-KEPT.end)
    this.#save(text)
  }

  /** At most about `characters` of it: the start and, with twice the room, the end. */
  excerpt(characters: number, clean: (text: string) => string = plainText): string {
    const whole = this.overflows(0) ? undefined : clean(this.#start + this.#end)
    if (whole !== undefined && whole.length <= characters) return whole
    const start = (whole ?? clean(this.#start)).slice(0, Math.floor(characters / 3))
    const end = (whole ?? clean(this.#end)).slice(-Math.ceil((characters * 2) / 3))
    const missing = (whole?.length ?? this.length) - start.length - end.length
    return `${start}\n[… ${missing} characters left out …]\n${end}`.toWellFormed()
  }

  /** Call before any output is lost from memory. */
  saveTo(folder: string): void {
    this.#folder = folder
    this.#save(this.#start + this.#end)
  }

  close(): void {
    if (this.#file !== undefined) closeSync(this.#file)
    this.#file = undefined
  }

  #save(text: string): void {
    try {
      for (let bytes = Buffer.from(this.#folder ? text : ''); this.#folder && bytes.length; ) {
        const part = Math.floor(this.#savedBytes / PART_BYTES)
        this.#file ??= openSync(join(makePrivateFolder(this.#folder), String(part)), 'a', 0o600)
        const room = (part + 1) * PART_BYTES - this.#savedBytes
        const written = writeSync(this.#file, bytes.subarray(0, room))
        this.#savedBytes += written
        bytes = bytes.subarray(written)
        if (written < room) continue
        this.close()
        if (part > 1) remove(join(this.#folder, String(part - 1)))
      }
    } catch {
      // A full disk must not end the command. Its start and end are still told.
      this.close()
      this.#folder = undefined
    }
  }
}

/** At most `most` bytes of what `saveTo` wrote, from the byte `from`, or else from that far before its end. */
export function readSaved(folder: string, most: number, from?: number): { text: string; next: number; size: number } {
  const parts = (ifExists(() => readdirSync(folder)) ?? []).map(Number).sort((a, b) => a - b)
  const last = parts.at(-1)
  const size = last === undefined ? 0 : last * PART_BYTES + statSync(join(folder, String(last))).size
  const wanted = Math.min(from ?? Math.max(0, size - most), size)
  const part = parts.find((number) => (number + 1) * PART_BYTES > wanted)
  if (part === undefined) return { text: '', next: size, size }
  const start = Math.max(wanted, part * PART_BYTES)
  const buffer = Buffer.alloc(most)
  const file = openSync(join(folder, String(part)), 'r')
  try {
    let length = readSync(file, buffer, 0, most, start - part * PART_BYTES)
    // A character is not split between two reads.
    const cutAt = buffer.subarray(0, length).findLastIndex((byte) => byte >> 6 !== 2)
    if (length === most && cutAt > 0 && (buffer[cutAt] ?? 0) >= 0xc0) length = cutAt
    const gap = start > wanted ? `[… ${formatBytes(start - wanted)} are no longer kept …]\n` : ''
    return { text: gap + buffer.toString('utf8', 0, length), next: start + length, size }
  } finally {
    closeSync(file)
  }
}

/** As a terminal would leave it: without colours, and with only the last state of a line that was redrawn. */
export function plainText(text: string): string {
  const lines = stripVTControlCharacters(text).split('\n')
  return lines
    .map((line) => line.split('\r').findLast(Boolean) ?? '')
    .join('\n')
    .replaceAll('\0', '\uFFFD')
}
