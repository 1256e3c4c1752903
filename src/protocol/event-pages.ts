import type { SessionEvent } from './events.js'
import type { EncodedEvent } from './history.js'

const PAGE = { characters: 256 * 1024, events: 300 }

/** Events made ready for the log, in pages that each take a few milliseconds to store. There is at least one page. */
export function* pagesOf<Event extends SessionEvent & { at: string }>(
  events: Event[],
): Generator<(Event | EncodedEvent)[]> {
  let page: (Event | EncodedEvent)[] = []
  let size = 0
  for (const event of events) {
    if (size > PAGE.characters || page.length === PAGE.events) {
      yield page
      page = []
      size = 0
    }
    const json = JSON.stringify(event)
    // The log reads the events that open and close turns.
    page.push(event.type.startsWith('turn.') ? event : { type: event.type, at: event.at, json })
    size += json.length
  }
  yield page
}
