import { Check, CornerDownRight } from 'lucide-react'
import type { ReactNode } from 'react'
import type { HistoryEntry } from '../../protocol/history.js'
import { formatBytes } from '../../protocol/limits.js'
import { navigate, sessionPath } from '../state/route.js'
import { formatWhen } from '../text/format.js'
import { t } from '../text/language.js'
import { wordProblem } from '../text/server-words.js'
import { Button } from '../ui/buttons.js'
import { Original } from '../ui/messages.js'
import { hasNews, stateOf } from './filter.js'

type ActionProps = { entry: HistoryEntry; busy: boolean; look?: 'primary'; onImport: () => void }

export function EntryAction({ entry, busy, look, onImport }: ActionProps): ReactNode {
  const { sessionId, newTurns } = entry
  return sessionId && !newTurns ? (
    <Button look={look} onClick={() => navigate(sessionPath(sessionId), { continuing: true })}>
      {t.continue}
    </Button>
  ) : (
    <Button look={look} disabled={busy || !hasNews(entry)} onClick={onImport}>
      {newTurns ? t.importNew : t.import}
    </Button>
  )
}

type Props = {
  entry: HistoryEntry
  depth: number
  selected: boolean
  onSelect: () => void
  onPreview: () => void
  children: ReactNode
}

export function EntryRow({ entry, depth, selected, onSelect, onPreview, children }: Props): ReactNode {
  const { nativeSessionId, sizeBytes, problem } = entry
  const title = entry.title || nativeSessionId
  const state = stateOf(entry)
  const why = problem && wordProblem(problem, t.server)
  const facts = [
    entry.parentNativeSessionId && t.subAgent,
    formatWhen(entry.updatedAt),
    sizeBytes !== null && formatBytes(sizeBytes),
  ]
  return (
    <div className="entry">
      <input
        type="checkbox"
        aria-label={t.select(title)}
        disabled={!hasNews(entry)}
        checked={selected}
        onChange={onSelect}
      />
      {depth > 0 && <CornerDownRight className="muted" style={{ marginLeft: (Math.min(depth, 4) - 1) * 16 }} />}
      <div className="grow">
        <button type="button" className="clip entry-title" disabled={state === 'blocked'} onClick={onPreview}>
          {title}
        </button>
        <small className="row wrap">
          {facts.filter(Boolean).join(' · ')}
          {entry.imported && (
            <span className="badge idle">
              <Check /> {t.imported}
            </span>
          )}
          {entry.newTurns && <span className="badge waiting">{t.newTurns}</span>}
        </small>
        {why && <small className="bad reason">{why.text}</small>}
        <Original text={why?.original} />
      </div>
      {children}
    </div>
  )
}
