import { del, get, set } from 'idb-keyval'
import { useEffect, useState } from 'react'
import type { Attachment } from '../../protocol/events.js'

export type Draft = {
  text: string
  files: Attachment[]
  setText: (text: string) => void
  setFiles: (files: Attachment[]) => void
}

/** More would crowd the token and the other drafts out of `localStorage`. */
const MAX_SAVED_TEXT = 500_000
const keyOf = (owner: string): string => `draft:${owner}`
/** Files that do not fit the browser's storage still stay until the next reload. */
const unsaved = (): undefined => undefined

export function discardDraft(owner: string): void {
  localStorage.removeItem(keyOf(owner))
  del(keyOf(owner)).catch(unsaved)
}

/** Text is saved with each key press. Files are too big for `localStorage`, and go to IndexedDB. */
export function useDraft(owner: string): Draft {
  const key = keyOf(owner)
  const [text, setText] = useState(() => localStorage.getItem(key) ?? '')
  const [files, setFiles] = useState<Attachment[]>([])
  useEffect(() => {
    get<Attachment[]>(key).then((saved) => saved && setFiles(saved), unsaved)
  }, [key])
  return {
    text,
    files,
    setText(next) {
      setText(next)
      if (next && next.length <= MAX_SAVED_TEXT) localStorage.setItem(key, next)
      else localStorage.removeItem(key)
    },
    setFiles(next) {
      setFiles(next)
      const saving = next.length ? set(key, next) : del(key)
      saving.catch(unsaved)
    },
  }
}
