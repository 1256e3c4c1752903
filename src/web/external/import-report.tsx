import type { ReactNode } from 'react'
import { t } from '../text/language.js'
import { wordProblem } from '../text/server-words.js'
import { Notice, ProblemNotice } from '../ui/messages.js'
import type { ImportState } from './import-run.js'

const LISTED = 5

export function ImportReport({ update }: { update: ImportState }): ReactNode {
  if (update.type === 'failure') return <ProblemNotice problem={update.problem} />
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
    .map(({ nativeSessionId, problem }) => `${nativeSessionId}: ${wordProblem(problem, t.server).text}`)
  const unread = (update.result.problems ?? []).map((problem) => wordProblem(problem, t.server).text)
  const lines = [
    t.importedCount(update.result.imported.length),
    ...(failed.length ? [t.skippedCount(failed.length), ...reasons] : []),
    ...unread,
  ]
  return <Notice level={lines.length > 1 ? 'warning' : 'info'} role="status" text={lines.join('\n')} />
}
