import { Folder, Plug } from 'lucide-react'
import type { ReactNode } from 'react'
import type { EventOf } from '../../protocol/events.js'
import type { Session } from '../../protocol/values.js'
import { baseName, formatCost, formatCount } from '../text/format.js'
import { t } from '../text/language.js'

/** The line under the composer: where the session works, its MCP servers, and what it has used. */
export function SessionFacts({ session: { cwd, usage }, mcp }: { session: Session; mcp: EventOf<'mcp'>[] }): ReactNode {
  return (
    <p className="facts">
      <span title={cwd}>
        <Folder /> {baseName(cwd)}
      </span>
      {mcp.map(({ server, status, reason }) => (
        <span key={server} className={status === 'failed' ? 'bad' : ''} title={reason}>
          <Plug /> {server}: {t.mcp[status]}
        </span>
      ))}
      {usage && (
        <span className="usage" title={t.tokenDetail(usage.inputTokens, usage.cacheReadTokens, usage.outputTokens)}>
          {t.tokens(formatCount(usage.inputTokens), formatCount(usage.outputTokens))}
          {usage.costUsd !== null && ` · ${formatCost(usage.costUsd)}`}
        </span>
      )}
    </p>
  )
}
