import { MessageSquare } from 'lucide-react'
import type { ReactNode } from 'react'
import { toProblem } from '../../protocol/errors.js'
import type { Answer } from '../../protocol/events.js'
import type { Transcript } from '../../protocol/transcript.js'
import type { Session } from '../../protocol/values.js'
import { api } from '../state/api.js'
import { attempt, useAction } from '../state/requests.js'
import { connection, isBusy } from '../state/session-list.js'
import { useStore } from '../state/store.js'
import { t } from '../text/language.js'
import { Button } from '../ui/buttons.js'
import { Empty, ProblemNotice, Spinner } from '../ui/messages.js'
import { Approval } from './approval.js'
import { ItemView } from './item-view.js'
import { Scroller } from './scroller.js'
import { SignInChoice, SignInProgress } from './sign-in.js'

type Props = {
  session: Session
  transcript: Transcript
  /** Counts the prompts sent from this tab. */
  sent: number
  /** Absent at the start of the log. */
  readEarlier?: () => Promise<void>
}

export function Conversation({ session, transcript, sent, readEarlier }: Props): ReactNode {
  const { id, cwd, status } = session
  const { items, signIn } = transcript
  const earlier = useAction()
  const showEarlier = (): unknown => readEarlier && !earlier.busy && earlier.run(readEarlier)
  const requests = [...transcript.requests.values()]
  const asked = new Set(requests.map(({ request }) => request.kind === 'approval' && request.call.callId))
  const cancel = (): void => attempt(api.cancelTurn({ session: id }))
  const answerer = (requestId: string) => (answer: Answer) =>
    api.answerRequest({ session: id, requestId, answer }).catch((error) => {
      // Another tab or a terminal was first, and the log is about to say how.
      if (toProblem(error).code !== 'request_closed') throw error
    })
  const online = useStore(connection) !== 'offline'
  const working = online && isBusy(session) && !requests.length && !signIn

  return (
    <Scroller firstKey={items[0]?.seq} endKey={sent} onNearTop={showEarlier}>
      {readEarlier && (
        <Button look="quiet" className="centred" onClick={showEarlier}>
          {earlier.busy && <Spinner />} {t.earlier}
        </Button>
      )}
      <ProblemNotice problem={earlier.problem} />
      {!items.length && !isBusy(session) && (
        <Empty icon={MessageSquare} title={t.untitled} text={t.emptyConversation} />
      )}
      {items.map((item) =>
        item.kind === 'tool' && item.status === 'pending' && asked.has(item.callId) ? null : (
          <ItemView key={item.seq} item={item} cwd={cwd} streaming={status === 'running' && item === items.at(-1)} />
        ),
      )}
      {requests.map(({ requestId, request }, index) =>
        request.kind === 'approval' ? (
          <Approval key={requestId} request={request} cwd={cwd} first={index === 0} onAnswer={answerer(requestId)} />
        ) : (
          request.kind === 'sign-in' && (
            <SignInChoice key={requestId} methods={request.methods} onAnswer={answerer(requestId)} onCancel={cancel} />
          )
        ),
      )}
      {signIn && <SignInProgress signIn={signIn} onCancel={cancel} />}
      <p className={working ? 'working' : 'unseen'} role="status">
        {working && <Spinner />} {t.status[status]}
      </p>
    </Scroller>
  )
}
