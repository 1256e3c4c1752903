import { Bot, FilePen, FileText, Globe, Search, SquareTerminal, Wrench } from 'lucide-react'
import type { ReactNode } from 'react'
import type { ToolCall } from '../../protocol/events.js'
import { relativeTo } from '../text/format.js'
import { Code } from './code.js'
import { Diff } from './diff.js'

export const TOOL_ICONS = {
  read: FileText,
  search: Search,
  fetch: Globe,
  edit: FilePen,
  execute: SquareTerminal,
  think: Bot,
  other: Wrench,
}

/** All that a call would do: its diffs, else its commands or paths, else its raw input. `whole` folds nothing. */
export function CallDetail({ call, cwd, whole }: { call: ToolCall; cwd: string; whole?: boolean }): ReactNode {
  const { diffs = [], subjects, kind } = call
  if (diffs.length) {
    const labelled = whole || diffs.length > 1
    return diffs.map((diff, index) => (
      <Diff
        key={index}
        diff={diff}
        limit={whole ? Number.POSITIVE_INFINITY : undefined}
        label={labelled ? relativeTo(cwd, diff.path) : undefined}
      />
    ))
  }
  if (kind === 'execute' && subjects.length) {
    return subjects.map((command, index) => (
      <pre key={index} className="command">
        <Code text={command} language="bash" />
      </pre>
    ))
  }
  const named = subjects.length > 0 && kind !== 'other' && kind !== 'edit'
  return (
    <pre>
      {named ? (
        <Code text={subjects.join('\n')} />
      ) : (
        <Code text={JSON.stringify(call.input ?? {}, null, 2)} language="json" />
      )}
    </pre>
  )
}
