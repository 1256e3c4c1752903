import { type ArtifactFile, parseArtifact, readJsonFile } from './artifact.js'
import type { NativeRow } from './native-row.js'
import { parseTask } from './tasks/conversation.js'
import { type TimedEvent, translate } from './translate.js'

/** Events, or their JSON as it came from another thread, to be parsed only when it is needed. */
export type Page = TimedEvent[] | Uint8Array
export type NativeSession = {
  pages: Page[]
  /** How many messages the events tell of. */
  messages: number
  /** Where each turn begins among the events, counted from 1. */
  turns: { id: string; seq: number }[]
  endedAt: string | undefined
}

const PAGE = { characters: 256 * 1024, events: 300 }

/** `memory` is what Cline can continue the session from. */
export async function readSession(
  row: NativeRow,
  file: ArtifactFile,
  maxBytes: number,
): Promise<{ session: NativeSession & { pages: [TimedEvent[]] }; memory: unknown[] }> {
  const json = await readJsonFile(file, maxBytes)
  const { messages, stored } = row.task ? parseTask(json, file.path, row.task) : parseArtifact(json, file.path, row.id)
  const events = translate(messages, row)
  const turns = events.flatMap((event, at) => (event.type === 'turn.started' ? { id: event.turnId, seq: at + 1 } : []))
  return { session: { pages: [events], messages: messages.length, turns, endedAt: events.at(-1)?.at }, memory: stored }
}

/** Each is a few milliseconds of work to parse and store. */
export function intoPages(events: TimedEvent[]): Uint8Array[] {
  const pages: string[][] = [[]]
  let size = 0
  for (const event of events) {
    if (size > PAGE.characters || pages.at(-1)?.length === PAGE.events) {
      pages.push([])
      size = 0
    }
    const json = JSON.stringify(event)
    pages.at(-1)?.push(json)
    size += json.length
  }
  return pages.map((page) => new TextEncoder().encode(`[${page.join(',')}]`))
}

export function eventsOf(page: Page): TimedEvent[] {
  return Array.isArray(page) ? page : JSON.parse(new TextDecoder().decode(page))
}
