import type { Item } from '../transcript.js'
import type { Session } from '../values.js'
import { attachmentLines, HEADINGS, sessionFacts, sessionTitle, toolParts } from './parts.js'

export function toText(session: Session, items: Item[]): string {
  const facts = sessionFacts(session).map(([label, value]) => `${label}: ${value}`)
  return `${[[sessionTitle(session), ...facts].join('\n'), ...items.map(textOf)].join('\n\n')}\n`
}

function textOf(item: Item): string {
  if (item.kind !== 'tool') return section(HEADINGS[item.kind], [item.text.trimEnd(), ...attachmentLines(item)])
  const images = (item.images ?? []).map(({ mediaType }) => `[${mediaType}]`)
  return section(`${item.name} (${item.status})`, [...toolParts(item).map((part) => part.text), ...images])
}

function section(heading: string, lines: string[]): string {
  return [`── ${heading}`, ...lines].join('\n')
}
