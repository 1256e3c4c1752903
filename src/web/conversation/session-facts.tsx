import { Folder, FoldVertical, GitBranch, Plug } from 'lucide-react'
import { lazy, type ReactNode } from 'react'
import type { EventOf } from '../../protocol/events.js'
import type { ContextUse, Session } from '../../protocol/values.js'
import { contextMeter, formatCost, formatTokens } from '../../protocol/wording.js'
import { api } from '../state/api.js'
import { attempt } from '../state/requests.js'
import { confirmShown } from '../state/turns.js'
import { baseName } from '../text/format.js'
import { t } from '../text/language.js'
import { translate } from '../text/server-words.js'
import { Button } from '../ui/buttons.js'
import { Menu, MenuItem } from '../ui/menu.js'
import { Deferred } from '../ui/messages.js'

const McpSignIn = lazy(async () => ({ default: (await import('./mcp-sign-in.js')).McpSignIn }))

function Meter({ session, context }: { session: Session; context: ContextUse }): ReactNode {
  const { percent, amount, nearlyFull } = contextMeter(context)
  const compact = (): void => attempt(confirmShown(session).then(() => api.compactSession({ session: session.id })))
  const button = (
    <Button look="quiet" className={nearlyFull ? 'meter full' : 'meter'}>
      {percent !== null && <span className="ring" style={{ backgroundImage: ringOf(percent) }} />}
      {t.context} {amount}
    </Button>
  )
  return (
    <Menu side="top" align="end" trigger={button}>
      <MenuItem icon={FoldVertical} label={t.compact} detail={t.compactDetail} onClick={compact} />
    </Menu>
  )
}

const ringOf = (percent: number): string => `conic-gradient(currentColor ${percent}%, var(--line-strong) 0)`

/** The line under the composer: where the session works, its MCP servers, and what it has used. */
export function SessionFacts({ session, mcp }: { session: Session; mcp: EventOf<'mcp'>[] }): ReactNode {
  const { cwd, project, usage, worktree, context } = session
  return (
    <div className="facts">
      <span title={worktree ? project : cwd}>
        <Folder /> {baseName(worktree ? project : cwd)}
      </span>
      {worktree && (
        <span title={worktree}>
          <GitBranch /> {t.worktree}
        </span>
      )}
      {mcp.map(({ server, status, reason }) => (
        <span
          key={server}
          className={status === 'failed' ? 'bad' : ''}
          title={reason && (t.server.sentences ? translate(reason, t.server) : reason)}
        >
          <Plug /> {server}: {t.mcp[status]}
          {reason?.includes('oneworks mcp login') && (
            <Deferred meanwhile={null}>
              <McpSignIn cwd={cwd} server={server} />
            </Deferred>
          )}
        </span>
      ))}
      <span className="grow" />
      {usage && (
        <span className="usage" title={t.tokenDetail(usage.inputTokens, usage.cacheReadTokens, usage.outputTokens)}>
          {t.tokens(formatTokens(usage.inputTokens), formatTokens(usage.outputTokens))}
          {usage.costUsd !== null && ` · ${t.estimated(formatCost(usage.costUsd))}`}
        </span>
      )}
      {context && <Meter session={session} context={context} />}
    </div>
  )
}
