import { Fragment, memo, type ReactNode } from 'react'
import type { FileDiff } from '../../protocol/events.js'
import { t } from '../text/language.js'
import { Code } from './code.js'
import { Folded } from './folded.js'
import { type PatchLine, readPatch } from './patch.js'

const SIGNS = { added: '+', removed: '−', same: '', gap: '⋯' }
const COLOURED_LINES = 1000

type Props = {
  diff: FileDiff
  label?: string
  /** The lines past this many are folded. */
  limit?: number
  /** Draws a line's number, and what stands below the line. */
  annotate?: (line: PatchLine) => { number: ReactNode; below: ReactNode }
}

export const Diff = memo(function Diff({ diff, label, limit = 24, annotate }: Props): ReactNode {
  const extension = /\.(\w+)$/.exec(diff.path)?.[1]
  const draw = (line: PatchLine, index: number): ReactNode => {
    const { kind, text } = line
    const { number, below } = annotate && kind !== 'gap' ? annotate(line) : { number: line.number, below: null }
    return (
      <Fragment key={index}>
        <div className={`diff-line ${kind}`}>
          <span className="number">{number}</span>
          <span className="sign">{SIGNS[kind]}</span>
          <code>
            <Code
              text={kind === 'gap' && text ? t.noNewline : text}
              language={kind !== 'gap' && index < COLOURED_LINES ? extension : ''}
            />
          </code>
        </div>
        {below}
      </Fragment>
    )
  }
  return (
    <div>
      {label && (
        <p className="diff-head">
          <span className="grow">
            <Code text={label} />
          </span>
          <DiffCount {...totalsOf([diff])} />
        </p>
      )}
      <Folded lines={readPatch(diff.patch)} limit={limit}>
        {(shown) => shown.map(draw)}
      </Folded>
    </div>
  )
})

type Totals = { added: number; removed: number }

export function totalsOf(changes: (FileDiff | Totals)[]): Totals {
  const count = (field: keyof Totals, sign: RegExp): number =>
    changes.reduce((sum, each) => sum + ('added' in each ? each[field] : (each.patch.match(sign)?.length ?? 0)), 0)
  return { added: count('added', /^\+/gm), removed: count('removed', /^-/gm) }
}

export function DiffCount({ added, removed }: Totals): ReactNode {
  return (
    <span className="diff-count">
      <span className="good">+{added}</span> <span className="bad">−{removed}</span>
    </span>
  )
}
