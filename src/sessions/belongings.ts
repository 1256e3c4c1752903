import { join } from 'node:path'
import { Memory, NativeSessions } from '../cline/index.js'
import type { Layout } from '../platform/paths.js'
import type { Store } from '../store/store.js'

const MOST_NOTES = 50

/** Where a session keeps what is not in its log. All of it lasts until the session is deleted. */
export function sessionFolders(
  layout: Layout,
  sessionId: string,
): Record<'root' | 'home' | 'checkpoints' | 'output' | 'relay', string> {
  const root = join(layout.sessions, sessionId)
  return {
    root,
    /** `$HOME` for a command that nobody was asked about. */
    home: join(layout.homes, sessionId),
    checkpoints: join(root, 'checkpoints'),
    output: join(root, 'output'),
    relay: join(root, 'relay'),
  }
}

export function memoryOf(
  { layout, store }: { layout: Layout; store: Store },
  sessionId: string,
  project = store.sessions.get(sessionId).project,
): Memory {
  return new Memory(NativeSessions.of(layout, project), {
    record: () => store.sessions.get(sessionId),
    setNativeId: (nativeSessionId) => store.sessions.update(sessionId, { nativeSessionId }),
    eventsBackwards: () => store.log.readBackwards(sessionId, store.log.runningTurn(sessionId)?.seq),
  })
}

/** Something that happened behind the model's back. It goes along with the next prompt. */
export function noteForModel(store: Store, sessionId: string, note: string): void {
  const notes = store.sessions.find(sessionId)?.facts.notes ?? []
  store.sessions.addFacts(sessionId, { notes: [...notes, note].slice(-MOST_NOTES) })
}
