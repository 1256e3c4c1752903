import { ChevronRight } from 'lucide-react'
import { type ReactElement, type ReactNode, useCallback, useEffect, useMemo, useRef, useState } from 'react'
import { VList } from 'virtua'
import { api, pause } from '../state/api.js'
import { useLoaded } from '../state/requests.js'
import { connection, sessions } from '../state/session-list.js'
import { preference, useStore } from '../state/store.js'
import { distinctNames } from '../text/folder-names.js'
import { t } from '../text/language.js'
import { Button } from '../ui/buttons.js'
import { toggled } from '../ui/collections.js'
import { Loading, ProblemNotice } from '../ui/messages.js'
import { listRows, type Row, searchRows } from './rows.js'
import { SessionRow } from './session-row.js'

const PAGE_HITS = 200
/** One project a line. */
const closedProjects = preference<string>('closed-projects', '')

/** Searches again as sessions change, at most once a second. */
function useHits(query: string) {
  const [more, setMore] = useState({ query, limit: PAGE_HITS })
  const limit = more.query === query ? more.limit : PAGE_HITS
  const wanted = useRef(limit)
  wanted.current = limit
  const load = useCallback(
    async (signal: AbortSignal) =>
      query ? pause(150).then(() => api.search({ text: query, limit: wanted.current + 1 }, signal)) : [],
    [query],
  )
  const hits = useLoaded(load, limit)
  const { reload } = hits
  useEffect(() => {
    if (!query) return
    let searched = sessions.value
    const timer = setInterval(() => {
      if (searched !== sessions.value) reload()
      searched = sessions.value
    }, 1000)
    return () => clearInterval(timer)
  }, [query, reload])
  return { ...hits, limit, showMore: () => setMore({ query, limit: limit + PAGE_HITS }) }
}

export function SessionList({ query }: { query: string }): ReactNode {
  const all = useStore(sessions)
  const connecting = useStore(connection) === 'connecting'
  const closedText = useStore(closedProjects)
  const closed = useMemo(() => new Set(closedText.split('\n').filter(Boolean)), [closedText])
  const hits = useHits(query)
  const names = useMemo(() => distinctNames([...all.values()].map(({ project }) => project)), [all])
  const rows = useMemo(
    () => (query ? searchRows(all.values(), query, hits.value ?? [], hits.limit) : listRows(all.values(), closed)),
    [all, closed, query, hits.value, hits.limit],
  )

  const draw = (row: Row): ReactElement => {
    switch (row.type) {
      case 'session':
        return <SessionRow key={row.key} row={row} query={query} projectName={names.get(row.session.project)} />
      case 'more':
        return (
          <Button key={row.key} look="quiet" className="more-hits" onClick={hits.showMore}>
            {t.moreHits}
          </Button>
        )
      case 'waiting':
        return (
          <p key={row.key} className="section-row waiting">
            <span className="grow">{t.status.waiting}</span> <span className="count">{row.count}</span>
          </p>
        )
      case 'project':
        return (
          <button
            key={row.key}
            type="button"
            className="section-row"
            title={row.project}
            aria-expanded={row.open}
            onClick={() => closedProjects.set([...toggled(closed, row.project)].join('\n'))}
          >
            <ChevronRight className="chevron" />
            <span className="grow clip">{names.get(row.project)}</span> <span className="count">{row.count}</span>
          </button>
        )
    }
  }

  if (hits.problem) return <ProblemNotice problem={hits.problem} />
  if (rows.length) {
    return (
      <VList className="session-list" data={rows}>
        {draw}
      </VList>
    )
  }
  if (connecting || (query && !hits.value)) return <Loading />
  return <p className="list-note">{query ? t.noMatches : t.noSessions}</p>
}
