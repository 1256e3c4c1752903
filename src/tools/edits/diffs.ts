import { readFileSync, statSync } from 'node:fs'
import { resolve } from 'node:path'
import { structuredPatch } from 'diff'
import type { FileDiff } from '../../protocol/events.js'
import type { Edit } from '../inputs.js'

// A hunk whose place in the file is unknown has a bare `@@` for its header.

const MAX_FILE_BYTES = 2 * 1024 * 1024
const MAX_DIFF_MS = 100

export function editDiff(edit: Edit, cwd: string | undefined): FileDiff {
  const before = textOnDisk(edit.path, cwd)
  const [removed, added] = [unixLines(edit.old_text ?? ''), unixLines(edit.new_text)]
  const diff = (patch: string): FileDiff => ({ path: edit.path, patch })

  if (edit.insert_line != null) {
    if (!before) return diff(unplaced('', added))
    return diff(
      hunks(
        before,
        before
          .split('\n')
          .toSpliced(edit.insert_line - 1, 0, added)
          .join('\n'),
      ),
    )
  }
  if (before === null || (before === undefined && !removed)) return diff(created(added))
  const around = removed ? before?.split(removed) : undefined
  return diff(before && around?.length === 2 ? hunks(before, around.join(added)) : unplaced(removed, added))
}

/** One entry for every path that the patch adds, changes, deletes, or moves a file to. */
export function patchDiffs(patch: string, cwd: string | undefined): FileDiff[] {
  const [, ...sections] = `\n${unixLines(patch)}`.split(/\n\*\*\* (?=(?:Add|Update|Delete) File: )/)
  return sections.flatMap((section): FileDiff[] => {
    const [header = '', ...rest] = section.split('\n')
    const path = header.slice(header.indexOf(':') + 1).trim()
    const movedTo = rest[0]?.startsWith('*** Move to: ') ? rest[0].slice(rest[0].indexOf(':') + 1).trim() : ''
    const body = rest.filter((line) => !line.startsWith('***'))
    const before = textOnDisk(path, cwd)

    if (header.startsWith('Delete')) return [{ path, patch: before ? hunks(before, '') : '' }]
    if (header.startsWith('Add')) {
      const text = sideOf(
        body.filter((line) => line.startsWith('+')),
        '-',
      ).join('\n')
      return [{ path, patch: before ? hunks(before, text) : created(text) }]
    }
    const parts = `\n${body.join('\n')}`
      .split(/\n(?=@@)/)
      .filter(Boolean)
      .map(readHunk)
    const after = before ? applyHunks(before, parts) : undefined
    if (!before || after === undefined) {
      const changes = parts.map(({ lines }) => ['@@', ...lines].join('\n')).join('\n')
      return [...(movedTo ? [{ path, patch: '' }] : []), { path: movedTo || path, patch: changes }]
    }
    if (!movedTo) return [{ path, patch: hunks(before, after) }]
    return [
      { path, patch: hunks(before, '') },
      { path: movedTo, patch: hunks(textOnDisk(movedTo, cwd) ?? '', after) },
    ]
  })
}

type Hunk = { anchor: string; lines: string[] }

function readHunk(text: string): Hunk {
  const [header = '', ...lines] = text.split('\n')
  return {
    anchor: header.slice(2).trim(),
    lines: lines.filter(Boolean).map((line) => (/^[-+ ]/.test(line) ? line : ` ${line}`)),
  }
}

/** Undefined unless every hunk fits exactly. Cline would then guess, and the patch as written is the best account. */
function applyHunks(text: string, parts: Hunk[]): string | undefined {
  let done = ''
  let rest = `\n${text}\n`
  const pass = (length: number): void => {
    done += rest.slice(0, length)
    rest = rest.slice(length)
  }
  const deadline = performance.now() + MAX_DIFF_MS
  for (const { anchor, lines } of parts) {
    const anchored = anchor ? rest.split('\n').find((line) => line.trim() === anchor) : undefined
    if (anchored) pass(rest.indexOf(`\n${anchored}\n`) + anchored.length + 1)
    const [old, fresh] = ['+', '-'].map((sign) =>
      sideOf(lines, sign)
        .map((line) => `\n${line}`)
        .join(''),
    ) as [string, string]
    const start = rest.indexOf(`${old}\n`)
    if (start < 0 || performance.now() > deadline) return undefined
    pass(start)
    done += fresh
    rest = rest.slice(old.length)
  }
  return (done + rest).slice(1, -1)
}

function sideOf(lines: string[], without: string): string[] {
  return lines.filter((line) => !line.startsWith(without)).map((line) => line.slice(1))
}

function hunks(before: string, after: string): string {
  if (!before) return created(after)
  const patch = structuredPatch('', '', before, after, '', '', { context: 3, timeout: MAX_DIFF_MS })
  if (!patch) return unplaced(before, after)
  return patch.hunks
    .flatMap((hunk) => [`@@ -${hunk.oldStart},${hunk.oldLines} +${hunk.newStart},${hunk.newLines} @@`, ...hunk.lines])
    .join('\n')
}

function created(text: string): string {
  const lines = marked('+', text)
  return [`@@ -0,0 +1,${lines.length} @@`, ...lines].join('\n')
}

function unplaced(removed: string, added: string): string {
  return ['@@', ...marked('-', removed), ...marked('+', added)].join('\n')
}

function marked(sign: string, text: string): string[] {
  return text
    ? text
        .replace(/\n$/, '')
        .split('\n')
        .map((line) => sign + line)
    : []
}

function unixLines(text: string): string {
  return text.replaceAll('\r\n', '\n')
}

/** Null: there is no such file. Undefined: its text is not to be had. */
function textOnDisk(path: string, cwd: string | undefined): string | null | undefined {
  if (cwd === undefined) return undefined
  try {
    const file = resolve(cwd, path)
    const stats = statSync(file, { throwIfNoEntry: false })
    if (!stats) return null
    return stats.isFile() && stats.size <= MAX_FILE_BYTES ? unixLines(readFileSync(file, 'utf8')) : undefined
  } catch {
    return undefined
  }
}
