import { CircleAlert, Info, LoaderCircle, type LucideIcon, TriangleAlert } from 'lucide-react'
import { Component, type ReactNode, Suspense, useState } from 'react'
import type { Problem } from '../../protocol/values.js'
import { t } from '../text/language.js'
import { type Worded, wordProblem } from '../text/server-words.js'

const ICONS = { info: Info, warning: TriangleAlert, error: CircleAlert }

/** Plain text in which `backticks` mark commands. */
export function Sentence({ text }: { text: string }): ReactNode {
  return text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part))
}

type NoticeProps = Worded & { level: keyof typeof ICONS; role?: 'alert' | 'status'; children?: ReactNode }

/** The server's own words, for whoever needs the detail that a translation left out. */
export function Original({ text }: { text?: string }): ReactNode {
  const [open, setOpen] = useState(false)
  if (!text) return null
  return (
    <details className="original" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{t.original}</summary>
      {open && <p lang="en">{text}</p>}
    </details>
  )
}

export function Notice({ level, text, original, role, children }: NoticeProps): ReactNode {
  const Icon = ICONS[level]
  return (
    <div className={`notice ${level}`} role={role}>
      <Icon />
      <div className="words">
        <p>
          <Sentence text={text} />
        </p>
        <Original text={original} />
      </div>
      {children}
    </div>
  )
}

export function ProblemNotice({ problem, children }: { problem?: Problem | null; children?: ReactNode }): ReactNode {
  if (!problem) return null
  return (
    <Notice level="error" role="alert" {...wordProblem(problem, t.server)}>
      {children}
    </Notice>
  )
}

export const Spinner = (): ReactNode => <LoaderCircle className="spinner" />

export function Loading(): ReactNode {
  return (
    <p className="loading" role="status">
      <Spinner /> {t.loading}
    </p>
  )
}

type EmptyProps = { icon: LucideIcon; title: string; text: string; children?: ReactNode }

export function Empty({ icon: Icon, title, text, children }: EmptyProps): ReactNode {
  return (
    <div className="empty">
      <span className="emblem">
        <Icon />
      </span>
      <h2>{title}</h2>
      <p>{text}</p>
      {children}
    </div>
  )
}

/** For a part whose code is fetched when it is first shown. That fails while the server is away or after an upgrade. */
export function Deferred({
  children,
  meanwhile = <Loading />,
}: {
  children: ReactNode
  meanwhile?: ReactNode
}): ReactNode {
  return (
    <Guard fallback={<Notice level="warning" role="alert" text={t.partMissing} />}>
      <Suspense fallback={meanwhile}>{children}</Suspense>
    </Guard>
  )
}

/** Shows `fallback` if its children cannot be drawn, so that one bad message does not blank the page. */
export class Guard extends Component<{ fallback: ReactNode; children: ReactNode }, { failed: boolean }> {
  override state = { failed: false }
  static getDerivedStateFromError = (): { failed: boolean } => ({ failed: true })

  override render(): ReactNode {
    return this.state.failed ? this.props.fallback : this.props.children
  }
}
