import type { ReactNode } from 'react'
import type { SessionStatus } from '../../protocol/values.js'
import { useOnline } from '../state/session-list.js'
import { t } from '../text/language.js'
import { Spinner } from './messages.js'

/** With the server away, nobody knows what a session is doing. */
const useKnown = (status: SessionStatus): SessionStatus | 'offline' => (useOnline() ? status : 'offline')

export function StatusMark({ status }: { status: SessionStatus }): ReactNode {
  const known = useKnown(status)
  return (
    <span className={`status-mark ${known}`} role="img" aria-label={t.status[known]} title={t.status[known]}>
      {/^(dormant|idle|waiting|offline)$/.test(known) ? <span className="dot" /> : <Spinner />}
    </span>
  )
}

export function StatusBadge({ status }: { status: SessionStatus }): ReactNode {
  const known = useKnown(status)
  return <span className={`badge ${known}`}>{t.status[known]}</span>
}
