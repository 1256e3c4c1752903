import type { SearchHit } from '../../protocol/history.js'
import type { Session } from '../../protocol/values.js'
import { groupBy, nest } from '../ui/collections.js'

export type Row = { key: string } & (
  | { type: 'waiting'; count: number }
  | { type: 'project'; project: string; count: number; open: boolean }
  | { type: 'session'; session: Session; depth: number; hit?: SearchHit }
  | { type: 'more' }
)

const newestFirst = (a: Session, b: Session): number =>
  Number(a.updatedAt < b.updatedAt) - Number(a.updatedAt > b.updatedAt)

/**
 * Sessions that need a person come first, so that none hides in a closed project or far down the list. A sub-agent
 * goes wherever its parent goes.
 */
export function listRows(sessions: Iterable<Session>, closed: ReadonlySet<string>): Row[] {
  const families: (Row & { type: 'session' })[][] = []
  const branches = nest(
    [...sessions].sort(newestFirst),
    (session) => session.id,
    (session) => session.parentId,
  )
  for (const { node, depth } of branches) {
    if (depth === 0) families.push([])
    families.at(-1)?.push({ type: 'session', key: node.id, session: node, depth })
  }
  const sections = groupBy(families, (family) =>
    family.some(({ session }) => session.status === 'waiting') ? null : (family[0]?.session.project ?? ''),
  )
  return [...sections]
    .sort(([a], [b]) => Number(b === null) - Number(a === null))
    .flatMap(([project, members]): Row[] => {
      const count = members.length
      if (project === null) return [{ type: 'waiting', key: 'waiting', count }, ...members.flat()]
      const open = !closed.has(project)
      return [{ type: 'project', key: project, project, count, open }, ...(open ? members.flat() : [])]
    })
}

/** Titles match at once; `hits` adds the sessions whose text matches, the first `limit` of them. */
export function searchRows(sessions: Iterable<Session>, query: string, hits: SearchHit[], limit: number): Row[] {
  const found = new Map(hits.slice(0, limit).map((hit) => [hit.sessionId, hit]))
  const wanted = query.toLowerCase()
  const rows = [...sessions]
    .filter(({ id, name, title }) => found.has(id) || `${name ?? ''}\n${title}`.toLowerCase().includes(wanted))
    .sort(newestFirst)
    .map((session): Row => ({ type: 'session', key: session.id, session, depth: 0, hit: found.get(session.id) }))
  return hits.length > limit ? [...rows, { type: 'more', key: 'more' }] : rows
}
