import { deserialize, serialize } from 'node:v8'
import { pagesOf } from '../../protocol/event-pages.js'
import type { EncodedEvent } from '../../protocol/history.js'
import type { Problem } from '../../protocol/values.js'
import { type ArtifactContents, type ArtifactFile, findArtifact, parseArtifact, readJsonFile } from './artifact.js'
import type { NativeRow } from './native-row.js'
import { textOf } from './prompt.js'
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

/** The extension puts this message after those of a task that it moves into the database. */
const MOVED = 'Warning: this is a legacy conversation'

async function readSession({ row, file }: SessionFile, maxBytes: number, depth: ReadDepth): Promise<NativeSession> {
  const { messages, stored } = await contentsOf(row, file, maxBytes)
  const events = translate(messages, row)
  const turns: NativeSession['turns'] = []
  for (const [at, event] of events.entries())
    if (event.type === 'turn.started') turns.push({ id: event.turnId, seq: at + 1 })
  const pages = depth === 'outline' ? [] : intoPages(events)
  const memory = depth === 'memory' ? new TextEncoder().encode(JSON.stringify(stored)) : undefined
  return { pages, messages: messages.length, turns, endedAt: events.at(-1)?.at, memory }
}

/** The database's copy of a moved task lacks its times, its middle and our reading of its calls, so the task tells that part. */
async function contentsOf(row: NativeRow, file: ArtifactFile, maxBytes: number): Promise<ArtifactContents> {
  const json = await readJsonFile(file, maxBytes)
  if (row.task) return parseTask(json, file.path, row.task)
  const contents = parseArtifact(json, file.path, row.id)
  const { movedFrom } = row
  const move = movedFrom ? contents.messages.findIndex((message) => textOf(message).startsWith(MOVED)) : -1
  if (!movedFrom || move < 0) return contents
  const task = await contentsOf(movedFrom, findArtifact(movedFrom), maxBytes)
  return { ...contents, messages: [...task.messages, ...contents.messages.slice(move + 1)] }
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
