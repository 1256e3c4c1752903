import type { Item } from '../transcript.js'
import type { Session } from '../values.js'
import { attachmentLines, HEADINGS, imageUrls, sessionFacts, sessionTitle, toolParts } from './parts.js'

/** Prompts and replies are Markdown already, and stay as written. Everything else is escaped or fenced. */
export function toMarkdown(session: Session, items: Item[]): string {
  const facts = sessionFacts(session).map(([label, value]) => `- ${label}: ${inline(value)}`)
  const body = items.flatMap((item) => [...blocksOf(item), ...imageUrls(item).map((url) => `![image](${url})`)])
  return `${[`# ${inline(sessionTitle(session))}`, facts.join('\n'), ...body].filter(Boolean).join('\n\n')}\n`
}

function blocksOf(item: Item): string[] {
  if (item.kind === 'tool') {
    const parts = toolParts(item).map(({ kind, text }) => fenced(text, kind === 'diff' ? 'diff' : ''))
    return [`### ${inline(item.name)} (${item.status})`, ...parts]
  }
  if (item.kind === 'notice') return [`### ${HEADINGS.notice}`, fenced(item.text, '')]
  return [`## ${HEADINGS[item.kind]}`, closed(item.text.trimEnd()), ...attachmentLines(item).map(inline)]
}

function inline(text: string): string {
  return text.replace(/\s+/g, ' ').replace(/[\\`*[\]<>&#~]|(?<![\p{L}\p{N}])_/gu, '\\$&')
}

function fenced(text: string, language: string): string {
  const longest = [...text.matchAll(/`{3,}/g)].reduce((length, [run]) => Math.max(length, run.length), 2)
  const fence = '`'.repeat(longest + 1)
  return `${fence}${language}\n${text}\n${fence}`
}

/** A reply that was cut short inside a code block would swallow the rest of the document. */
function closed(markdown: string): string {
  let open = ''
  for (const [, fence = '', rest = ''] of markdown.matchAll(/^(`{3,}|~{3,})(.*)$/gm)) {
    if (!open) open = fence.startsWith('`') && rest.includes('`') ? '' : fence
    else if (fence.startsWith(open) && !rest.trim()) open = ''
  }
  return open ? `${markdown}\n${open}` : markdown
}
