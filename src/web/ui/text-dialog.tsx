import { type ReactNode, useEffect, useEffectEvent, useId, useState } from 'react'
import { FormDialog } from './dialog.js'
import { type Suggestion, useSuggestions } from './suggestions.js'

type Props = {
  title: string
  label: string
  initial: string
  required?: boolean
  maxLength?: number
  confirm?: string
  suggest?: (text: string) => Promise<Suggestion[]>
  onSave: (text: string) => unknown
  onClose: () => void
}

export function TextDialog(props: Props): ReactNode {
  const { title, label, initial, required, maxLength, confirm, suggest, onSave, onClose } = props
  const [text, setText] = useState(initial)
  const [suggestions, setSuggestions] = useState<Suggestion[]>([])
  const suggesting = useSuggestions({ label: title, suggestions, onPick: setText })
  const load = useEffectEvent(async () => (await suggest?.(text).catch(() => [])) ?? [])
  useEffect(() => {
    const stale = new AbortController()
    void load().then((found) => stale.signal.aborted || setSuggestions(found))
    return () => stale.abort()
  }, [text])
  const id = useId()
  return (
    <FormDialog title={title} confirm={confirm} version={text} onConfirm={() => onSave(text.trim())} onClose={onClose}>
      <label htmlFor={id} className="muted">
        {label}
      </label>
      <input
        id={id}
        className="field"
        value={text}
        required={required}
        maxLength={maxLength}
        spellCheck={false}
        autoComplete="off"
        {...(suggest && suggesting.field)}
        onKeyDown={suggesting.onKeyDown}
        onFocus={(event) => event.target.select()}
        onChange={(event) => setText(event.target.value)}
      />
      {suggest && <div className="suggestion-space">{suggesting.list}</div>}
    </FormDialog>
  )
}
