import { SearchX } from 'lucide-react'
import { type ReactNode, useEffect, useState } from 'react'
import { SessionDock } from '../composer/session-dock.js'
import { Feed } from '../state/feed.js'
import { useSession } from '../state/session-list.js'
import { useStore } from '../state/store.js'
import { titleOf } from '../text/format.js'
import { t } from '../text/language.js'
import { Link } from '../ui/buttons.js'
import { Empty, Loading, ProblemNotice } from '../ui/messages.js'
import { PageHeader } from '../ui/page-header.js'
import { Conversation } from './conversation.js'
import { SessionFacts } from './session-facts.js'
import { SessionMenu } from './session-menu.js'

export function SessionPage({ id }: { id: string }): ReactNode {
  const [feed] = useState(() => new Feed(id))
  useEffect(() => {
    const left = new AbortController()
    void feed.run(left.signal)
    return () => left.abort()
  }, [feed])
  const { transcript, hasEarlier, problem } = useStore(feed)
  const session = useSession(id)
  const [sent, setSent] = useState(0)

  if (problem?.code === 'session_not_found' || (transcript && !session)) {
    return (
      <>
        <PageHeader title={t.sessions} />
        <Empty icon={SearchX} title={t.notFound} text={t.notFoundHint}>
          <Link href="/" className="button plain">
            {t.newSession}
          </Link>
        </Empty>
      </>
    )
  }
  return (
    <>
      <PageHeader title={session ? titleOf(session) : t.sessions}>
        {session && (
          <>
            <span className={`badge ${session.status}`}>{t.status[session.status]}</span>
            <span className="grow" />
            <SessionMenu session={session} />
          </>
        )}
      </PageHeader>
      {session && transcript ? (
        <>
          <Conversation
            session={session}
            transcript={transcript}
            sent={sent}
            readEarlier={hasEarlier ? () => feed.readEarlier() : undefined}
          />
          <div className="column dock">
            <SessionDock session={session} queued={[...transcript.queued.values()]} onSent={() => setSent(sent + 1)} />
            <SessionFacts session={session} mcp={[...transcript.mcp.values()]} />
          </div>
        </>
      ) : (
        <div className="column items">{problem ? <ProblemNotice problem={problem} /> : <Loading />}</div>
      )}
    </>
  )
}
