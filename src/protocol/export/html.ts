import type { Item } from '../transcript.js'
import type { Session } from '../values.js'
import { attachmentLines, HEADINGS, imageUrls, sessionFacts, sessionTitle, type ToolPart, toolParts } from './parts.js'

const STYLE = `
:root { color-scheme: light dark; --shade: #8882; --line: #8885; --bad: #d5453f; --good: #2e9450 }
body { max-width: 52rem; margin: 2rem auto; padding: 0 1rem; font: 1rem/1.55 system-ui, sans-serif }
h1 { font-size: 1.5rem; overflow-wrap: anywhere }
h2, dl, summary { font-size: .85rem; margin: 0 }
dl { display: grid; grid-template-columns: max-content 1fr; gap: 0 1rem }
dd { margin: 0; overflow-wrap: anywhere }
section, details { margin: 1rem 0; padding: .5rem .9rem; border-radius: .5rem }
p, pre { margin: .3rem 0; white-space: pre-wrap; overflow-wrap: anywhere; unicode-bidi: plaintext }
pre { font: .85rem/1.45 ui-monospace, monospace; border-top: 1px solid var(--line); padding-top: .4rem }
summary { cursor: pointer; overflow: hidden; text-overflow: ellipsis; white-space: nowrap }
img { max-width: 100% }
ins, del { text-decoration: none }
ins { color: var(--good) }
del, .failed, .rejected, .error h2 { color: var(--bad) }
.user { background: var(--shade) }
details, .notice { border: 1px solid var(--line) }
`

/** One page that loads nothing and runs nothing. Every text is escaped; replies keep their Markdown as written. */
export function toHtml(session: Session, items: Item[]): string {
  const title = escaped(sessionTitle(session))
  const facts = sessionFacts(session).map(([label, value]) => `<dt>${label}</dt><dd>${escaped(value)}</dd>`)
  return `<!doctype html>
<html>
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>${title}</title>
<style>${STYLE}</style>
</head>
<body>
<h1>${title}</h1>
<dl>${facts.join('')}</dl>
${items.map(htmlOf).join('\n')}
</body>
</html>
`
}

function htmlOf(item: Item): string {
  const images = imageUrls(item).map((url) => `<img alt="image" src="${url}">`)
  if (item.kind === 'tool') {
    const subjects = `<code>${escaped(item.subjects.join(', '))}</code>`
    const summary = `<b>${escaped(item.name)}</b> <span class="${item.status}">${item.status}</span> ${subjects}`
    const body = [...toolParts(item).map(partOf), ...images].join('')
    return `<details${images.length ? ' open' : ''}><summary>${summary}</summary>${body}</details>`
  }
  const paragraphs = [item.text.trim(), ...attachmentLines(item)].map((text) => `<p>${escaped(text)}</p>`)
  const body = [...paragraphs, ...images].join('')
  if (item.kind === 'reasoning') return `<details><summary>${HEADINGS.reasoning}</summary>${body}</details>`
  const classes = item.kind === 'notice' ? `notice ${item.level}` : item.kind
  return `<section class="${classes}"><h2>${HEADINGS[item.kind]}</h2>${body}</section>`
}

function partOf({ kind, text }: ToolPart): string {
  if (kind !== 'diff') return `<pre>${escaped(text)}</pre>`
  return `<pre>${escaped(text).replace(/^\+.*/gm, '<ins>$&</ins>').replace(/^-.*/gm, '<del>$&</del>')}</pre>`
}

const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;' }

function escaped(text: string): string {
  return text.replace(/[&<>"]/g, (character) => ENTITIES[character] as string)
}
