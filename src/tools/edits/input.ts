import * as z from 'zod'
import { editFailed } from './failure.js'
import { type PatchSection, parsePatch } from './patch-format.js'
import type { EditToolName } from './tools.js'

/** What a call asks for one file. Its text has `\n` line endings, except that a new file is written as given. */
export type Operation =
  | PatchSection
  | { kind: 'replace'; path: string; oldText: string; newText: string }
  | { kind: 'insert'; path: string; line: number; newText: string }
  /** Creates the file, or fills it if it is empty. */
  | { kind: 'create'; path: string; text: string }

const MAX_INPUT_CHARS = 2_000_000

const EditorInput = z.object({
  path: z.string().min(1),
  old_text: z.string().nullish(),
  new_text: z.string(),
  insert_line: z.coerce.number().int().nullish(),
})
const PatchInput = z.union([z.string(), z.object({ input: z.string() }).transform(({ input }) => input)])

export const unixLines = (text: string): string => text.replaceAll('\r\n', '\n')

/** The preview and the plan both start here, so the paths that are judged are the paths that are written. */
export function readInput(name: EditToolName, input: unknown): Operation[] {
  if (name === 'apply_patch') {
    const patch = PatchInput.safeParse(input).data
    if (patch === undefined) throw editFailed('apply_patch takes the whole patch as a string named "input".')
    checkSize(patch.length)
    return parsePatch(patch)
  }
  const { data, error } = EditorInput.safeParse(input)
  if (!data) throw editFailed(`The input does not fit the editor tool.\n${z.prettifyError(error)}`)
  const { path, old_text, new_text, insert_line } = data
  checkSize(new_text.length + (old_text?.length ?? 0))
  if (insert_line != null) return [{ kind: 'insert', path, line: insert_line, newText: unixLines(new_text) }]
  if (!old_text) return [{ kind: 'create', path, text: new_text }]
  return [{ kind: 'replace', path, oldText: unixLines(old_text), newText: unixLines(new_text) }]
}

function checkSize(length: number): void {
  if (length > MAX_INPUT_CHARS)
    throw editFailed(`The edit has ${length} characters, and the limit is ${MAX_INPUT_CHARS}. Send it in parts.`)
}
