import { CornerDownRight, GitBranch, GitFork } from 'lucide-react'
import { memo, type ReactNode } from 'react'
import { patternOf } from '../conversation/match.js'
import { sessionPath, useRoute } from '../state/route.js'
import { formatWhen, titleOf } from '../text/format.js'
import { t } from '../text/language.js'
import { Link } from '../ui/buttons.js'
import { StatusMark } from '../ui/status-mark.js'
import type { Row } from './rows.js'

/** So few that even wide characters leave the match on the first of the snippet's two lines. */
const LEAD_IN = 12

function Snippet({ text, query }: { text: string; query: string }): ReactNode {
  const found = patternOf(query).exec(text)
  if (!found) return <small className="snippet">{text}</small>
  const before = [...text.slice(0, found.index)]
  return (
    <small className="snippet">
      {before.length > LEAD_IN && '…'}
      {before.slice(-LEAD_IN).join('')}
      <b>{found[0]}</b>
      {text.slice(found.index + found[0].length)}
    </small>
  )
}

type Props = { row: Row & { type: 'session' }; query: string; projectName?: string }

export const SessionRow = memo(function SessionRow({
  row: { session, depth, hit },
  query,
  projectName,
}: Props): ReactNode {
  const { id, status } = session
  const route = useRoute()
  return (
    <Link
      href={sessionPath(id, hit?.seq ? { text: query, seq: hit.seq } : undefined)}
      className="session-row"
      aria-current={route.page === 'session' && route.id === id ? 'page' : undefined}
      title={titleOf(session)}
    >
      {session.parentId && (
        <CornerDownRight role="img" aria-label={t.subAgent} style={{ marginLeft: Math.min(depth, 4) * 12 }} />
      )}
      <StatusMark status={status} />
      <span className="grow">
        <span className="clip">{titleOf(session)}</span>
        {session.forkOf && (
          <small className="row origin">
            <GitFork /> {t.forkNamed(id.slice(0, 6))}
          </small>
        )}
        {hit && <Snippet text={hit.snippet} query={query} />}
      </span>
      {session.worktree && !session.parentId && <GitBranch role="img" aria-label={t.worktree} />}
      <small className="clip when">
        {status === 'waiting' && !depth ? projectName : formatWhen(session.updatedAt)}
      </small>
    </Link>
  )
})
