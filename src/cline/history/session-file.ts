import { deserialize, serialize } from 'node:v8'
import { pagesOf } from '../../protocol/event-pages.js'
import type { EncodedEvent } from '../../protocol/history.js'
import type { Problem } from '../../protocol/values.js'
import { type ArtifactFile, parseArtifact, readJsonFile } from './artifact.js'
import type { NativeRow } from './native-row.js'
import { problemOf } from './source-file.js'
import { parseTask } from './tasks/conversation.js'
import { type TimedEvent, translate } from './translate.js'

/** A few milliseconds of events to store. Those of a long session stay packed until their turn comes. */
export type Page = (TimedEvent | EncodedEvent)[] | Uint8Array
export type NativeSession = {
  pages: Page[]
  /** How many messages the events tell of. */
  messages: number
  /** Where each turn begins among the events, counted from 1. */
  turns: { id: string; seq: number }[]
  endedAt: string | undefined
  /** The messages that Cline can continue the session from, as JSON. */
  memory?: Uint8Array
}
export type SessionFile = { row: NativeRow; file: ArtifactFile }
/** An outline has no pages. Only `memory` has that too. */
export type ReadDepth = 'outline' | 'events' | 'memory'
export type ReadOutcome = { session: NativeSession } | { problem: Problem }

async function readSession({ row, file }: SessionFile, maxBytes: number, depth: ReadDepth): Promise<NativeSession> {
  const json = await readJsonFile(file, maxBytes)
  const { messages, stored } = row.task ? parseTask(json, file.path, row.task) : parseArtifact(json, file.path, row.id)
  const events = translate(messages, row)
  const turns: NativeSession['turns'] = []
  for (const [at, event] of events.entries())
    if (event.type === 'turn.started') turns.push({ id: event.turnId, seq: at + 1 })
  const pages = depth === 'outline' ? [] : intoPages(events)
  const memory = depth === 'memory' ? new TextEncoder().encode(JSON.stringify(stored)) : undefined
  return { pages, messages: messages.length, turns, endedAt: events.at(-1)?.at, memory }
}

/** A session that cannot be read gives its problem, and does not stop the rest. */
export async function readSessions(wanted: SessionFile[], maxBytes: number, depth: ReadDepth): Promise<ReadOutcome[]> {
  const outcomes: ReadOutcome[] = []
  for (const each of wanted) {
    try {
      outcomes.push({ session: await readSession(each, maxBytes, depth) })
    } catch (error) {
      outcomes.push({ problem: problemOf(error) })
    }
  }
  return outcomes
}

export function unpack(page: Page): (TimedEvent | EncodedEvent)[] {
  return Array.isArray(page) ? page : deserialize(page)
}

function intoPages(events: TimedEvent[]): Page[] {
  const pages = [...pagesOf(events)]
  // A copy owns its memory, and so can be handed to another thread.
  return pages.length > 1 ? pages.map((each) => new Uint8Array(serialize(each))) : pages
}
