import { ChevronRight, Undo2, X } from 'lucide-react'
import { type ReactNode, useCallback, useEffect, useMemo, useRef, useState, useSyncExternalStore } from 'react'
import type { Diff as Changes } from '../../protocol/changes.js'
import { fileNotes } from '../../protocol/view/file-notes.js'
import type { Draft, LineComment } from '../composer/draft.js'
import { Code } from '../conversation/code.js'
import { Diff, DiffCount } from '../conversation/diff.js'
import type { PatchLine } from '../conversation/patch.js'
import { t } from '../text/language.js'
import { Button, IconButton } from '../ui/buttons.js'

type FormProps = { onSave: (text: string) => void; onCancel: () => void }

function CommentForm({ onSave, onCancel }: FormProps): ReactNode {
  const [text, setText] = useState('')
  const field = useRef<HTMLInputElement>(null)
  useEffect(() => field.current?.focus(), [])
  return (
    <form
      className="row comment"
      onSubmit={(event) => {
        event.preventDefault()
        if (text.trim()) onSave(text.trim())
      }}
    >
      <input
        ref={field}
        className="field grow"
        aria-label={t.comment}
        placeholder={t.commentHint}
        value={text}
        onChange={(event) => setText(event.target.value)}
        onKeyDown={(event) => event.key === 'Escape' && !event.nativeEvent.isComposing && onCancel()}
      />
      <Button type="submit" look="primary">
        {t.addComment}
      </Button>
      <IconButton icon={X} label={t.cancel} onClick={onCancel} />
    </form>
  )
}

type Props = {
  file: Changes['files'][number]
  draft: Draft
  /** Opens it and brings it into view. */
  wanted: boolean
  startsOpen: boolean
  onUndo?: () => void
}

export function ReviewedFile({ file, draft, wanted, startsOpen, onUndo }: Props): ReactNode {
  const { path, patch, status } = file
  const comments = useSyncExternalStore(draft.subscribe, () => draft.value.comments)
  const [open, setOpen] = useState(startsOpen)
  const [writing, setWriting] = useState<string>()
  const ref = useRef<HTMLElement>(null)
  useEffect(() => {
    if (!wanted) return
    setOpen(true)
    ref.current?.scrollIntoView()
  }, [wanted])

  const annotate = useCallback(
    ({ kind, number: line, text: code }: PatchLine) => {
      const removed = kind === 'removed'
      const place = `${removed} ${line}`
      const here = (each: LineComment): boolean =>
        each.path === path && each.line === line && each.removed === removed && each.code === code
      const save = (text: string): void => {
        draft.change({ comments: [...comments, { path, line, removed, code, text }] })
        setWriting(undefined)
      }
      const number = (
        <button type="button" aria-label={t.commentOn(line ?? 0, removed)} onClick={() => setWriting(place)}>
          {line}
        </button>
      )
      const below = (
        <>
          {comments.filter(here).map((comment, index) => (
            <p key={index} className="row comment">
              <span className="grow">{comment.text}</span>
              <IconButton
                icon={X}
                label={t.removeNamed(comment.text)}
                onClick={() => draft.change({ comments: comments.filter((each) => each !== comment) })}
              />
            </p>
          ))}
          {writing === place && <CommentForm onSave={save} onCancel={() => setWriting(undefined)} />}
        </>
      )
      return { number, below }
    },
    [draft, path, comments, writing],
  )
  const diff = useMemo(() => (patch ? { path, patch } : undefined), [path, patch])

  return (
    <section ref={ref} className="tool reviewed" aria-label={path}>
      <div className="row">
        <button type="button" className="tool-head grow" aria-expanded={open} onClick={() => setOpen(!open)}>
          <ChevronRight className="chevron" />
          <code className="grow">
            <Code text={path} />
          </code>
          {status !== 'modified' && <small>{t.fileStatus[status]}</small>}
          <DiffCount {...file} />
        </button>
        {onUndo && <IconButton icon={Undo2} label={t.undoFile(path)} onClick={onUndo} />}
      </div>
      {open && (
        <div className="tool-body">
          {fileNotes(file, t.fileNotes).map((note) => (
            <p key={note} className="tool-row muted">
              {note}
            </p>
          ))}
          {diff && <Diff diff={diff} limit={300} annotate={annotate} />}
        </div>
      )}
    </section>
  )
}
