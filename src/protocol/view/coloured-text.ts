/** One of the terminal's sixteen colours, 0 to 15, which a theme chooses; or `#rrggbb`. */
export type Colour = number | string
export type TextStyle = {
  colour?: Colour
  background?: Colour
  bold?: boolean
  dim?: boolean
  italic?: boolean
  underline?: boolean
}
export type Span = TextStyle & { text: string }

// biome-ignore lint/suspicious/noControlCharactersInRegex: finding them is the point
const ESCAPE = /\x1b(?:\[([0-?]*)[ -/]*([@-~])|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][0-~]|[78=>])/g
const SWITCHES: Record<number, TextStyle> = {
  1: { bold: true },
  2: { dim: true },
  3: { italic: true },
  4: { underline: true },
  22: { bold: undefined, dim: undefined },
  23: { italic: undefined },
  24: { underline: undefined },
  39: { colour: undefined },
  49: { background: undefined },
}

/**
 * A command's output as lines of styled text. Colours and emphasis are kept. Every other escape sequence is dropped,
 * and a broken one shows as ␛, so no span holds an escape. Of a line that redraws itself, the last drawing is kept.
 */
export function colouredLines(output: string): Span[][] {
  let style: TextStyle = {}
  return output.split('\n').map((line) => {
    let spans: Span[] = []
    for (const drawing of line.split('\r')) {
      const drawn: Span[] = []
      let position = 0
      const take = (end: number): void => {
        if (end > position) drawn.push({ ...style, text: drawing.slice(position, end).replaceAll('\x1b', '␛') })
      }
      for (const { 0: sequence, 1: codes = '', 2: command, index } of drawing.matchAll(ESCAPE)) {
        take(index)
        position = index + sequence.length
        if (command === 'm' && /^[\d;:]*$/.test(codes)) style = restyled(style, codes)
      }
      take(drawing.length)
      if (drawn.length) spans = drawn
    }
    return spans
  })
}

export function withoutColours(output: string): string {
  return colouredLines(output)
    .map((spans) => spans.map(({ text }) => text).join(''))
    .join('\n')
}

function restyled(before: TextStyle, parameters: string): TextStyle {
  let style = { ...before }
  const groups = parameters.split(';')
  while (groups.length) {
    const [code = 0, ...joined] = (groups.shift() as string).split(':').map(Number)
    if (code === 0) style = {}
    else if (code === 38 || code === 48 || code === 58) {
      // The colour's own numbers follow after colons, or as further parameters.
      const [form, ...values] = joined.length ? joined : groups.splice(0, groups[0] === '5' ? 2 : 4).map(Number)
      const colour = form === 5 ? fromPalette(values[0] ?? 0) : hex(values.slice(-3))
      if (code !== 58) style[code === 38 ? 'colour' : 'background'] = colour
    } else if (/^(3|4|9|10)[0-7]$/.test(String(code))) {
      style[/^[39]/.test(String(code)) ? 'colour' : 'background'] = (code % 10) + (code >= 90 ? 8 : 0)
    } else Object.assign(style, SWITCHES[code])
  }
  return style
}

/** xterm's 256 colours: the sixteen, a cube of six levels, then greys. */
function fromPalette(index: number): Colour {
  if (index < 16) return index
  if (index >= 232) return hex(Array(3).fill(8 + (index - 232) * 10))
  return hex([36, 6, 1].map((step) => Math.floor((index - 16) / step) % 6).map((level) => level && 55 + level * 40))
}

function hex([red = 0, green = 0, blue = 0]: number[]): string {
  const digits = (value: number): string => (Math.min(value, 255) || 0).toString(16).padStart(2, '0')
  return `#${digits(red)}${digits(green)}${digits(blue)}`
}
