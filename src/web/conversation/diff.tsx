import { memo, type ReactNode } from 'react'
import type { FileDiff } from '../../protocol/events.js'
import { Code } from './code.js'
import { Folded } from './folded.js'
import { readPatch } from './patch.js'

const SIGNS = { added: '+', removed: '−', same: '', gap: '⋯' }
const FOLDED_LINES = 24
const COLOURED_LINES = 1000

/** `whole` is for an approval, which hides nothing. */
type Props = { diff: FileDiff; label?: string; whole?: boolean }

export const Diff = memo(function Diff({ diff, label, whole }: Props): ReactNode {
  const lines = readPatch(diff.patch)
  const extension = /\.(\w+)$/.exec(diff.path)?.[1]
  return (
    <div>
      {label && (
        <p className="diff-head">
          <span className="grow">
            <Code text={label} />
          </span>
          <DiffCount diffs={[diff]} />
        </p>
      )}
      <Folded lines={lines} limit={whole ? lines.length : FOLDED_LINES}>
        {(shown) =>
          shown.map(({ kind, text, number }, index) => (
            <div key={index} className={`diff-line ${kind}`}>
              <span className="number">{number}</span>
              <span className="sign">{SIGNS[kind]}</span>
              <code>
                <Code text={text} language={kind !== 'gap' && index < COLOURED_LINES ? extension : ''} />
              </code>
            </div>
          ))
        }
      </Folded>
    </div>
  )
})

export function DiffCount({ diffs }: { diffs: FileDiff[] }): ReactNode {
  const count = (sign: RegExp): number => diffs.reduce((sum, { patch }) => sum + (patch.match(sign)?.length ?? 0), 0)
  return (
    <span className="diff-count">
      <span className="good">+{count(/^\+/gm)}</span> <span className="bad">−{count(/^-/gm)}</span>
    </span>
  )
}
