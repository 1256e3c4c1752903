import { OneworksError } from '../../protocol/errors.js'
import { insertText, replaceText } from './editor.js'
import { isBinary, isLegacy, unicodeReading } from './encodings.js'
import { editFailed } from './failure.js'
import { placeHunks } from './hunks.js'
import type { Operation } from './input.js'
import { narrowed, type Splice } from './splice.js'
import { type Reading, TextFile } from './text-file.js'
import { placedDiff } from './unified-diff.js'

type Change = Extract<Operation, { kind: 'replace' | 'insert' | 'update' }>
type Rewritten = { bytes: Buffer; patch: string }
type Located = { file: TextFile; splices: Splice[] }

/** The bytes of a file after a change, and the diff that shows it. */
export async function rewrite(change: Change, bytes: Buffer): Promise<Rewritten> {
  const { path } = change
  if (change.kind === 'update' && !change.hunks.length) return { bytes, patch: '' }
  if (isBinary(bytes)) throw editFailed(`${path} is binary, or in an encoding that cannot be told. Use a command.`)
  if (!isLegacy(bytes)) return render(await locate(change, unicodeReading(bytes), true))

  const { possibleReadings, seenReading } = await import('./legacy-text.js')
  let seen: Located | undefined
  try {
    seen = await locate(change, seenReading(path, bytes), true)
    return await render(seen)
  } catch (refusal) {
    // Real characters in the old text tell the encoding. Every encoding that fits them must give the same bytes.
    const results: (Rewritten | undefined)[] = []
    for (const reading of await possibleReadings(path, bytes, oldTextOf(change))) {
      const located = await locate(change, reading, false).catch(unlessRefused)
      if (located) results.push(await render(located).catch(unlessRefused))
    }
    const [first] = results
    if (first && results.every((result) => result?.bytes.equals(first.bytes))) return first
    if (seen || !results.length) throw refusal
    throw editFailed(`${path} is not UTF-8, and its encoding may lack the new characters. Use ASCII or escapes.`)
  }
}

async function locate(change: Change, reading: Reading, loose: boolean): Promise<Located> {
  const file = await TextFile.read(change.path, reading)
  const splices =
    change.kind === 'update'
      ? await placeHunks(file, change.hunks, loose)
      : change.kind === 'insert'
        ? insertText(file, change.line, file.asTyped(change.newText))
        : await replaceText(file, file.asTyped(change.oldText), file.asTyped(change.newText))
  return { file, splices: await narrowed(file.lines, splices) }
}

async function render({ file, splices }: Located): Promise<Rewritten> {
  return { bytes: await file.bytesAfter(splices), patch: placedDiff(file.lines, splices) }
}

function oldTextOf(change: Change): string {
  if (change.kind !== 'update') return change.kind === 'replace' ? change.oldText : ''
  return change.hunks.flatMap(({ lines }) => lines.filter((line) => !line.startsWith('+'))).join('\n')
}

function unlessRefused(error: unknown): undefined {
  if (!(error instanceof OneworksError)) throw error
}
