import { FileDiff, GitMerge, Redo2, Undo2, X } from 'lucide-react'
import { type ReactNode, useCallback, useState } from 'react'
import type { Restored } from '../../protocol/changes.js'
import type { Transcript } from '../../protocol/transcript.js'
import type { Session } from '../../protocol/values.js'
import { draftOf } from '../composer/draft.js'
import { DiffCount, totalsOf } from '../conversation/diff.js'
import type { Panel } from '../conversation/session-controls.js'
import { api } from '../state/api.js'
import { toast, useAction, useLoaded } from '../state/requests.js'
import { isBusy } from '../state/session-list.js'
import { baseName } from '../text/format.js'
import { t } from '../text/language.js'
import { Button, IconButton } from '../ui/buttons.js'
import { Empty, Loading, ProblemNotice } from '../ui/messages.js'
import { ScrollRegion } from '../ui/scroll-region.js'
import { announce } from './restored.js'
import { ReviewedFile } from './reviewed-file.js'

type Props = Omit<Panel & { kind: 'review' }, 'kind'> & {
  session: Session
  transcript: Transcript
  onShow: (panel: Panel) => void
  onClose: () => void
}

const OPEN_FILES = 8
const PAGE_FILES = 200

export function ReviewPanel({ session, transcript, turn, path, onShow, onClose }: Props): ReactNode {
  const { id } = session
  const busy = isBusy(session)
  const load = useCallback(
    () => api.getDiff({ session: id, ...(turn === 'all' ? { all: true } : { turn }) }),
    [id, turn],
  )
  // A turn's end, an undo and a rewind each leave a notice.
  const lastNotice = transcript.items.findLast((item) => item.kind === 'notice')?.seq
  const { value: diff, problem, reload } = useLoaded(load, `${busy} ${lastNotice}`)
  const [listed, setListed] = useState(PAGE_FILES)
  const action = useAction()
  const [insist, setInsist] = useState<() => void>()

  const restore = (work: () => Promise<Restored>, done: (files: number) => string, forced?: () => void): void => {
    setInsist(() => forced)
    toast.set(null)
    void action.run(async () => {
      const restored = await work()
      announce(done(restored.files.length), restored)
      reload()
    })
  }
  const undo = (paths?: string[], force = false): void => {
    const work = () => api.undo({ session: id, turn: diff?.turn ?? undefined, paths, force })
    restore(work, t.undone, force ? undefined : () => undo(paths, true))
  }
  const shownTurn = turn ?? diff?.turn ?? 'all'
  const recorded = transcript.items.flatMap((item) => (item.kind === 'notice' && item.changes?.turn) || [])
  const turns = [...new Set([...recorded, ...(shownTurn === 'all' ? [] : [shownTurn])])].sort((a, b) => b - a)
  const files = diff?.files ?? []
  const idle = !busy && !action.busy
  const undoable = idle && Boolean(diff?.turn) && files.length > 0

  return (
    <>
      <header className="row">
        <h2>{t.changes}</h2>
        <select
          className="field"
          aria-label={t.show}
          value={shownTurn}
          onChange={({ target }) => {
            action.dismiss()
            onShow({ kind: 'review', turn: Number(target.value) || 'all' })
          }}
        >
          <option value="all">{t.wholeSession}</option>
          {turns.map((each) => (
            <option key={each} value={each}>
              {t.turn(each)}
            </option>
          ))}
        </select>
        <span className="grow">{files.length > 0 && <DiffCount {...totalsOf(files)} />}</span>
        <IconButton icon={X} label={t.close} onClick={onClose} />
      </header>
      <ScrollRegion className="stack panel-body" label={t.files}>
        <ProblemNotice problem={problem} />
        {!diff && !problem && <Loading />}
        {diff && !files.length && <Empty icon={FileDiff} title={t.noChanges} text={t.noChangesHint} />}
        {files.slice(0, listed).map((file, index) => (
          <ReviewedFile
            key={`${shownTurn} ${file.path}`}
            file={file}
            draft={draftOf(id)}
            wanted={file.path === path}
            startsOpen={index < OPEN_FILES}
            onUndo={undoable ? () => undo([file.path]) : undefined}
          />
        ))}
        {files.length > listed && (
          <Button className="centred" onClick={() => setListed(listed + PAGE_FILES)}>
            {t.showMore}
          </Button>
        )}
      </ScrollRegion>
      <footer className="stack">
        <ProblemNotice problem={action.problem}>
          {action.problem?.code === 'clash' && insist && (
            <Button look="danger" onClick={insist}>
              {t.overwrite}
            </Button>
          )}
        </ProblemNotice>
        <div className="row wrap">
          <Button disabled={!undoable} onClick={() => undo()}>
            <Undo2 /> {t.undoTurn}
          </Button>
          <Button disabled={!idle} onClick={() => restore(() => api.redo({ session: id }), t.redone)}>
            <Redo2 /> {t.redo}
          </Button>
          <span className="grow" />
          {session.worktree && (
            <Button
              look="primary"
              disabled={!idle}
              onClick={() => restore(() => api.applyWorktree({ session: id }), t.applied)}
            >
              <GitMerge /> <span className="clip">{t.apply(baseName(session.project))}</span>
            </Button>
          )}
        </div>
      </footer>
    </>
  )
}
