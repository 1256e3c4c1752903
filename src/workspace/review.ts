import type { Diff } from '../protocol/changes.js'
import type { Contents } from './contents.js'
import { toText } from './file-names.js'
import { linesOf, MAX_TEXT_BYTES, patchOf, replacements } from './lines.js'
import { due, pause } from './pace.js'
import { carry } from './restore-plan.js'
import { type Change, chainsOf, hasBytes, isLink, reversed, same, type Version } from './version.js'

/** The patches of one answer together. Files after that come without one. */
const MAX_PATCH_CHARACTERS = 8 * 1024 * 1024

/** The files that these changes add up to, without what the person did to them in between. */
export async function review(changes: Change[], contents: Contents, withPatches: boolean): Promise<Diff['files']> {
  const chains = await chainsOf(changes)
  const files: Diff['files'] = []
  let room = withPatches ? MAX_PATCH_CHARACTERS : 0
  for (const path of [...chains.keys()].sort()) {
    if (due()) await pause()
    const [before, after] = endsOf(chains.get(path) ?? [], contents)
    if (same(before, after)) continue
    const [old, fresh] = [before, after].map((side) => (side ? linesOf(contents.read(side.id, MAX_TEXT_BYTES)) : []))
    const parts = old && fresh ? replacements(old, fresh) : undefined
    const patch = old && parts && room > 0 ? patchOf(old, parts) : null
    room -= patch?.length ?? 0
    files.push({
      path: toText(path),
      status: !before ? 'added' : after ? 'modified' : 'deleted',
      added: parts?.reduce((sum, { lines }) => sum + lines.length, 0) ?? 0,
      removed: parts?.reduce((sum, { from, to }) => sum + to - from, 0) ?? 0,
      patch,
      oldMode: modeOf(before),
      newMode: modeOf(after),
    })
  }
  return files
}

/** As git writes it, which gives a link no permissions. */
function modeOf(version: Version | null): string | null {
  return version && (isLink(version) ? '120000' : version.mode.toString(8))
}

/** The file as the agent left it, and that same file with the agent's changes taken out. */
function endsOf(chain: Change[], contents: Contents): [Version | null, Version | null] {
  const after = chain.at(-1)?.after ?? null
  let before = after
  for (const change of chain.toReversed()) {
    const result = carry(reversed(change), before, contents)
    before = result === undefined ? change.before : result
  }
  return [hasBytes(before) ? before : null, hasBytes(after) ? after : null]
}
