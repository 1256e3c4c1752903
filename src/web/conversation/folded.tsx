import { type ReactNode, use, useState } from 'react'
import { t } from '../text/language.js'
import { Button } from '../ui/buttons.js'
import { Revealed } from './match.js'

/** With `tail`, the last lines show and the first are folded. */
type Props<T> = { lines: T[]; limit: number; tail?: boolean; children: (shown: T[]) => ReactNode }

export function Folded<T>({ lines, limit, tail, children }: Props<T>): ReactNode {
  const [unfolded, setUnfolded] = useState(use(Revealed))
  const shown = unfolded ? lines : tail ? lines.slice(-limit) : lines.slice(0, limit)
  const button = shown.length < lines.length && (
    <Button look="quiet" className={tail ? 'unfold above' : 'unfold'} onClick={() => setUnfolded(true)}>
      {t.moreLines(lines.length - shown.length)}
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
