import { Ban, Check, ChevronRight, CircleSlash, Clock, MessageCircleQuestionMark, X } from 'lucide-react'
import { type ReactNode, use, useState } from 'react'
import type { ToolItem } from '../../protocol/transcript.js'
import { sessionPath } from '../state/route.js'
import { useSession } from '../state/session-list.js'
import { relativeTo } from '../text/format.js'
import { t } from '../text/language.js'
import { wordReason } from '../text/problems.js'
import { Link } from '../ui/buttons.js'
import { Picture } from '../ui/files.js'
import { Sentence, Spinner } from '../ui/messages.js'
import { StatusMark } from '../ui/status-mark.js'
import { CallDetail, TOOL_ICONS } from './call-detail.js'
import { Code } from './code.js'
import { DiffCount, totalsOf } from './diff.js'
import { Revealed } from './match.js'
import { Output } from './output.js'

const STATUS_ICONS = {
  pending: Clock,
  running: Spinner,
  completed: Check,
  failed: X,
  rejected: Ban,
  interrupted: CircleSlash,
}

function SubAgent({ name, childId }: { name: string; childId: string }): ReactNode {
  const child = useSession(childId)
  if (!child) return <p className="tool-row muted">{name}</p>
  return (
    <Link href={sessionPath(childId)} className="tool-row">
      <StatusMark status={child.status} />
      <span className="verb clip">{name}</span>{' '}
      <span className="grow clip muted">{child.title !== name && child.title}</span>
      <ChevronRight className="chevron" />
    </Link>
  )
}

export function ToolCard({ item, cwd }: { item: ToolItem; cwd: string }): ReactNode {
  const { toolKind: kind, status, diffs = [], subjects, by, reason } = item
  const revealed = use(Revealed)
  const [chosen, setChosen] = useState<boolean | undefined>(revealed || undefined)
  const rejected = status === 'rejected'
  const open =
    chosen ??
    (status === 'failed' || (!rejected && (kind === 'edit' || kind === 'execute' || item.name === 'ask_question')))
  const question = item.name === 'ask_question'
  const [Icon, StatusIcon] = [question ? MessageCircleQuestionMark : TOOL_ICONS[kind], STATUS_ICONS[status]]
  const summary = subjects.map((subject) => (kind === 'execute' ? subject : relativeTo(cwd, subject))).join(', ')
  const saidInHeading = !diffs.length && subjects.length === 1 && /^.{1,200}$/.test(summary)
  // The heading says that a person refused. Their own words, if any, follow a colon.
  const why = rejected && reason && (by === 'user' ? /: (.*)/s.exec(reason)?.[1] : wordReason(reason))
  const needless = (rejected && reason) || (status === 'completed' && diffs.length > 0)
  const output = needless && !revealed ? '' : item.text
  return (
    <div className={`tool ${status}`}>
      <button type="button" className="tool-head" aria-expanded={open} onClick={() => setChosen(!open)}>
        <Icon />
        <span className="verb clip">{kind === 'other' ? (t.ownTools[item.name] ?? item.name) : t.tools[kind]}</span>
        <code className={open && saidInHeading ? 'grow plain-text' : 'grow clip'}>
          <Code text={summary.slice(0, 200)} />
        </code>
        {diffs.length > 0 && <DiffCount {...totalsOf(diffs)} />}
        <span className="tool-status">
          <StatusIcon />{' '}
          <span className={status === 'completed' ? 'unseen' : ''}>
            {rejected && by ? t.rejectedBy[by] : t.toolStatus[status]}
          </span>
        </span>
        <ChevronRight className="chevron" />
      </button>
      {why && (
        <p className="tool-row muted plain-text">
          <span>
            <Sentence text={why} />
          </span>
        </p>
      )}
      {item.agents?.map((agent) => (
        <SubAgent key={agent.childId} {...agent} />
      ))}
      {open && (
        <div className="tool-body">
          {!saidInHeading && <CallDetail call={{ ...item, kind }} cwd={cwd} />}
          {output.trim() && <Output text={output} limit={14} tail={kind === 'execute'} />}
          {item.images?.map((image, index) => (
            <Picture key={index} image={image} />
          ))}
        </div>
      )}
    </div>
  )
}
