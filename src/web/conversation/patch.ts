export type PatchLine = { kind: 'added' | 'removed' | 'same' | 'gap'; text: string; number?: number }

/** Numbers follow the new file, and the old for removed lines. A bare `@@` starts a hunk with no known place. */
export function readPatch(patch: string): PatchLine[] {
  const lines: PatchLine[] = []
  let [before, after] = [Number.NaN, Number.NaN]
  for (const line of patch ? patch.replace(/\n$/, '').split('\n') : []) {
    if (line.startsWith('@@')) {
      const place = /^@@ -(\d+)\S* \+(\d+)/.exec(line)
      before = Number(place?.[1])
      after = Number(place?.[2])
      if (lines.length) lines.push({ kind: 'gap', text: '' })
    } else if (line.startsWith('\\')) {
      lines.push({ kind: 'gap', text: line.slice(2) })
    } else {
      const kind = line.startsWith('+') ? 'added' : line.startsWith('-') ? 'removed' : 'same'
      lines.push({ kind, text: line.slice(1), number: (kind === 'removed' ? before : after) || undefined })
      if (kind !== 'added') before++
      if (kind !== 'removed') after++
    }
  }
  return lines
}
