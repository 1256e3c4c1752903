import { clipped, editFailed } from './failure.js'
import { isPaceLine, pace } from './pace.js'
import type { Splice } from './splice.js'
import type { TextFile } from './text-file.js'

export async function replaceText(file: TextFile, oldText: string, newText: string): Promise<Splice[]> {
  const { text, lines, path } = file
  const start = oldText ? text.indexOf(oldText) : -1
  if (start < 0) throw editFailed(`old_text is not in ${path}. ${await nearMiss(lines, oldText)}`)
  const end = start + oldText.length
  if (text.includes(oldText, end))
    throw editFailed(`old_text occurs more than once in ${path}. Add lines around it until it names one place.`)

  let [at, lineStart] = [0, 0]
  for (; lineStart + (lines[at] as string).length < start; at++) {
    lineStart += (lines[at] as string).length + 1
    if (isPaceLine(at)) await pace()
  }
  const lineEnd = text.indexOf('\n', end)
  const whole = text.slice(lineStart, start) + newText + text.slice(end, lineEnd < 0 ? undefined : lineEnd)
  return [{ at, remove: oldText.split('\n').length, insert: whole.split('\n') }]
}

/** As in Cline, the empty text after a final newline counts as a line. */
export function insertText({ lines, path }: TextFile, line: number, newText: string): Splice[] {
  if (line < 1 || line > lines.length + 1)
    throw editFailed(`insert_line must be from 1 to ${lines.length + 1} for ${path}. Omit it to replace old_text.`)
  return [{ at: line - 1, remove: 0, insert: newText.split('\n') }]
}

async function nearMiss(lines: string[], oldText: string): Promise<string> {
  // The model read U+FFFD in place of the characters of a UTF-16 file. The lines shown here have the real ones.
  const first = oldText
    .trim()
    .split(/[\n\ufffd]/, 1)[0]
    ?.trim()
  for (let index = 0; first && index < lines.length; index++) {
    if (isPaceLine(index)) await pace()
    if (!lines[index]?.includes(first)) continue
    const there = lines.slice(index, index + oldText.split('\n').length).join('\n')
    return `It must match exactly, with its whitespace. From line ${index + 1} the file has:\n${clipped(there, 1500)}`
  }
  return 'The file may have changed. Read it again, and copy the text exactly.'
}
