import { type ReactNode, useState } from 'react'
import { t } from '../text/language.js'
import { Button } from '../ui/buttons.js'

type Props<T> = { lines: T[]; limit: number; children: (shown: T[]) => ReactNode }

export function Folded<T>({ lines, limit, children }: Props<T>): ReactNode {
  const [unfolded, setUnfolded] = useState(false)
  const shown = unfolded ? lines : lines.slice(0, limit)
  return (
    <div>
      {children(shown)}
      {shown.length < lines.length && (
        <Button look="quiet" className="unfold" onClick={() => setUnfolded(true)}>
          {t.moreLines(lines.length - shown.length)}
        </Button>
      )}
    </div>
  )
}
