import { type ReactNode, use, useState } from 'react'
import { t } from '../text/language.js'
import { Button } from '../ui/buttons.js'
import { Revealed } from './match.js'

/** With `tail`, the last lines show and the first are folded. */
type Props<T> = { lines: T[]; limit: number; tail?: boolean; children: (shown: T[]) => ReactNode }

/** Drawing more at once would freeze the page for seconds. */
const STEP = 2000

export function Folded<T>({ lines, limit, tail, children }: Props<T>): ReactNode {
  const [unfolded, setUnfolded] = useState(use(Revealed) ? Number.POSITIVE_INFINITY : 0)
  const shown = tail ? lines.slice(-limit - unfolded) : lines.slice(0, limit + unfolded)
  const button = shown.length < lines.length && (
    <Button look="quiet" className={tail ? 'unfold above' : 'unfold'} onClick={() => setUnfolded(unfolded + STEP)}>
      {t.moreLines(Math.min(lines.length - shown.length, STEP))}
    </Button>
  )
  return (
    <div>
      {tail && button}
      {children(shown)}
      {!tail && button}
    </div>
  )
}
