import { memo, type ReactNode, useEffect, useSyncExternalStore } from 'react'
import { Store } from '../state/store.js'
import type { Highlighter } from './highlighter.js'

const MAX_COLOURED = 20_000
/** Control, bidi and zero-width characters, with which a command or an edit could read as something else. */
const INVISIBLE = /((?![\t\n]|\r\n|\r$)[\p{Cc}\p{Bidi_Control}\u200b\u2060\ufeff\u{e0000}-\u{e007f}])/u

/** Each is loaded with the first code in its language, which shows uncoloured until then. */
const highlighters = new Store<ReadonlyMap<string, Highlighter>>(new Map())
const requested = new Set([''])

async function loadHighlighter(language: string): Promise<void> {
  if (requested.has(language)) return
  requested.add(language)
  const loaded = await import('./highlighter.js').then((module) => module.highlighterFor(language)).catch(() => {})
  if (loaded) highlighters.set(new Map(highlighters.value).set(language, loaded))
}

export const Code = memo(function Code({ text, language = '' }: { text: string; language?: string }): ReactNode {
  const name = language.toLowerCase()
  const highlight = useSyncExternalStore(highlighters.subscribe, () => highlighters.value.get(name))
  useEffect(() => void loadHighlighter(name), [name])
  if (INVISIBLE.test(text)) return text.split(INVISIBLE).map((part, index) => (index % 2 ? reveal(part, index) : part))
  return highlight && text.length <= MAX_COLOURED ? highlight(text) : text
})

function reveal(character: string, key: number): ReactNode {
  return <mark key={key}>U+{character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}</mark>
}
