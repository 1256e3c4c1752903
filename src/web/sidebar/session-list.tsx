import { ChevronRight, CornerDownRight } from 'lucide-react'
import { type ReactElement, type ReactNode, useCallback, useMemo, useState } from 'react'
import { VList } from 'virtua'
import type { SessionStatus } from '../../protocol/values.js'
import { api, pause } from '../state/api.js'
import { useLoaded } from '../state/requests.js'
import { path, sessionPath } from '../state/route.js'
import { connection, sessions } from '../state/session-list.js'
import { useStore } from '../state/store.js'
import { baseName, formatWhen, titleOf } from '../text/format.js'
import { t } from '../text/language.js'
import { Link } from '../ui/buttons.js'
import { toggled } from '../ui/collections.js'
import { Loading, ProblemNotice, Spinner } from '../ui/messages.js'
import { listRows, type Row, searchRows } from './rows.js'

function StatusMark({ status }: { status: SessionStatus }): ReactNode {
  const still = status === 'dormant' || status === 'idle' || status === 'waiting'
  return (
    <span className={`status-mark ${status}`} role="img" aria-label={t.status[status]} title={t.status[status]}>
      {still ? <span className="dot" /> : <Spinner />}
    </span>
  )
}

function SessionRow({ row: { session, depth, snippet } }: { row: Row & { type: 'session' } }): ReactNode {
  const href = sessionPath(session.id)
  const current = useStore(path) === href
  return (
    <Link href={href} className="session-row" aria-current={current ? 'page' : undefined} title={titleOf(session)}>
      {depth > 0 && (
        <CornerDownRight role="img" aria-label={t.subAgent} style={{ marginLeft: Math.min(depth, 4) * 12 }} />
      )}
      <StatusMark status={session.status} />
      <span className="grow">
        <span className="clip">{titleOf(session)}</span>
        {snippet && <small className="snippet">{snippet}</small>}
      </span>
      <small className="clip when">
        {session.status === 'waiting' ? baseName(session.project) : formatWhen(session.updatedAt)}
      </small>
    </Link>
  )
}

export function SessionList({ query }: { query: string }): ReactNode {
  const all = useStore(sessions)
  const connecting = useStore(connection) === 'connecting'
  const [closed, setClosed] = useState<ReadonlySet<string>>(new Set())
  const hits = useLoaded(
    useCallback(
      async (signal: AbortSignal) =>
        query ? pause(150).then(() => api.search({ text: query, limit: 200 }, signal)) : [],
      [query],
    ),
  )
  const rows = useMemo(
    () => (query ? searchRows(all.values(), query, hits.value ?? []) : listRows(all.values(), closed)),
    [all, closed, query, hits.value],
  )

  const draw = (row: Row): ReactElement => {
    if (row.type === 'session') return <SessionRow key={row.key} row={row} />
    if (row.type === 'waiting') {
      return (
        <p key={row.key} className="section-row waiting">
          <span className="grow">{t.status.waiting}</span> <span className="count">{row.count}</span>
        </p>
      )
    }
    const { project } = row
    return (
      <button
        key={row.key}
        type="button"
        className="section-row"
        title={project}
        aria-expanded={row.open}
        onClick={() => setClosed(toggled(closed, project))}
      >
        <ChevronRight className="chevron" />
        <span className="grow clip">{baseName(project)}</span> <span className="count">{row.count}</span>
      </button>
    )
  }

  if (rows.length) {
    return (
      <VList className="session-list" data={rows}>
        {draw}
      </VList>
    )
  }
  if (hits.problem) return <ProblemNotice problem={hits.problem} />
  if (connecting || (query && !hits.value)) return <Loading />
  return <p className="list-note">{query ? t.noMatches : t.noSessions}</p>
}
