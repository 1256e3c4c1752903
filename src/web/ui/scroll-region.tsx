import type { ComponentProps, ReactNode } from 'react'

export function ScrollRegion({ label, ...props }: ComponentProps<'section'> & { label: string }): ReactNode {
  // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
  return <section {...props} aria-label={label} tabIndex={0} />
}
