import { distance } from 'fastest-levenshtein'
import { clipped, editFailed } from './failure.js'
import { isPaceLine, pace } from './pace.js'
import type { Hunk } from './patch-format.js'
import type { Splice } from './splice.js'
import type { TextFile } from './text-file.js'

/** How alike a hunk and its place must be, as in Cline. */
const MIN_LIKENESS = 0.66
/** Good surroundings must not carry the removal of a line that the model never saw. */
const MIN_REMOVED_LIKENESS = 0.5
/** Comparing costs the product of two lengths. These bound one comparison, and all of them for a hunk. */
const MAX_LOOSE_CHARS = 8000
const MAX_LOOSE_WORK = 2e10

/** Without the differences that models introduce as they copy: typographic punctuation and escaped quotes. */
function plain(line: string): string {
  if (!/[\\\u0080-\uffff]/.test(line)) return line
  return line
    .normalize('NFC')
    .replace(/[\u2010-\u2014\u2212]/g, '-')
    .replace(/[\u201c-\u201e«»]/g, '"')
    .replace(/[\u2018\u2019\u201b]/g, "'")
    .replace(/[\u00a0\u202f]/g, ' ')
    .replace(/\\([`'"])/g, '$1')
}

/** From the strictest. */
const SPACINGS: ((line: string) => string)[] = [(line) => line, (line) => line.trimEnd(), (line) => line.trim()]

/** Finds each hunk below the one before it. With `loose`, one that fits nowhere goes where it is most alike. */
export async function placeHunks(file: TextFile, hunks: Hunk[], loose: boolean): Promise<Splice[]> {
  const lines: string[] = []
  for (const line of file.lines) if (isPaceLine(lines.push(plain(line)))) await pace()
  const end = lines.at(-1) === '' ? lines.length - 1 : lines.length
  const splices: Splice[] = []
  let from = 0

  for (const [number, hunk] of hunks.entries()) {
    const old = hunk.lines.filter((line) => !line.startsWith('+'))
    const wanted = old.map((line) => plain(file.asTyped(line.slice(1))))
    const anchor = hunk.anchor ? await findWith(lines, [plain(hunk.anchor)], from, (line) => line.trim()) : undefined
    const below = anchor === undefined ? from : anchor + 1
    // A hunk may repeat its anchor as its own first line.
    const starts = new Set([hunk.atEnd ? Math.max(below, end - wanted.length) : below, below, anchor ?? below])
    let at: number | undefined
    for (const start of starts) for (const spacing of SPACINGS) at ??= await findWith(lines, wanted, start, spacing)
    if (loose) at ??= await findAlike(lines, wanted, anchor ?? from, old)
    if (at === undefined)
      throw editFailed(
        `Hunk ${number + 1} does not match ${file.path}. Read the file again, and keep the hunks in its order. ` +
          `These lines were not found:\n${clipped(wanted.join('\n'), 600)}`,
      )

    let open: Splice | undefined
    for (const line of hunk.lines) {
      if (line.startsWith(' ')) open = undefined
      else if (!open) {
        open = { at, remove: 0, insert: [] }
        splices.push(open)
      }
      if (line.startsWith('+')) open?.insert.push(file.asTyped(line.slice(1)))
      else {
        if (open) open.remove++
        at++
      }
    }
    from = at
  }
  return splices
}

async function findWith(
  lines: string[],
  wanted: string[],
  from: number,
  spacing: (line: string) => string,
): Promise<number | undefined> {
  const spaced = wanted.map(spacing)
  let steps = 0
  await pace()
  for (let at = from; at + spaced.length <= lines.length; at++) {
    let same = 0
    while (same < spaced.length && spacing(lines[at + same] as string) === spaced[same]) same++
    if (same === spaced.length) return at
    steps += same + 1
    if (steps > 2048) {
      steps = 0
      await pace()
    }
  }
  return undefined
}

/** The best place. Cline takes the first that is good enough, which is often a line too early. */
async function findAlike(lines: string[], wanted: string[], from: number, old: string[]): Promise<number | undefined> {
  const text = wanted.join('\n')
  if (text.length > MAX_LOOSE_CHARS || text.length ** 2 * (lines.length - from) > MAX_LOOSE_WORK) return undefined
  let best: { at: number; score: number } | undefined
  for (let at = from; at + wanted.length <= lines.length; at++) {
    await pace()
    const score = likeness(lines.slice(at, at + wanted.length).join('\n'), text)
    if (score >= MIN_LIKENESS && score > (best?.score ?? 0)) best = { at, score }
  }
  if (!best) return undefined
  const { at } = best
  const isSafe = (line: string, index: number): boolean =>
    !old[index]?.startsWith('-') || likeness(line.trim(), (lines[at + index] as string).trim()) >= MIN_REMOVED_LIKENESS
  return wanted.every(isSafe) ? at : undefined
}

/** From 0 to 1. Texts whose lengths alone rule out a match are not compared. */
function likeness(a: string, b: string): number {
  const longer = Math.max(a.length, b.length)
  if (Math.min(a.length, b.length) < longer * MIN_REMOVED_LIKENESS) return 0
  return longer ? (longer - distance(a, b)) / longer : 1
}
