import type { LucideIcon } from 'lucide-react'
import type { ReactNode } from 'react'
import { Sentence } from '../ui/messages.js'

type Props = { icon: LucideIcon; title: string; text: string; children?: ReactNode }

/** One row of the first run's list of ways to begin. */
export function Way({ icon: Icon, title, text, children }: Props): ReactNode {
  return (
    <li>
      <span className="emblem">
        <Icon />
      </span>
      <div className="grow">
        <h3>{title}</h3>
        <p className="muted">
          <Sentence text={text} />
        </p>
      </div>
      {children}
    </li>
  )
}
