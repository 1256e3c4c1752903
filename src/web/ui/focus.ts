/** A touch keyboard has no Shift+Enter, so there Enter breaks the line. It should not pop up unasked either. */
export const hasKeyboard = (): boolean => !matchMedia('(pointer: coarse)').matches

export function focusPrompt(): void {
  const field = hasKeyboard() ? document.querySelector<HTMLElement>('.composer textarea') : null
  const target = field?.checkVisibility() ? field : document.getElementById('content')
  target?.focus({ preventScroll: true })
}

/** When the control that has the focus goes, as an answered card does, the focus goes to the prompt. */
export function keepFocus(root: HTMLElement): void {
  let last: Element | null = null
  root.addEventListener('focusin', ({ target }) => {
    last = (target as Element).closest('main') && (target as Element)
  })
  new MutationObserver(() => {
    if (!last || last.isConnected) return
    last = null
    if (document.activeElement === document.body) focusPrompt()
  }).observe(root, { childList: true, subtree: true })
}
