import { diffArrays } from 'diff'

/** A larger file gets no patch and no merge. */
export const MAX_TEXT_BYTES = 2 * 1024 * 1024
/** Past this many moved lines the search stops, and all between the first and last difference counts as replaced. */
const MAX_EDITS = 500
const CONTEXT = 3

/** The old lines from `from` up to `to` become `lines`. */
export type Replacement = { from: number; to: number; lines: string[] }

/** Each line with its ending, a character for each byte, so that no encoding is assumed. Undefined if it is binary. */
export function linesOf(bytes: Buffer | undefined): string[] | undefined {
  if (!bytes || bytes.includes(0)) return undefined
  return bytes.toString('latin1').match(/[^\n]*\n|[^\n]+/g) ?? []
}

export function replacements(old: string[], fresh: string[]): Replacement[] {
  let [start, oldEnd, freshEnd] = [0, old.length, fresh.length]
  while (start < oldEnd && start < freshEnd && old[start] === fresh[start]) start++
  while (start < oldEnd && start < freshEnd && old[oldEnd - 1] === fresh[freshEnd - 1]) {
    oldEnd--
    freshEnd--
  }
  const [oldPart, freshPart] = [old.slice(start, oldEnd), fresh.slice(start, freshEnd)]
  // A line that the other side lacks cannot match. Without those, most rewrites are quick to compare.
  const shared = (lines: string[], other: Set<string>): number[] =>
    lines.map((line, at) => (other.has(line) ? start + at : -1)).filter((at) => at >= 0)
  const [inOld, inFresh] = [shared(oldPart, new Set(freshPart)), shared(freshPart, new Set(oldPart))]
  const sides = [inOld.map((at) => old[at]), inFresh.map((at) => fresh[at])] as const
  const found: Replacement[] = []
  let [from, freshFrom, x, y] = [start, start, 0, 0]
  const match = (to: number, freshTo: number): void => {
    if (to > from || freshTo > freshFrom) found.push({ from, to, lines: fresh.slice(freshFrom, freshTo) })
    from = to + 1
    freshFrom = freshTo + 1
  }
  for (const { added, removed, count } of diffArrays(...sides, { maxEditLength: MAX_EDITS }) ?? []) {
    if (added) y += count
    else if (removed) x += count
    else for (let n = 0; n < count; n++) match(inOld[x++] ?? 0, inFresh[y++] ?? 0)
  }
  match(oldEnd, freshEnd)
  return found
}

/** Both sides' changes to `base`. As in git, two that overlap or touch clash unless they are the same: then undefined. */
export function merge(base: string[], one: string[], other: string[]): string | undefined {
  const all = [...replacements(base, one), ...replacements(base, other)].sort((a, b) => a.from - b.from)
  let text = ''
  let last: Replacement | undefined
  for (const next of all) {
    if (last && next.from <= last.to) {
      if (next.from === last.from && next.to === last.to && next.lines.join('') === last.lines.join('')) continue
      return undefined
    }
    text += base.slice(last?.to ?? 0, next.from).join('') + next.lines.join('')
    last = next
  }
  return text + base.slice(last?.to ?? 0).join('')
}

/** Unified diff hunks, from `@@` on. */
export function patchOf(old: string[], changes: Replacement[]): string {
  const marked = (sign: string, lines: string[]): string =>
    lines.map((line) => sign + (line.endsWith('\n') ? line : `${line}\n\\ No newline at end of file\n`)).join('')
  const range = (start: number, count: number): string => `${count ? start + 1 : start},${count}`
  let [patch, body] = ['', '']
  let [start, shift, growth] = [0, 0, 0]
  for (const [at, { from, to, lines }] of changes.entries()) {
    if (!body) start = Math.max(0, from - CONTEXT)
    body += marked(' ', old.slice(body ? changes[at - 1]?.to : start, from))
    body += marked('-', old.slice(from, to)) + marked('+', lines)
    growth += lines.length - (to - from)
    if ((changes[at + 1]?.from ?? Infinity) - to <= 2 * CONTEXT) continue
    const end = Math.min(old.length, to + CONTEXT)
    patch += `@@ -${range(start, end - start)} +${range(start + shift, end - start + growth)} @@\n`
    patch += body + marked(' ', old.slice(to, end))
    shift += growth
    growth = 0
    body = ''
  }
  return Buffer.from(patch.slice(0, -1), 'latin1').toString()
}
