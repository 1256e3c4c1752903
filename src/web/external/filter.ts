import type { HistoryEntry } from '../../protocol/history.js'
import { type Branch, groupBy, nest } from '../ui/collections.js'

export const STATES = ['all', 'new', 'imported', 'blocked'] as const
export type Filter = { query: string; folder: string; state: (typeof STATES)[number]; subAgents: boolean }
export type Row = { folder: string; count: number } | Branch<HistoryEntry>

export function stateOf(entry: HistoryEntry): Exclude<Filter['state'], 'all'> {
  if (entry.imported) return 'imported'
  return entry.importable ? 'new' : 'blocked'
}

/** Whether an import would bring anything. */
export const hasNews = (entry: HistoryEntry): boolean => entry.newTurns || stateOf(entry) === 'new'

export function matching(entries: HistoryEntry[], { query, folder, state, subAgents }: Filter): HistoryEntry[] {
  const wanted = query.trim().toLowerCase()
  return entries.filter(
    (entry) =>
      (!folder || entry.cwd === folder) &&
      (state === 'all' || stateOf(entry) === state || (state === 'new' && entry.newTurns)) &&
      (subAgents || entry.parentNativeSessionId === null) &&
      `${entry.title}\n${entry.cwd}\n${entry.nativeSessionId}`.toLowerCase().includes(wanted),
  )
}

export function toRows(entries: HistoryEntry[]): Row[] {
  return [...groupBy(entries, (entry) => entry.cwd)].flatMap(([folder, members]) => [
    { folder, count: members.length },
    ...nest(
      members,
      (entry) => entry.nativeSessionId,
      (entry) => entry.parentNativeSessionId,
    ),
  ])
}
