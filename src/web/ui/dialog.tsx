import { Dialog as Base } from '@base-ui/react/dialog'
import { type ReactNode, useEffect } from 'react'
import { useAction } from '../state/requests.js'
import { t } from '../text/language.js'
import { Button } from './buttons.js'
import { ProblemNotice } from './messages.js'

type Look = 'small' | 'medium' | 'wide' | 'drawer'
type DialogProps = { title: string; look?: Look; onClose: () => void; children: ReactNode }

/** Open for as long as it is rendered. */
export function Dialog({ title, look = 'small', onClose, children }: DialogProps): ReactNode {
  return (
    <Base.Root open onOpenChange={onClose}>
      <Base.Portal>
        <Base.Backdrop className="backdrop" />
        <Base.Popup className={`dialog ${look}`}>
          <Base.Title className={look === 'drawer' ? 'unseen' : 'dialog-title'}>{title}</Base.Title>
          {children}
        </Base.Popup>
      </Base.Portal>
    </Base.Root>
  )
}

type FormProps = {
  title: string
  confirm?: string
  look?: Look
  danger?: boolean
  /** Changes with the form's contents, and so clears an error that was about the old ones. */
  version?: unknown
  onConfirm: () => unknown
  onClose: () => void
  children: ReactNode
}

/** Stays open if `onConfirm` gives false, or with the reason if it fails. */
export function FormDialog(props: FormProps): ReactNode {
  const { title, confirm = t.save, look, danger, version, onConfirm, onClose, children } = props
  const action = useAction()
  useEffect(action.dismiss, [version])
  return (
    <Dialog title={title} look={look} onClose={onClose}>
      <form
        className="stack"
        onSubmit={(event) => {
          event.preventDefault()
          void action.run(async () => (await onConfirm()) === false || onClose())
        }}
      >
        {children}
        <ProblemNotice problem={action.problem} />
        <div className="row end">
          <Button onClick={onClose}>{t.cancel}</Button>
          {/* New words make a new button, so that a second Enter meant for the old one does not press it. */}
          <Button key={confirm} type="submit" look={danger ? 'danger' : 'primary'} disabled={action.busy}>
            {confirm}
          </Button>
        </div>
      </form>
    </Dialog>
  )
}
