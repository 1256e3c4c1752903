import { type AriaAttributes, type KeyboardEvent, type ReactNode, useId, useState } from 'react'

export type Suggestion = { value: string; label?: string; detail?: string }
type Options = {
  label: string
  suggestions: Suggestion[]
  /** Whether the first is chosen before any arrow key is pressed. */
  eager?: boolean
  onPick: (value: string) => void
}
type Suggesting = {
  chosen: string | undefined
  field: AriaAttributes
  /** Says whether it took the key. */
  onKeyDown: (event: KeyboardEvent) => boolean
  list: ReactNode
}

/** A list that is steered from a text field, which keeps the focus. */
export function useSuggestions({ label, suggestions, eager, onPick }: Options): Suggesting {
  const id = useId()
  const [marked, setMarked] = useState<string>()
  const found = suggestions.findIndex(({ value }) => value === marked)
  const index = found < 0 && eager ? 0 : found
  const chosen = suggestions[index]?.value
  const pick = (value: string): void => {
    setMarked(undefined)
    onPick(value)
  }
  const onKeyDown = (event: KeyboardEvent): boolean => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key]
    if (!suggestions.length || event.shiftKey || event.altKey) return false
    if (step) {
      const next = (Math.max(index, step < 0 ? 0 : -1) + step + suggestions.length) % suggestions.length
      setMarked(suggestions[next]?.value)
      document.getElementById(`${id}-${next}`)?.scrollIntoView({ block: 'nearest' })
    } else if (chosen !== undefined && (event.key === 'Enter' || event.key === 'Tab')) pick(chosen)
    else return false
    event.preventDefault()
    return true
  }
  const list = suggestions.length > 0 && (
    <div id={id} className="suggestions" role="listbox" aria-label={label} tabIndex={0}>
      {suggestions.map(({ value, label = value, detail }, place) => (
        <button
          key={value}
          id={`${id}-${place}`}
          type="button"
          role="option"
          className="menu-item"
          tabIndex={-1}
          aria-selected={place === index}
          onMouseDown={(event) => event.preventDefault()}
          onClick={() => pick(value)}
        >
          <span className="clip">{label}</span> {detail && <small className="grow clip">{detail}</small>}
        </button>
      ))}
    </div>
  )
  const field: AriaAttributes = {
    'aria-autocomplete': 'list',
    'aria-controls': list ? id : undefined,
    'aria-activedescendant': chosen === undefined ? undefined : `${id}-${index}`,
  }
  return { chosen, field, onKeyDown, list }
}
