import { type ReactNode, useState } from 'react'
import type { Input } from '../../protocol/api.js'
import type { Transcript } from '../../protocol/transcript.js'
import type { Project, Session } from '../../protocol/values.js'
import { denial } from '../../protocol/view/approval-choices.js'
import { parseCommand } from '../../protocol/view/prompt-token.js'
import { api, warmUp } from '../state/api.js'
import { attempt, useAction } from '../state/requests.js'
import { navigate, startPath } from '../state/route.js'
import { isBusy, refresh, useOnline } from '../state/session-list.js'
import { answerRequest, confirmShown, type Prompt, startTurn, stopTurn } from '../state/turns.js'
import { t } from '../text/language.js'
import { refusal } from '../text/problems.js'
import { wordProblem } from '../text/server-words.js'
import { Button } from '../ui/buttons.js'
import { Notice } from '../ui/messages.js'
import { Composer, type Purpose, type Sending } from './composer.js'
import { draftOf } from './draft.js'
import { ModelPicker, ModePicker } from './pickers.js'
import { Queue } from './queue.js'
import { Recovery } from './recovery.js'

type Props = { session: Session; project?: Project; transcript: Transcript; onSent: () => void }

/** In the server's language, as its reason is. */
const FRESH_ONLY = 'This session is fresh-only: it runs one turn and cannot be continued.'
const COMMANDS = [{ value: 'compact', detail: t.compactDetail }]

/** What stands below a conversation: the queue and the composer or, for an import, the offer to continue it. */
export function SessionDock({ session, project, transcript, onSent }: Props): ReactNode {
  const { id, cwd, status } = session
  const opening = useAction()
  const [continued, setContinued] = useState(Boolean(history.state?.continuing))
  const working = useOnline() && isBusy(session)
  const stop = working ? () => stopTurn(id, transcript) : undefined

  if (session.freshOnly) {
    return (
      <Notice
        level="warning"
        {...wordProblem({ code: 'fresh_only', message: `${FRESH_ONLY}\n${session.freshOnly}` }, t.server)}
      >
        <Button onClick={stop ?? (() => navigate(startPath(session.project)))}>{stop ? t.stop : t.newSession}</Button>
      </Notice>
    )
  }
  if (session.imported && status === 'dormant' && !continued) {
    const carryOn = async (moveTo?: string): Promise<void> =>
      setContinued(await opening.run(() => confirmShown(session, moveTo)))
    return (
      <>
        <Recovery problem={opening.problem} cwd={cwd} movable onRetry={carryOn} onDismiss={opening.dismiss} />
        <Notice level="info" text={t.importedBody}>
          <Button look="primary" disabled={opening.busy} onClick={() => carryOn()}>
            {t.continue}
          </Button>
        </Notice>
      </>
    )
  }

  const [asking] = transcript.requests.values()
  const purposes: Record<string, Purpose> = { approval: 'deny', question: 'answer' }
  const purpose = working ? (purposes[asking?.request.kind ?? ''] ?? 'steer') : 'send'
  const send = async (prompt: Prompt, { queue, moveTo }: Sending): Promise<'text only' | undefined> => {
    const { text } = prompt
    if (asking && !queue && !prompt.command && text.trim() && (purpose === 'deny' || purpose === 'answer')) {
      const counted = await answerRequest(id, asking.requestId, purpose === 'deny' ? denial(text) : { text })
      if (!counted) throw refusal(t.notSent)
      return 'text only'
    }
    await confirmShown(session, moveTo)
    const command = parseCommand(text)
    const compacting = command?.name === 'compact'
    if (compacting) await api.compactSession({ session: id, focus: command.argument || undefined })
    else await startTurn(id, prompt, !queue)
    return compacting ? 'text only' : undefined
  }
  const update = (change: Omit<Input<'updateSession'>, 'session'>): void =>
    attempt(api.updateSession({ session: id, ...change }).then(refresh))
  return (
    <>
      <Queue session={session} queued={[...transcript.queued.values()]} />
      <Composer
        draft={draftOf(id)}
        cwd={cwd}
        session={id}
        purpose={purpose}
        movable
        commands={COMMANDS}
        onSend={send}
        onSent={onSent}
        onStartTyping={() => status === 'dormant' && warmUp({ cwd, session: id })}
        onStop={stop}
      >
        <ModePicker value={session.permissionMode} onChange={(permissionMode) => update({ permissionMode })} />
        <ModelPicker
          cwd={cwd}
          value={session.model ?? ''}
          configured={project?.model}
          effort={session.effort ?? project?.effort}
          onChange={(model) => update({ model })}
          onEffort={(effort) => update({ effort })}
        />
      </Composer>
    </>
  )
}
