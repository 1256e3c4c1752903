import { Dialog as Base } from '@base-ui/react/dialog'
import { type ReactNode, useId, useState } from 'react'
import { useAction } from '../state/requests.js'
import { t } from '../text/language.js'
import { Button } from './buttons.js'
import { ProblemNotice } from './messages.js'

type DialogProps = { title: string; look?: 'small' | 'wide' | 'drawer'; onClose: () => void; children: ReactNode }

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
  danger?: boolean
  onConfirm: () => unknown
  onClose: () => void
  children: ReactNode
}

/** Stays open, with the reason, if `onConfirm` fails. */
export function FormDialog({ title, confirm = t.save, danger, onConfirm, onClose, children }: FormProps): ReactNode {
  const action = useAction()
  return (
    <Dialog title={title} onClose={onClose}>
      <form
        className="stack"
        onSubmit={async (event) => {
          event.preventDefault()
          if (await action.run(async () => onConfirm())) onClose()
        }}
      >
        {children}
        <ProblemNotice problem={action.problem} />
        <div className="row end">
          <Button onClick={onClose}>{t.cancel}</Button>
          <Button type="submit" look={danger ? 'danger' : 'primary'} disabled={action.busy}>
            {confirm}
          </Button>
        </div>
      </form>
    </Dialog>
  )
}

type TextProps = {
  title: string
  label: string
  initial: string
  required?: boolean
  onSave: (text: string) => unknown
  onClose: () => void
}

export function TextDialog({ title, label, initial, required, onSave, onClose }: TextProps): ReactNode {
  const [text, setText] = useState(initial)
  const id = useId()
  return (
    <FormDialog title={title} onConfirm={() => onSave(text.trim())} onClose={onClose}>
      <label htmlFor={id} className="muted">
        {label}
      </label>
      <input
        id={id}
        className="field"
        value={text}
        required={required}
        spellCheck={false}
        onFocus={(event) => event.target.select()}
        onChange={(event) => setText(event.target.value)}
      />
    </FormDialog>
  )
}
