import { ClipboardCheck, MessageCircleQuestionMark, RotateCw } from 'lucide-react'
import type { ReactNode } from 'react'
import type { Answer } from '../../protocol/events.js'
import type { Transcript } from '../../protocol/transcript.js'
import type { Session } from '../../protocol/values.js'
import { canRetry, PLAN_MODES, planIsReady } from '../../protocol/view/next-step.js'
import { Recovery } from '../composer/recovery.js'
import { api } from '../state/api.js'
import { useAction } from '../state/requests.js'
import { isBusy, useOnline } from '../state/session-list.js'
import { answerRequest, confirmShown, stopTurn } from '../state/turns.js'
import { t } from '../text/language.js'
import { AskCard } from '../ui/ask-card.js'
import { Button } from '../ui/buttons.js'
import { ProblemNotice, Spinner } from '../ui/messages.js'
import { Approval } from './approval.js'
import { Markdown } from './markdown.js'
import { SignInChoice, SignInProgress } from './sign-in.js'

type Props = { session: Session; transcript: Transcript }
type QuestionProps = { question: string; options: string[]; onAnswer: (answer: Answer) => Promise<unknown> }

function Question({ question, options, onAnswer }: QuestionProps): ReactNode {
  const action = useAction()
  const content = <Markdown text={question} />
  return (
    <AskCard icon={MessageCircleQuestionMark} title={t.question} detail={{ label: t.callDetail, content }}>
      {options.map((text, index) => (
        <Button key={index} className="option" onClick={() => action.busy || action.run(() => onAnswer({ text }))}>
          {text}
        </Button>
      ))}
      <small>{t.answerBelow}</small>
      <ProblemNotice problem={action.problem} />
    </AskCard>
  )
}

/** One at a time, so that a key or a typed message can only mean the one on screen. */
function OpenRequest({ session: { id, cwd }, transcript }: Props): ReactNode {
  const [first] = transcript.requests.values()
  const cancel = (): void => stopTurn(id, transcript)
  if (!first) return transcript.signIn && <SignInProgress signIn={transcript.signIn} onCancel={cancel} />
  const { requestId, request } = first
  const answer = (given: Answer): Promise<boolean> => answerRequest(id, requestId, given)
  switch (request.kind) {
    case 'approval':
      return <Approval key={requestId} request={request} cwd={cwd} onAnswer={answer} />
    case 'question':
      return <Question key={requestId} {...request} onAnswer={answer} />
    case 'sign-in':
      return <SignInChoice methods={request.methods} onAnswer={answer} onCancel={cancel} />
  }
}

function Offer({ session, transcript }: Props): ReactNode {
  const { id, cwd, permissionMode } = session
  const action = useAction()
  const start = (turn: () => Promise<unknown>) => (): unknown =>
    action.busy || action.run(() => confirmShown(session).then(turn))
  const recovery = <Recovery problem={action.problem} cwd={cwd} onRetry={action.dismiss} onDismiss={action.dismiss} />
  if (canRetry(transcript)) {
    return (
      <>
        {recovery}
        <Button className="leading" onClick={start(() => api.retryTurn({ session: id }))}>
          <RotateCw /> {t.retry}
        </Button>
      </>
    )
  }
  if (!planIsReady(transcript, permissionMode)) return null
  return (
    <AskCard icon={ClipboardCheck} title={t.planTitle} note={t.planNote}>
      <div className="row wrap">
        {PLAN_MODES.map((mode) => (
          <Button
            key={mode}
            title={t.modes[mode].detail}
            onClick={start(() => api.approvePlan({ session: id, permissionMode: mode }))}
          >
            {t.carryOut(t.modes[mode].label)}
          </Button>
        ))}
      </div>
      {recovery}
    </AskCard>
  )
}

/** What ends a conversation: a request that waits, the work going on, or what can be done next. */
export function NextStep({ session, transcript }: Props): ReactNode {
  const online = useOnline()
  const { requests, signIn } = transcript
  const working = online && isBusy(session) && !requests.size && !signIn
  return (
    <>
      {requests.size > 1 && <small>{t.moreRequests(requests.size - 1)}</small>}
      <OpenRequest session={session} transcript={transcript} />
      {!isBusy(session) && !session.freshOnly && !session.parentId && (
        <Offer session={session} transcript={transcript} />
      )}
      <p className={working ? 'working' : 'unseen'} role="status">
        {working && <Spinner />} {t.status[online ? session.status : 'offline']}
      </p>
    </>
  )
}
