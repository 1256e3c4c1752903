import type { LucideIcon } from 'lucide-react'
import type { ReactNode } from 'react'
import { Sentence } from './messages.js'

type Props = { icon: LucideIcon; title: string; note?: string; detail?: ReactNode; children: ReactNode }

/** A question that holds up the work until a person answers. */
export function AskCard({ icon: Icon, title, note, detail, children }: Props): ReactNode {
  return (
    <section className="ask" aria-label={title}>
      <header>
        <Icon />
        <h2>{title}</h2>
        {note && (
          <small>
            <Sentence text={note} />
          </small>
        )}
      </header>
      <div className="tool-body">{detail}</div>
      <footer className="stack">{children}</footer>
    </section>
  )
}
