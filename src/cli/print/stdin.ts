import { fstatSync } from 'node:fs'
import { decodeText } from '../../config/text-file.js'
import { OneworksError } from '../../protocol/errors.js'
import { formatBytes, LIMITS } from '../../protocol/limits.js'
import { printNote } from '../output.js'

const EXPLAIN_WAIT_MS = 3000

/** All of a pipe or a file on stdin; nothing from a terminal or from /dev/null. */
export async function readPipedText(hasPrompt: boolean): Promise<string> {
  if (fstatSync(0).isCharacterDevice()) return ''
  const note = `Waiting for stdin to end.${hasPrompt ? ' To send the prompt alone, add </dev/null.' : ''}`
  const timer = setTimeout(() => printNote(note), EXPLAIN_WAIT_MS)
  const chunks: Buffer[] = []
  let size = 0
  try {
    for await (const chunk of process.stdin) {
      size += chunk.length
      if (size > LIMITS.promptBytes) {
        const message = `The text on stdin is over the limit of ${formatBytes(LIMITS.promptBytes)}.`
        throw new OneworksError('limit_exceeded', message, 'Put it in a file, and name the file in the prompt.')
      }
      chunks.push(chunk)
    }
  } finally {
    clearTimeout(timer)
  }
  const text = decodeStdin(Buffer.concat(chunks))
  return text.trim() ? text : ''
}

export function decodeStdin(bytes: Buffer): string {
  try {
    return decodeText(bytes)
  } catch {
    const cause = bytes.includes(0)
      ? 'it has zero bytes, as binary data and UTF-16 with no byte order mark do'
      : 'it is in another encoding, such as Latin-1 or GBK, and no byte order mark says which'
    const hint = 'Convert it, for example with `iconv -f latin1 -t utf-8`, or send an image with --attach.'
    throw new OneworksError('usage', `Stdin is not UTF-8 text: ${cause}.`, hint)
  }
}
