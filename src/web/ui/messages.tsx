import { CircleAlert, Info, LoaderCircle, type LucideIcon, TriangleAlert } from 'lucide-react'
import { Component, type ReactNode } from 'react'
import type { Problem } from '../../protocol/values.js'
import { t } from '../text/language.js'

const ICONS = { info: Info, warning: TriangleAlert, error: CircleAlert }

/** Plain text in which `backticks` mark commands. */
export function Sentence({ text }: { text: string }): ReactNode {
  return text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part))
}

type NoticeProps = { level: keyof typeof ICONS; text: string; role?: 'alert' | 'status'; children?: ReactNode }

export function Notice({ level, text, role, children }: NoticeProps): ReactNode {
  const Icon = ICONS[level]
  return (
    <div className={`notice ${level}`} role={role}>
      <Icon />
      <p>
        <Sentence text={text} />
      </p>
      {children}
    </div>
  )
}

export function ProblemNotice({ problem, children }: { problem?: Problem | null; children?: ReactNode }): ReactNode {
  if (!problem) return null
  return (
    <Notice level="error" role="alert" text={[problem.message, problem.hint].filter(Boolean).join('\n')}>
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

/** Shows `fallback` if its children cannot be drawn, so that one bad message does not blank the page. */
export class Guard extends Component<{ fallback: ReactNode; children: ReactNode }, { failed: boolean }> {
  override state = { failed: false }
  static getDerivedStateFromError = (): { failed: boolean } => ({ failed: true })

  override render(): ReactNode {
    return this.state.failed ? this.props.fallback : this.props.children
  }
}
