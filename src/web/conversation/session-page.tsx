import { CornerLeftUp, FileDiff, SearchX, SquareActivity } from 'lucide-react'
import { lazy, type ReactNode, useEffect, useMemo, useState } from 'react'
import type { Transcript } from '../../protocol/transcript.js'
import type { Session } from '../../protocol/values.js'
import { SessionDock } from '../composer/session-dock.js'
import { Feed } from '../state/feed.js'
import { useProject } from '../state/project.js'
import { type Match, navigate, sessionPath } from '../state/route.js'
import { useSession } from '../state/session-list.js'
import { useStore } from '../state/store.js'
import { titleOf } from '../text/format.js'
import { t } from '../text/language.js'
import { Button, IconButton, Link } from '../ui/buttons.js'
import { Deferred, Empty, Loading, ProblemNotice } from '../ui/messages.js'
import { PageHeader } from '../ui/page-header.js'
import { StatusBadge } from '../ui/status-mark.js'
import { Conversation } from './conversation.js'
import { Controls, type Panel } from './session-controls.js'
import { SessionFacts } from './session-facts.js'
import { SessionMenu } from './session-menu.js'

const ReviewPanel = lazy(async () => ({ default: (await import('../panels/review-panel.js')).ReviewPanel }))
const JobsPanel = lazy(async () => ({ default: (await import('../panels/jobs-panel.js')).JobsPanel }))
const RewindDialog = lazy(async () => ({ default: (await import('../panels/rewind-dialog.js')).RewindDialog }))

export function SessionPage({ id, match }: { id: string; match?: Match }): ReactNode {
  const [feed] = useState(() => new Feed(id, match?.seq))
  useEffect(() => {
    const left = new AbortController()
    void feed.run(left.signal)
    return () => left.abort()
  }, [feed])
  const { transcript, hasEarlier, problem } = useStore(feed)
  const session = useSession(id)

  if (session && transcript) {
    const readEarlier = hasEarlier ? () => feed.readEarlier() : undefined
    return <OpenSession stored={session} transcript={transcript} match={match} readEarlier={readEarlier} />
  }
  return (
    <>
      <PageHeader title={session ? titleOf(session) : t.sessions} />
      {problem?.code === 'session_not_found' || transcript ? (
        <Empty icon={SearchX} title={t.notFound} text={t.notFoundHint}>
          <Link href="/" className="button plain">
            {t.newSession}
          </Link>
        </Empty>
      ) : (
        <div className="column items">{problem ? <ProblemNotice problem={problem} /> : <Loading />}</div>
      )}
    </>
  )
}

type Props = { stored: Session; transcript: Transcript; match?: Match; readEarlier?: () => Promise<void> }

function OpenSession({ stored, transcript, match, readEarlier }: Props): ReactNode {
  const project = useProject(stored.cwd).value
  const session = { ...stored, model: stored.model ?? project?.model ?? null }
  const { parentId, jobs } = session
  const [sent, setSent] = useState(0)
  const [panel, showPanel] = useState<Panel>()
  const [rewinding, offerRewind] = useState<string>()
  const controls = useMemo(() => ({ showPanel, offerRewind }), [])
  const toggle = (kind: Panel['kind']) => ({
    'aria-expanded': panel?.kind === kind,
    onClick: () => showPanel(panel?.kind === kind ? undefined : { kind }),
  })
  const shown = { session, transcript, onClose: () => showPanel(undefined) }

  return (
    <Controls value={controls}>
      <PageHeader title={titleOf(session)}>
        <StatusBadge status={session.status} />
        <span className="grow" />
        <span className="row header-actions">
          {parentId && (
            <IconButton icon={CornerLeftUp} label={t.toParent} onClick={() => navigate(sessionPath(parentId))} />
          )}
          {(jobs > 0 || transcript.jobs.size > 0) && (
            <Button look="quiet" aria-label={t.jobsRunning(jobs)} title={t.jobsRunning(jobs)} {...toggle('jobs')}>
              <SquareActivity /> {jobs > 0 && <span className="good">{jobs}</span>}
            </Button>
          )}
          <IconButton icon={FileDiff} label={t.changes} {...toggle('review')} />
          <SessionMenu session={session} />
        </span>
      </PageHeader>
      <div className="workspace">
        <div className="talk">
          <Conversation session={session} transcript={transcript} match={match} sent={sent} readEarlier={readEarlier} />
          <div className="column dock">
            <SessionDock
              session={session}
              project={project}
              transcript={transcript}
              onSent={() => setSent((count) => count + 1)}
            />
            <SessionFacts session={session} mcp={[...transcript.mcp.values()]} />
          </div>
        </div>
        {panel && (
          <aside className="panel" aria-label={panel.kind === 'jobs' ? t.jobs : t.changes}>
            <Deferred>
              {panel.kind === 'jobs' ? (
                <JobsPanel {...shown} />
              ) : (
                <ReviewPanel {...shown} {...panel} onShow={showPanel} />
              )}
            </Deferred>
          </aside>
        )}
      </div>
      {rewinding && (
        <div className="toasts">
          <Deferred>
            <RewindDialog session={session.id} turnId={rewinding} onClose={() => offerRewind(undefined)} />
          </Deferred>
        </div>
      )}
    </Controls>
  )
}
