import { type KeyboardEvent, type ReactNode, type RefObject, useEffect, useLayoutEffect } from 'react'
import { t } from '../text/language.js'

type Props = {
  ref: RefObject<HTMLTextAreaElement | null>
  text: string
  onChange: (text: string) => void
  onFiles: (files: File[]) => void
  onSend: () => void
  onStop?: () => void
}

/** A touch keyboard has no Shift+Enter, so there Enter breaks the line. It should not pop up unasked either. */
const hasKeyboard = (): boolean => !matchMedia('(pointer: coarse)').matches

export function PromptField({ ref, text, onChange, onFiles, onSend, onStop }: Props): ReactNode {
  useEffect(() => {
    if (hasKeyboard()) ref.current?.focus()
  }, [ref])
  useLayoutEffect(() => {
    const field = ref.current as HTMLTextAreaElement
    field.style.height = ''
    if (text) field.style.height = `${field.scrollHeight}px`
  }, [ref, text])

  const onKeyDown = (event: KeyboardEvent): void => {
    // Safari ends the composition before the key that confirms it, which then has this code.
    if (event.nativeEvent.isComposing || event.keyCode === 229) return
    if (event.key === 'Escape') onStop?.()
    if (event.key !== 'Enter' || event.shiftKey || !hasKeyboard()) return
    event.preventDefault()
    onSend()
  }
  return (
    <textarea
      ref={ref}
      rows={2}
      dir="auto"
      aria-label={t.prompt}
      placeholder={onStop ? t.placeholderBusy : t.placeholder}
      value={text}
      onKeyDown={onKeyDown}
      onChange={(event) => onChange(event.target.value)}
      onPaste={(event) => {
        // Office programs put a picture of the copied text beside the text.
        if (!event.clipboardData.files.length || event.clipboardData.types.includes('text/rtf')) return
        event.preventDefault()
        onFiles([...event.clipboardData.files])
      }}
    />
  )
}
