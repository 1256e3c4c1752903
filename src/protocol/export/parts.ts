import type { Attachment, Image } from '../events.js'
import { formatBytes } from '../limits.js'
import type { Item, ToolItem } from '../transcript.js'
import type { Session } from '../values.js'
import { withoutColours } from '../view/coloured-text.js'
import { formatCost } from '../wording.js'

export const HEADINGS: Record<Exclude<Item['kind'], 'tool'>, string> = {
  user: 'User',
  assistant: 'Assistant',
  reasoning: 'Reasoning',
  notice: 'Notice',
}

export function sessionTitle({ name, title, id }: Session): string {
  return name || title || id
}

export function sessionFacts({ id, cwd, model, updatedAt, usage }: Session): [label: string, value: string][] {
  const cost = usage?.costUsd ? `, an estimated ${formatCost(usage.costUsd)}` : ''
  const tokens = usage && `${usage.inputTokens} tokens in, ${usage.outputTokens} out${cost}`
  const facts = Object.entries({ Session: id, Folder: cwd, Model: model, Updated: updatedAt, Usage: tokens })
  return facts.filter((fact): fact is [string, string] => Boolean(fact[1]))
}

export type ToolPart = { kind: 'input' | 'diff' | 'output'; text: string }

export function toolParts({ subjects, input, diffs = [], text, reason, status }: ToolItem): ToolPart[] {
  const parts: ToolPart[] = [
    { kind: 'input', text: subjects.length ? subjects.join('\n') : (JSON.stringify(input, null, 2) ?? '') },
    ...diffs.map(
      ({ path, patch }): ToolPart => ({ kind: 'diff', text: diffs.length > 1 ? `${path}\n${patch}` : patch }),
    ),
    { kind: 'output', text: withoutColours(text) || (status === 'rejected' && reason) || '' },
  ]
  return parts.map((part) => ({ ...part, text: part.text.trimEnd() })).filter((part) => part.text)
}

export function attachmentLines(item: Item): string[] {
  const attachments: Attachment[] = (item.kind === 'user' && item.attachments) || []
  return attachments.map(({ name, size }) => `Attached: ${name} (${formatBytes(size)})`)
}

/** The item's pictures as data URLs. Only raster images in plain Base64 pass, so a URL needs no escaping. */
export function imageUrls(item: Item): string[] {
  const images: Image[] = (item.kind === 'tool' ? item.images : item.kind === 'user' ? item.attachments : []) ?? []
  return images
    .filter(({ mediaType, data }) => /^image\/(png|jpeg|gif|webp)$/.test(mediaType) && !/[^A-Za-z0-9+/=]/.test(data))
    .map(({ mediaType, data }) => `data:${mediaType};base64,${data}`)
}
