import { createElement } from 'react'
import { renderToStaticMarkup } from 'react-dom/server'
import Markdown from 'react-markdown'
import { expect, test } from 'vitest'
import { toHtml } from './html.js'
import { toMarkdown } from './markdown.js'
import { toText } from './text.js'

const MARKUP = '</pre></title><script>alert(1)</script> "quoted" & *starred*'
const usage = { inputTokens: 12, outputTokens: 3, costUsd: 0.5 }
const session = { id: 'abc', name: null, title: MARKUP, cwd: MARKUP, model: null, updatedAt: '2026', usage }
const images = [
  { mediaType: 'image/png', data: 'AAAA' },
  { mediaType: 'image/svg+xml', data: 'AAAA' },
  { mediaType: 'image/png', data: '" onerror="alert(1)' },
]
const tool = { kind: 'tool', name: MARKUP, subjects: [MARKUP], status: 'failed', images }
const items = [
  { kind: 'user', text: 'Fix **it**', attachments: [{ name: MARKUP, mediaType: 'text/plain', size: 3, data: 'AAAA' }] },
  { kind: 'reasoning', text: 'Cut short:\n```js\nconst' },
  { ...tool, text: `\`\`\`\n# output\n${MARKUP}`, diffs: [{ path: 'a', patch: `@@\n-old\n+${MARKUP}` }] },
  { kind: 'notice', level: 'error', text: MARKUP },
  { kind: 'assistant', text: 'Done.' },
]

test('HTML keeps all text as text, embeds only real images, and loads nothing', () => {
  const html = toHtml(session, [...items, { kind: 'assistant', text: MARKUP }])
  expect(html).not.toMatch(/<script|onerror|svg|href=|url\(/)
  expect(html.match(/ src="[^"]*"/g)).toEqual([' src="data:image/png;base64,AAAA"'])
  expect(html).toContain('<del>-old</del>\n<ins>+&lt;/pre&gt;&lt;/title&gt;&lt;script&gt;')
})

test('Markdown keeps its outline whatever the tools printed and wherever a reply was cut', () => {
  const rendered = renderToStaticMarkup(
    createElement(Markdown, { urlTransform: (url) => url }, toMarkdown(session, items)),
  )
  const shown = renderToStaticMarkup(MARKUP)
  expect([...rendered.matchAll(/<h\d>(.*?)<\/h\d>/g)].map(([, heading]) => heading)).toEqual([
    ...[shown, 'User', 'Reasoning', `${shown} (failed)`, 'Notice', 'Assistant'],
  ])
  expect(rendered).toContain('Fix <strong>it</strong>')
})

test('text gives the facts, then each item under its heading', () => {
  const refused = {
    ...tool,
    name: 'editor',
    subjects: ['a.js'],
    status: 'rejected',
    text: '',
    reason: 'Denied.',
    images: [],
  }
  expect(toText({ ...session, name: 'fix', cwd: '/p' }, [refused, items[4]])).toBe(
    'fix\nSession: abc\nFolder: /p\nUpdated: 2026\nUsage: 12 tokens in, 3 out, an estimated $0.50\n\n' +
      '── editor (rejected)\na.js\nDenied.\n\n── Assistant\nDone.\n',
  )
})
