import { X } from 'lucide-react'
import { type ReactNode, useCallback, useRef, useState } from 'react'
import type { EventOf } from '../../protocol/events.js'
import { approvesAll } from '../../protocol/modes.js'
import type { Session, SessionOptions } from '../../protocol/values.js'
import { api, warmUp } from '../state/api.js'
import { attempt, useAction, useLoaded } from '../state/requests.js'
import { navigate } from '../state/route.js'
import { isBusy } from '../state/session-list.js'
import { t } from '../text/language.js'
import { Button, IconButton } from '../ui/buttons.js'
import { Notice } from '../ui/messages.js'
import { Composer, type Prompt } from './composer.js'
import { ModelPicker, ModePicker } from './pickers.js'
import { Recovery } from './recovery.js'

type Props = { session: Session; queued: EventOf<'turn.queued'>[]; onSent: () => void }

function resume({ id, cwd, permissionMode }: Session, moveTo?: string): Promise<Session> {
  // Resuming drops a mode that approves everything unless it is given again. Here it is on screen, beside Send.
  const mode = approvesAll(permissionMode) ? { permissionMode } : {}
  return api.openSession({ resume: id, cwd: moveTo ?? cwd, moveHere: Boolean(moveTo), ...mode })
}

function Queue({ session, queued }: Omit<Props, 'onSent'>): ReactNode {
  if (!queued.length) return null
  return (
    <section className="queue" aria-label={t.queued}>
      {!isBusy(session) && (
        <div className="row">
          <small className="grow">{t.held}</small>
          <Button onClick={() => attempt(api.runQueue({ session: session.id }))}>{t.runQueue}</Button>
        </div>
      )}
      {queued.map(({ turnId, text, attachments }) => (
        <div key={turnId} className="row">
          <span className="badge">{t.queued}</span>
          <span className="grow clip">{text || attachments?.[0]?.name}</span>
          <IconButton
            icon={X}
            label={t.withdraw}
            onClick={() => attempt(api.cancelTurn({ session: session.id, turnId }))}
          />
        </div>
      ))}
    </section>
  )
}

/** What stands below a conversation: the queue and the composer or, for an import, the offer to continue it. */
export function SessionDock({ session, queued, onSent }: Props): ReactNode {
  const { id, cwd, status } = session
  const configured = useLoaded(useCallback(() => api.getProject({ cwd }), [cwd])).value?.model
  const opening = useAction()
  const [continued, setContinued] = useState(Boolean(history.state?.continuing))
  const moveTo = useRef<string>(undefined)
  const move = (folder: string): void => {
    moveTo.current = folder
  }
  const stop = isBusy(session) ? () => attempt(api.cancelTurn({ session: id })) : undefined

  if (session.freshOnly) {
    return (
      <Notice level="warning" text={`${t.freshOnly}\n${session.freshOnly}`}>
        <Button onClick={stop ?? (() => navigate('/'))}>{stop ? t.stop : t.newSession}</Button>
      </Notice>
    )
  }
  if (session.imported && status === 'dormant' && !continued) {
    const carryOn = async (): Promise<void> => setContinued(await opening.run(() => resume(session, moveTo.current)))
    return (
      <>
        <Recovery problem={opening.problem} cwd={cwd} onRetry={carryOn} onMove={move} />
        <Notice level="info" text={t.importedBody}>
          <Button look="primary" disabled={opening.busy} onClick={carryOn}>
            {t.continue}
          </Button>
        </Notice>
      </>
    )
  }

  const send = async (prompt: Prompt): Promise<void> => {
    if (status === 'dormant') await resume(session, moveTo.current)
    await api.sendPrompt({ session: id, ...prompt })
    onSent()
  }
  const update = (change: SessionOptions): void => attempt(api.updateSession({ session: id, ...change }))
  return (
    <>
      <Queue session={session} queued={queued} />
      <Composer
        owner={id}
        cwd={cwd}
        onSend={send}
        onMove={move}
        onStartTyping={() => status === 'dormant' && warmUp({ cwd, session: id })}
        onStop={stop}
      >
        <ModePicker value={session.permissionMode} onChange={(permissionMode) => update({ permissionMode })} />
        <ModelPicker
          value={session.model ?? configured ?? ''}
          first={configured}
          onChange={(model) => update({ model })}
        />
      </Composer>
    </>
  )
}
