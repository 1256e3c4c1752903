import { type KeyboardEvent, type ReactNode, useEffect, useLayoutEffect, useRef, useState } from 'react'
import { completeToken, tokenAt } from '../../protocol/view/prompt-token.js'
import { t } from '../text/language.js'
import { hasKeyboard } from '../ui/focus.js'
import { type Suggestion, useSuggestions } from '../ui/suggestions.js'
import { useCompletion } from './completion.js'

type Props = {
  text: string
  cwd: string
  session?: string
  placeholder: string
  /** Commands that the page carries out itself. */
  commands: Suggestion[]
  onChange: (text: string) => void
  onFiles: (files: File[]) => void
  onSend: (options: { queue: boolean }) => void
  onStop?: () => void
}

export function PromptField(props: Props): ReactNode {
  const { text, cwd, session, placeholder, commands, onChange, onFiles, onSend, onStop } = props
  const ref = useRef<HTMLTextAreaElement>(null)
  /** Null while nothing is to be completed: before the first key, and after Esc. */
  const [caret, setCaret] = useState<number | null>(null)
  const placed = useRef<number>(null)
  useEffect(() => {
    if (hasKeyboard()) ref.current?.focus()
  }, [])
  useLayoutEffect(() => {
    const field = ref.current as HTMLTextAreaElement
    field.style.height = ''
    if (text) field.style.height = `${field.scrollHeight}px`
    if (placed.current !== null) field.setSelectionRange(placed.current, placed.current)
    placed.current = null
  }, [text])

  const token = caret === null ? undefined : tokenAt(text, Math.min(caret, text.length))
  const { suggestions, stale } = useCompletion(cwd, session, token, commands)
  const onPick = (value: string): void => {
    if (!token) return
    const completed = completeToken(text, token, value)
    placed.current = completed.caret
    setCaret(null)
    onChange(completed.text)
  }
  const label = token?.kind === 'file' ? t.files : t.commands
  const suggesting = useSuggestions({ label, suggestions, eager: true, onPick })

  const onKeyDown = (event: KeyboardEvent): void => {
    // Safari ends the composition before the key that confirms it, which then has this code.
    if (event.nativeEvent.isComposing || event.keyCode === 229) return
    const enter = event.key === 'Enter' && !event.shiftKey
    if (suggestions.length && stale && (enter || event.key === 'Tab')) {
      event.preventDefault()
      return
    }
    const typedOut = enter && suggesting.chosen === token?.query
    if (!typedOut && suggesting.onKeyDown(event)) return
    if (event.key === 'Escape' && suggestions.length) setCaret(null)
    else if (event.key === 'Escape' && !event.repeat) onStop?.()
    if (!enter || !hasKeyboard()) return
    event.preventDefault()
    onSend({ queue: event.altKey })
  }
  return (
    <>
      {suggesting.list}
      <textarea
        ref={ref}
        rows={2}
        dir="auto"
        aria-label={t.prompt}
        placeholder={placeholder}
        value={text}
        {...suggesting.field}
        onKeyDown={onKeyDown}
        onBlur={() => setCaret(null)}
        onSelect={({ currentTarget }) => setCaret((last) => (last === null ? null : currentTarget.selectionStart))}
        onChange={({ target }) => {
          setCaret(target.selectionStart)
          onChange(target.value)
        }}
        onPaste={(event) => {
          // Office programs put a picture of the copied text beside the text.
          if (!event.clipboardData.files.length || event.clipboardData.types.includes('text/rtf')) return
          event.preventDefault()
          onFiles([...event.clipboardData.files])
        }}
      />
    </>
  )
}
