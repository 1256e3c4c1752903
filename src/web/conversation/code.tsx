import { memo, type ReactNode, useEffect } from 'react'
import { Store, useStore } from '../state/store.js'

const MAX_COLOURED = 20_000
/** Control, bidi and zero-width characters, with which a command or an edit could read as something else. */
const INVISIBLE = /((?![\t\n]|\r\n|\r$)[\p{Cc}\p{Bidi_Control}\u200b\u2060\ufeff\u{e0000}-\u{e007f}])/u

/** Loaded with the first code on screen, which shows uncoloured until then. */
const grammars = new Store<typeof import('./grammars.js') | null>(null)
let requested = false

async function loadGrammars(): Promise<void> {
  if (requested) return
  requested = true
  grammars.set(await import('./grammars.js').catch(() => null))
}

export const Code = memo(function Code({ text, language = '' }: { text: string; language?: string }): ReactNode {
  const loaded = useStore(grammars)
  useEffect(() => {
    if (language) void loadGrammars()
  }, [language])
  if (INVISIBLE.test(text)) return text.split(INVISIBLE).map((part, index) => (index % 2 ? reveal(part, index) : part))
  return loaded && text.length <= MAX_COLOURED ? loaded.colour(text, language) : text
})

function reveal(character: string, key: number): ReactNode {
  return <mark key={key}>U+{character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}</mark>
}
