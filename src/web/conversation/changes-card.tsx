import { FileDiff } from 'lucide-react'
import { type ReactNode, use } from 'react'
import type { ChangedFile } from '../../protocol/changes.js'
import { t } from '../text/language.js'
import { Button } from '../ui/buttons.js'
import { Code } from './code.js'
import { DiffCount, totalsOf } from './diff.js'
import { Controls } from './session-controls.js'

const LISTED = 6

export function FileRow({ file, onClick }: { file: ChangedFile; onClick: () => void }): ReactNode {
  return (
    <button type="button" className="tool-row" onClick={onClick}>
      <code className="grow clip">
        <Code text={file.path} />
      </code>
      {file.status !== 'modified' && <small>{t.fileStatus[file.status]}</small>}
      <DiffCount {...file} />
    </button>
  )
}

/** Ends a turn that changed files. */
export function ChangesCard({
  turn,
  files,
  more = 0,
}: {
  turn: number
  files: ChangedFile[]
  more?: number
}): ReactNode {
  const controls = use(Controls)
  const review = (path?: string): void => controls?.showPanel({ kind: 'review', turn, path })
  return (
    <div className="tool changes">
      <div className="tool-head">
        <FileDiff />
        <span className="verb">{t.changed(files.length + more)}</span>
        <span className="grow">{more === 0 && <DiffCount {...totalsOf(files)} />}</span>
        <Button onClick={() => review()}>{t.review}</Button>
      </div>
      {files.slice(0, LISTED).map((file) => (
        <FileRow key={file.path} file={file} onClick={() => review(file.path)} />
      ))}
      {files.length > LISTED && <p className="tool-row muted">{t.moreFiles(files.length + more - LISTED)}</p>}
    </div>
  )
}
