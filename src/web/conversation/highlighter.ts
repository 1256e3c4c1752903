import { toJsxRuntime } from 'hast-util-to-jsx-runtime'
import { createLowlight } from 'lowlight'
import type { ReactNode } from 'react'
import { Fragment, jsx, jsxs } from 'react/jsx-runtime'
import { loadGrammar } from '../../protocol/view/grammars.js'

const lowlight = createLowlight()

/** Gives elements, never HTML. */
export type Highlighter = (code: string) => ReactNode

export async function highlighterFor(language: string): Promise<Highlighter | undefined> {
  const grammar = await loadGrammar(language)
  if (!grammar) return undefined
  lowlight.register(language, grammar)
  return (code) => toJsxRuntime(lowlight.highlight(language, code), { Fragment, jsx, jsxs })
}
