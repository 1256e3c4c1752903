import type { SearchHit } from '../../protocol/history.js'
import type { Session } from '../../protocol/values.js'
import { groupBy, nest } from '../ui/collections.js'

export type Row = { key: string } & (
  | { type: 'waiting'; count: number }
  | { type: 'project'; project: string; count: number; open: boolean }
  | { type: 'session'; session: Session; depth: number; snippet?: string }
)

const newestFirst = (a: Session, b: Session): number =>
  Number(a.updatedAt < b.updatedAt) - Number(a.updatedAt > b.updatedAt)

/** Sessions that need a person come first, so that none hides in a closed project or far down the list. */
export function listRows(sessions: Iterable<Session>, closed: ReadonlySet<string>): Row[] {
  const sections = groupBy([...sessions].sort(newestFirst), (each) => (each.status === 'waiting' ? null : each.project))
  const rowsOf = (members: Session[]): Row[] =>
    nest(
      members,
      (session) => session.id,
      (session) => session.parentId,
    ).map(({ node, depth }) => ({ type: 'session', key: node.id, session: node, depth }))
  return [...sections]
    .sort(([a], [b]) => Number(b === null) - Number(a === null))
    .flatMap(([project, members]): Row[] => {
      const count = members.length
      if (project === null) return [{ type: 'waiting', key: 'waiting', count }, ...rowsOf(members)]
      const open = !closed.has(project)
      return [{ type: 'project', key: project, project, count, open }, ...(open ? rowsOf(members) : [])]
    })
}

/** Titles match at once; `hits` adds the sessions whose text matches. */
export function searchRows(sessions: Iterable<Session>, query: string, hits: SearchHit[]): Row[] {
  const snippets = new Map(hits.map((hit) => [hit.sessionId, hit.snippet]))
  const wanted = query.toLowerCase()
  return [...sessions]
    .filter(({ id, name, title }) => snippets.has(id) || `${name ?? ''}\n${title}`.toLowerCase().includes(wanted))
    .sort(newestFirst)
    .map((session) => ({ type: 'session', key: session.id, session, depth: 0, snippet: snippets.get(session.id) }))
}
