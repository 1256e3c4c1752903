import type { ReactNode } from 'react'
import type { ImportUpdate } from '../../protocol/history.js'
import { t } from '../text/language.js'
import { Notice } from '../ui/messages.js'

const LISTED = 5

export function ImportReport({ update }: { update: ImportUpdate }): ReactNode {
  if (update.type === 'progress') {
    return (
      <label className="row muted">
        {t.importing(update.done, update.total)}
        <progress className="grow" value={update.done} max={update.total} />
      </label>
    )
  }
  const failed = update.result.skipped.filter(({ problem }) => problem.code !== 'already_imported')
  const reasons = failed
    .slice(0, LISTED)
    .map(({ nativeSessionId, problem }) => `${nativeSessionId}: ${problem.message}`)
  const lines = [
    t.importedCount(update.result.imported.length),
    ...(failed.length ? [t.skippedCount(failed.length), ...reasons] : []),
  ]
  return <Notice level={failed.length ? 'warning' : 'info'} role="status" text={lines.join('\n')} />
}
