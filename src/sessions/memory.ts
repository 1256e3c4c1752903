import { type NativeMessage, NativeSessions } from '../cline/native-sessions.js'
import type { Attachment, StoredEvent } from '../protocol/events.js'
import type { Item } from '../protocol/transcript.js'
import type { SessionRecord } from '../store/session-index.js'
import { account, holds, itemsWorthKeeping } from './account.js'
import type { Services } from './services.js'

const IMAGES_OF = 'oneworks-images-'

/** Keeps what the model remembers of one session in step with its transcript. */
export class Memory {
  readonly #natives: NativeSessions

  constructor(
    private readonly services: Pick<Services, 'store' | 'layout'>,
    private readonly sessionId: string,
  ) {
    this.#natives = NativeSessions.of(services.layout, this.#record.project)
  }

  /**
   * What the turns since the last completed one said and Cline has not kept. It forgets text that was cut off, and after
   * a crash the prompt too.
   */
  lostItems(): Item[] {
    const items = itemsWorthKeeping(this.#sinceLastCompleted())
    const kept = items.length ? this.messages() : []
    return items.filter((item) => !kept.some((message) => holds(message, item)))
  }

  messages(): NativeMessage[] {
    const { nativeSessionId } = this.#record
    return nativeSessionId ? this.#natives.messages(nativeSessionId) : []
  }

  /**
   * The id to load, or null for a new session. One that died in its first turn has an id but nothing to load: it keeps
   * the id if it has something to remember. Once a turn has completed, missing data is the load's to report.
   */
  idToLoad(): string | null {
    const { nativeSessionId, origin } = this.#record
    if (!nativeSessionId || this.services.store.log.lastCompletedTurn(this.sessionId) || this.messages().length)
      return nativeSessionId
    if (origin === 'continued' || this.lostItems().length)
      return this.replace([userMessage('oneworks-restart', [{ type: 'text', text: '[The session was restarted.]' }])])
    this.#natives.remove(nativeSessionId)
    return null
  }

  /** No process may have the session loaded. Returns its native id. */
  replace(messages: unknown[]): string {
    const { nativeSessionId, cwd } = this.#record
    const id = nativeSessionId && NativeSessions.isUsableId(nativeSessionId) ? nativeSessionId : NativeSessions.newId()
    this.#natives.seed(id, cwd, messages)
    if (id !== nativeSessionId) this.services.store.sessions.update(this.sessionId, { nativeSessionId: id })
    return id
  }

  /** For a session whose native data is gone. Returns whether there was anything to tell. */
  rebuild(): boolean {
    const items = itemsWorthKeeping([...this.services.store.log.read(this.sessionId)])
    if (items.length) this.replace([userMessage('oneworks-rebuilt', [{ type: 'text', text: account(items) }])])
    return items.length > 0
  }

  /** Cline drops images from an ACP prompt, but sends those that it finds in a session that it loads. */
  addImages(turnId: string, images: Attachment[]): void {
    const id = this.idToLoad()
    const earlier = this.messages()
    if (id && earlier.length === 0) return
    const blocks = images.flatMap(({ name, mediaType, data }) => [
      { type: 'text', text: `Attached image: ${name}` },
      { type: 'image', mediaType, data },
    ])
    this.replace([...earlier, userMessage(IMAGES_OF + turnId, blocks)])
  }

  /**
   * Call before a load. The images of a prompt that never became part of the conversation go with it: a hook may have
   * blocked it, and an image that the provider refused would fail every later turn too.
   */
  dropUnansweredImages(): void {
    const events = this.#sinceLastCompleted()
    const unanswered = new Set(events.flatMap((event) => (event.type === 'turn.ended' ? IMAGES_OF + event.turnId : [])))
    for (const item of itemsWorthKeeping(events)) if (item.kind === 'user') unanswered.delete(IMAGES_OF + item.turnId)
    const messages = unanswered.size ? this.messages() : []
    const rest = messages.filter(({ id }) => !unanswered.has(id ?? ''))
    if (rest.length < messages.length) this.replace(rest)
  }

  #sinceLastCompleted(): StoredEvent[] {
    const events: StoredEvent[] = []
    for (const event of this.services.store.log.readBackwards(this.sessionId)) {
      if (event.type === 'turn.ended' && event.status === 'completed') break
      events.push(event)
    }
    return events.reverse()
  }

  get #record(): SessionRecord {
    return this.services.store.sessions.get(this.sessionId)
  }
}

function userMessage(id: string, content: object[]): NativeMessage {
  return { id, role: 'user', ts: Date.now(), content }
}
