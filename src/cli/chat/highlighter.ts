// A file apart, loaded late: a dynamic import of lowlight itself would bundle all of its 190 grammars.
import { createLowlight } from 'lowlight'
import { GRAMMARS } from '../../protocol/view/grammars.js'

export type Highlighter = ReturnType<typeof createLowlight>

export async function createHighlighter(): Promise<Highlighter> {
  const grammars = Object.entries(GRAMMARS).map(async ([names, load]) => [names.split(' ')[0], (await load()).default])
  return createLowlight(Object.fromEntries(await Promise.all(grammars)))
}
