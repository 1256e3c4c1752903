import { layoutOf } from '../../src/platform/paths.js'
import type { SessionEvent } from '../../src/protocol/events.js'
import { Store } from '../../src/store/store.js'

type Stored = { fields?: Parameters<Store['sessions']['update']>[1]; events?: SessionEvent[] }

/** Writes sessions straight to the database of a home whose server is not running. Returns their ids. */
export function storeSessions(box: { home: string; project: string }, sessions: Stored[]): string[] {
  const store = new Store(layoutOf(box.home).database)
  const ids = store.db.transaction(() =>
    sessions.map(({ fields, events }) => {
      const { id } = store.sessions.create({ cwd: box.project, project: box.project, ...fields })
      if (events) store.log.append(id, events)
      return id
    }),
  )
  store.close()
  return ids
}

/** A prompt and its reply: two messages. */
export function exchange(prompt: string, reply: string): SessionEvent[] {
  const turnId = crypto.randomUUID()
  return [
    { type: 'turn.started', turnId, text: prompt },
    { type: 'text', text: reply },
    { type: 'turn.ended', turnId, status: 'completed', usage: null, error: null },
  ]
}
