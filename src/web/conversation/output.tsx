import { type CSSProperties, memo, type ReactNode } from 'react'
import { colouredLines, type Span } from '../../protocol/view/coloured-text.js'
import { Code } from './code.js'
import { Folded } from './folded.js'

/** A program chose its colours for one background. They keep their hue here, at a lightness that reads on the theme's. */
function styleOf({ colour, background, bold, dim, italic, underline }: Span): CSSProperties {
  const css = (value: number | string): string => (typeof value === 'number' ? `var(--ansi-${value % 8})` : value)
  return {
    color:
      typeof colour === 'string'
        ? `light-dark(oklch(from ${colour} min(l, 0.48) c h), oklch(from ${colour} max(l, 0.76) c h))`
        : colour !== undefined
          ? css(colour)
          : dim
            ? 'var(--muted)'
            : undefined,
    background: background === undefined ? undefined : `color-mix(in srgb, ${css(background)} 14%, transparent)`,
    fontWeight: bold ? 700 : undefined,
    fontStyle: italic ? 'italic' : undefined,
    textDecoration: underline ? 'underline' : undefined,
  }
}

type Props = { text: string; limit?: number; tail?: boolean }

/** What a command printed, in its colours. */
export const Output = memo(function Output({ text, limit = Number.POSITIVE_INFINITY, tail }: Props): ReactNode {
  const lines = colouredLines(text)
  const end = lines.findLastIndex((spans) => spans.length > 0) + 1
  return (
    <Folded lines={lines.slice(0, end)} limit={limit} tail={tail}>
      {(shown) => (
        <pre className="output">
          {shown.map((spans, line) => [
            line > 0 && '\n',
            ...spans.map((span, index) => (
              <span key={index} style={styleOf(span)}>
                <Code text={span.text} />
              </span>
            )),
          ])}
        </pre>
      )}
    </Folded>
  )
})
