import type { Highlighter } from './highlighter.js'
import { accent, bad, bold, COLOURS_ON, colour, dim, good, type Paint, plain, warning } from './text.js'

type Node = ReturnType<Highlighter['highlight']>['children'][number]

/** Colouring takes longer than drawing a frame may, past this size. */
const LONGEST_COLOURED = 20_000
/** By highlight.js's names for the parts of a program. */
const PAINTS: [RegExp, Paint][] = [
  [/^(comment|quote|meta)$/, dim],
  [/^(keyword|doctag|selector-tag|name)$/, colour('magenta')],
  [/^(string|regexp|addition)$/, good],
  [/^(number|literal|symbol|bullet)$/, warning],
  [/^(title|type|built_in|attr|attribute|variable|selector-class|selector-id)$/, accent],
  [/^(section|strong)$/, bold],
  [/^deletion$/, bad],
]

let lowlight: Highlighter | undefined

/** Until this has finished, code is shown plain. */
export async function loadCodeColours(): Promise<void> {
  if (COLOURS_ON) lowlight ??= await (await import('./highlighter.js')).createHighlighter()
}

/** One line for each line of `code`, which must be printable already. No colour runs on into the next line. */
export function colourCode(code: string, info = ''): string[] {
  const language = /^[\w+#-]*/.exec(info)?.[0] ?? ''
  if (!lowlight?.registered(language) || code.length > LONGEST_COLOURED) return code.split('\n')
  return painted(lowlight.highlight(language, code).children, plain).split('\n')
}

function painted(nodes: Node[], paint: Paint): string {
  const pieces = nodes.map((node) => {
    if (node.type === 'text') return node.value.replace(/[^\n]+/g, (line) => paint(line))
    if (node.type !== 'element') return ''
    const [name = ''] = node.properties.className as string[]
    return painted(node.children, PAINTS.find(([names]) => names.test(name.replace('hljs-', '')))?.[1] ?? paint)
  })
  return pieces.join('')
}
