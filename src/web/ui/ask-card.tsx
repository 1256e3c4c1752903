import type { LucideIcon } from 'lucide-react'
import type { ReactNode, Ref } from 'react'
import { Sentence } from './messages.js'
import { ScrollRegion } from './scroll-region.js'

type Props = {
  ref?: Ref<HTMLElement>
  icon: LucideIcon
  title: string
  badge?: ReactNode
  note?: string
  detail?: { label: string; content: ReactNode }
  children: ReactNode
}

/** A question that holds up the work. A long `detail` scrolls by itself, so the question and its answers stay in view. */
export function AskCard({ ref, icon: Icon, title, badge, note, detail, children }: Props): ReactNode {
  return (
    <section ref={ref} className="ask" aria-label={title}>
      <header>
        <Icon />
        <h2>{title}</h2>
        {badge}
        {note && (
          <small>
            <Sentence text={note} />
          </small>
        )}
      </header>
      {detail && (
        <ScrollRegion className="tool-body" label={detail.label}>
          {detail.content}
        </ScrollRegion>
      )}
      <footer className="stack">{children}</footer>
    </section>
  )
}
