import type { Readable } from 'node:stream'
import { OneworksError } from '../protocol/errors.js'
import { formatBytes } from '../protocol/limits.js'

/** Calls `onLine` for each line, in order and at once. Unlike readline, it destroys the stream at a line too long to hold. */
export function readLines(stream: Readable, maxBytes: number, onLine: (line: string) => void): void {
  let partial = ''
  stream.setEncoding('utf8').on('data', (chunk: string) => {
    const lines = chunk.split('\n')
    lines[0] = partial + lines[0]
    if (lines[0].length > maxBytes) {
      partial = ''
      stream.destroy(new OneworksError('line_too_long', `One line was over the limit of ${formatBytes(maxBytes)}.`))
      return
    }
    partial = lines.pop() ?? ''
    for (const line of lines) onLine(line)
  })
  stream.on('end', () => partial && onLine(partial))
}

/** The JSON object on a line; undefined for anything else, such as a stray log message. */
export function parseObject<T extends object>(line: string): T | undefined {
  try {
    const value: unknown = JSON.parse(line)
    return typeof value === 'object' && value !== null ? (value as T) : undefined
  } catch {
    return undefined
  }
}
