import { ChevronRight, Pencil, X } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import type { EventOf, StoredEvent } from '../../protocol/events.js'
import type { Session } from '../../protocol/values.js'
import { api } from '../state/api.js'
import { attempt } from '../state/requests.js'
import { isBusy } from '../state/session-list.js'
import { t } from '../text/language.js'
import { refusal } from '../text/problems.js'
import { Button, IconButton } from '../ui/buttons.js'
import { FileChip } from '../ui/files.js'
import { focusPrompt } from '../ui/focus.js'
import { draftOf } from './draft.js'

type Queued = EventOf<'turn.queued'>

/** Throws if the prompt began first. It then runs on: withdrawing never stops a turn. */
async function withdraw(session: string, queued: Queued): Promise<void> {
  const { turnId, seq } = queued as Queued & StoredEvent
  await api.cancelTurn({ session, turnId, ifQueued: true })
  const read = new AbortController()
  try {
    for await (const event of api.followEvents({ session, after: seq }, read.signal)) {
      if (!('turnId' in event) || event.turnId !== turnId) continue
      if (event.type === 'turn.ended') return
      throw refusal(t.alreadyBegun)
    }
  } finally {
    read.abort()
  }
}

function QueuedPrompt({ session, queued }: { session: string; queued: Queued }): ReactNode {
  const { text, attachments = [], steer } = queued
  const [open, setOpen] = useState(false)
  const edit = async (): Promise<void> => {
    await withdraw(session, queued)
    draftOf(session).add({ text, files: attachments })
    focusPrompt()
  }
  return (
    <div>
      <div className="row">
        <button type="button" className="row grow" aria-expanded={open} onClick={() => setOpen(!open)}>
          <span className={steer ? 'badge running' : 'badge'}>{steer ? t.steering : t.queued}</span>
          <span className="grow clip">{open ? '' : text || attachments[0]?.name}</span>
          <ChevronRight className="chevron" />
        </button>
        <IconButton icon={Pencil} label={t.edit} onClick={() => attempt(edit())} />
        <IconButton icon={X} label={t.withdraw} onClick={() => attempt(withdraw(session, queued))} />
      </div>
      {open && (
        <div className="whole">
          <p className="plain-text" dir="auto">
            {text}
          </p>
          {attachments.map((file, index) => (
            <FileChip key={index} file={file} />
          ))}
        </div>
      )}
    </div>
  )
}

export function Queue({ session, queued }: { session: Session; queued: Queued[] }): ReactNode {
  if (!queued.length) return null
  return (
    <section className="queue" aria-label={t.queued}>
      {!isBusy(session) && (
        <div className="row">
          <small className="grow">{t.held}</small>
          <Button onClick={() => attempt(api.runQueue({ session: session.id }))}>{t.runQueue}</Button>
        </div>
      )}
      {queued.map((each) => (
        <QueuedPrompt key={each.turnId} session={session.id} queued={each} />
      ))}
    </section>
  )
}
