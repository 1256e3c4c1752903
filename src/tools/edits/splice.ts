import { diffArrays } from 'diff'
import { pace } from './pace.js'

/** Replaces `remove` lines from index `at`. A file's splices are in order, and do not overlap. */
export type Splice = { at: number; remove: number; insert: string[] }

/** Bounds the time of a comparison by its work, so that one edit always gives one diff. */
const MAX_DIFFERING_LINES = 300

/** The same change without the lines that it only repeats, which so keep their bytes and stay out of the diff. */
export async function narrowed(lines: string[], splices: Splice[]): Promise<Splice[]> {
  const result: Splice[] = []
  for (const { at, remove, insert } of splices) {
    await pace()
    const most = Math.min(remove, insert.length)
    let [head, tail] = [0, 0]
    while (head < most && lines[at + head] === insert[head]) head++
    while (head + tail < most && lines[at + remove - 1 - tail] === insert.at(-1 - tail)) tail++
    const [old, fresh] = [lines.slice(at + head, at + remove - tail), insert.slice(head, insert.length - tail)]
    const parts = diffArrays(old, fresh, { maxEditLength: MAX_DIFFERING_LINES }) ?? [
      { added: false, removed: true, value: old },
      { added: true, removed: false, value: fresh },
    ]
    let index = at + head
    for (const { added, removed, value } of parts) {
      if (value.length && (added || removed)) {
        let last = result.at(-1)
        if (!last || last.at + last.remove !== index) {
          last = { at: index, remove: 0, insert: [] }
          result.push(last)
        }
        if (added) last.insert = last.insert.concat(value)
        else last.remove += value.length
      }
      if (!added) index += value.length
    }
  }
  return result
}
