import { clipped, editFailed } from './failure.js'

export type Hunk = {
  /** The text after `@@`: a line somewhere above the hunk. */
  anchor: string
  /** Each starts with a space, `-` or `+`. */
  lines: string[]
  atEnd: boolean
}

export type PatchSection =
  | { kind: 'add'; path: string; text: string }
  | { kind: 'delete'; path: string }
  | { kind: 'update'; path: string; moveTo: string | undefined; hunks: Hunk[] }

const HEADER = /^\*\*\* (Add|Update|Delete) File: (.*)$/s
const MOVE = '*** Move to: '
const SHELL_WRAPPER = /^(%%bash|apply_patch|EOF|```|$)/
const MAX_FILES = 500

export function parsePatch(patch: string): PatchSection[] {
  const sections: { verb: string; path: string; body: string[] }[] = []
  for (const line of unwrapped(patch.split(/\r?\n|\r$/))) {
    const [, verb, path] = HEADER.exec(line) ?? []
    const open = sections.at(-1)
    if (verb) sections.push({ verb, path: named(path), body: [] })
    else if (open) open.body.push(line)
    else if (line) throw misplaced(line, 'Start with "*** Add File: ", "*** Update File: " or "*** Delete File: ".')
  }
  if (!sections.length) throw editFailed('The patch names no file. Add an "*** Update File: path" section.')
  if (sections.length > MAX_FILES) throw editFailed(`A patch may name ${MAX_FILES} files. Send it in parts.`)

  return sections.map(({ verb, path, body }): PatchSection => {
    while (body.at(-1) === '') body.pop()
    if (verb === 'Delete') {
      if (body.length) throw misplaced(body[0], 'Nothing follows a "*** Delete File: " line.')
      return { kind: 'delete', path }
    }
    if (verb === 'Add') {
      const stray = body.find((line) => !line.startsWith('+'))
      if (stray !== undefined) throw misplaced(stray, 'Start every line of a new file with "+", empty ones too.')
      return { kind: 'add', path, text: body.map((line) => line.slice(1)).join('\n') }
    }
    const moveTo = body[0]?.startsWith(MOVE) ? named(body.shift()?.slice(MOVE.length)) : undefined
    return { kind: 'update', path, moveTo, hunks: readHunks(body) }
  })
}

/** Models wrap a patch in a shell command or a code fence, or leave out both of its markers. */
function unwrapped(lines: string[]): string[] {
  const begin = lines.findIndex((line) => line.startsWith('*** Begin Patch'))
  const end = lines.findLastIndex((line) => line.startsWith('*** End Patch'))
  if (begin >= 0 && end > begin) return lines.slice(begin + 1, end)
  if (begin >= 0 || end >= 0)
    throw editFailed('The patch needs both "*** Begin Patch" and "*** End Patch". If it was cut off, send it in parts.')
  const isPatch = (line: string): boolean => !SHELL_WRAPPER.test(line)
  return lines.slice(lines.findIndex(isPatch), lines.findLastIndex(isPatch) + 1)
}

function readHunks(body: string[]): Hunk[] {
  const hunks: Hunk[] = []
  let open: Hunk | undefined
  // An empty line inside a hunk is an unchanged line that lost its space. Between hunks it means nothing.
  let blanks = 0
  for (const line of body) {
    if (!line) {
      blanks++
      continue
    }
    if (line.startsWith('@@')) {
      open = { anchor: line.slice(2).trim(), lines: [], atEnd: false }
      hunks.push(open)
    } else if (open && line.trimEnd() === '*** End of File') {
      open.atEnd = true
      open = undefined
    } else if (line.startsWith('***')) {
      throw misplaced(line, 'Start each line of a hunk with a space, "-" or "+".')
    } else {
      if (!open) {
        open = { anchor: '', lines: [], atEnd: false }
        hunks.push(open)
      }
      for (; blanks > 0 && open.lines.length; blanks--) open.lines.push(' ')
      open.lines.push(/^[-+ ]/.test(line) ? line : ` ${line}`)
    }
    blanks = 0
  }
  return hunks
}

function named(path: string | undefined): string {
  if (!path?.trim()) throw editFailed('A header of the patch has no path. Put it after the colon.')
  return path.trim()
}

function misplaced(line: string | undefined, advice: string): Error {
  return editFailed(`This line does not belong where it is in the patch: "${clipped(line ?? '', 200)}". ${advice}`)
}
