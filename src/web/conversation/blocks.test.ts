import fc from 'fast-check'
import { createElement } from 'react'
import { renderToStaticMarkup } from 'react-dom/server'
import Markdown from 'react-markdown'
import { expect, test } from 'vitest'
import { splitBlocks } from './blocks.js'

const LINES = ['', '', '', 'text', '# Title', '- item', '2. item', '  more', '    code', '> quote', '---', '[a]']
const RARER = ['```', '```js', '````', '~~~', '```a``` b', '  ```', '- ```', '[a]: https://example.com']
const render = (text: string) => renderToStaticMarkup(createElement(Markdown, null, text)).replaceAll('\n', '')

test('the blocks render as the whole does', () => {
  const documents = fc
    .array(fc.constantFrom(...LINES, ...RARER), { maxLength: 12, size: 'max' })
    .map((lines) => lines.join('\n'))
  const same = (text: string) => void expect(splitBlocks(text).map(render).join('')).toBe(render(text))
  fc.assert(fc.property(documents, same), { seed: 1, numRuns: 1000 })
})

test('paragraphs part, and code with blank lines stays whole', () => {
  expect(splitBlocks('One\n\n```\na\n\nb\n```\n\nTwo')).toEqual(['One\n\n', '```\na\n\nb\n```\n\n', 'Two'])
})
