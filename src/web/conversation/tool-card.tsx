import { Ban, Check, ChevronRight, CircleSlash, Clock, X } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import type { ToolItem } from '../../protocol/transcript.js'
import { relativeTo } from '../text/format.js'
import { t } from '../text/language.js'
import { Picture } from '../ui/files.js'
import { Spinner } from '../ui/messages.js'
import { CallDetail, TOOL_ICONS } from './call-detail.js'
import { Code } from './code.js'
import { DiffCount } from './diff.js'
import { Folded } from './folded.js'

const STATUS_ICONS = {
  pending: Clock,
  running: Spinner,
  completed: Check,
  failed: X,
  rejected: Ban,
  interrupted: CircleSlash,
}
// biome-ignore lint/suspicious/noControlCharactersInRegex: colour codes start with one
const TERMINAL_COLOURS = /\x1b\[[\d;]*m/g

function outputOf({ status, reason, text, diffs }: ToolItem): string {
  if (status === 'rejected') return reason || text
  return status === 'completed' && diffs?.length ? '' : text.replace(TERMINAL_COLOURS, '').trimEnd()
}

export function ToolCard({ item, cwd }: { item: ToolItem; cwd: string }): ReactNode {
  const { toolKind: kind, status, diffs = [], subjects } = item
  const [chosen, setChosen] = useState<boolean>()
  const open = chosen ?? (status === 'failed' || (status !== 'rejected' && (kind === 'edit' || kind === 'execute')))
  const [Icon, StatusIcon] = [TOOL_ICONS[kind], STATUS_ICONS[status]]
  const summary = subjects.map((subject) => (kind === 'execute' ? subject : relativeTo(cwd, subject))).join(', ')
  const saidInHeading = !diffs.length && subjects.length === 1 && /^.{1,200}$/.test(summary)
  const output = open && outputOf(item)
  return (
    <div className={`tool ${status}`}>
      <button type="button" className="tool-head" aria-expanded={open} onClick={() => setChosen(!open)}>
        <Icon />
        <span className="verb clip">{kind === 'other' ? item.name : t.tools[kind]}</span>
        <code className={open && saidInHeading ? 'grow plain-text' : 'grow clip'}>
          <Code text={summary.slice(0, 200)} />
        </code>
        {diffs.length > 0 && <DiffCount diffs={diffs} />}
        <span className="tool-status">
          <StatusIcon /> <span className={status === 'completed' ? 'unseen' : ''}>{t.toolStatus[status]}</span>
        </span>
        <ChevronRight className="chevron" />
      </button>
      {open && (
        <div className="tool-body">
          {!saidInHeading && <CallDetail call={{ ...item, kind }} cwd={cwd} />}
          {output && (
            <Folded lines={output.split('\n')} limit={14}>
              {(shown) => <pre className="muted">{shown.join('\n')}</pre>}
            </Folded>
          )}
          {item.images?.map((image, index) => (
            <Picture key={index} image={image} />
          ))}
        </div>
      )}
    </div>
  )
}
