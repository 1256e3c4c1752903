import type { Attachment, StoredEvent } from '../../protocol/events.js'
import type { Item } from '../../protocol/transcript.js'
import { type NativeMessage, NativeSessions } from '../native-sessions.js'
import { isReply } from './blocks.js'
import { dropOldImages } from './old-images.js'
import { holds, itemsWorthKeeping, retell } from './retelling.js'

/** What the store knows of the session. */
export type Remembered = {
  record(): { cwd: string; nativeSessionId: string | null; origin: string }
  setNativeId(id: string): void
  events(): Iterable<StoredEvent>
  eventsBackwards(): Iterable<StoredEvent>
}

const IMAGES_OF = 'oneworks-images-'
/** After one of these, a prompt's images may be the cause, and would fail every later turn too. */
const REFUSALS = ['attachment_refused', 'hook_blocked', 'provider_error', 'context_overflow', 'cline_error']

/** Keeps what the model remembers of one session in step with its transcript. */
export class Memory {
  constructor(
    private readonly natives: NativeSessions,
    private readonly session: Remembered,
  ) {}

  messages(): NativeMessage[] {
    const { nativeSessionId } = this.session.record()
    return nativeSessionId ? this.natives.messages(nativeSessionId) : []
  }

  /**
   * What the turns since the last completed one said and Cline has not kept. It forgets text that was cut off, and after
   * a crash the prompt too.
   */
  lostItems(): Item[] {
    const { events } = this.#sinceLastCompleted()
    const compactedAt = events.findLast((event) => event.type === 'notice' && event.code === 'compacted')?.seq ?? 0
    // The model's work before a compaction is in its summary. A prompt may not have been sent by then.
    const items = itemsWorthKeeping(events).filter(({ kind, seq }) => kind === 'user' || seq > compactedAt)
    const kept = items.length ? this.messages() : []
    return items.filter((item) => !kept.some((message) => holds(message, item)))
  }

  /** The messages, and after them what Cline has lost. */
  whole(): NativeMessage[] {
    const lost = this.lostItems()
    return [
      ...this.messages(),
      ...(lost.length ? [userMessage('oneworks-lost', [{ type: 'text', text: retell(lost) }])] : []),
    ]
  }

  /** Of these sentences, the one that the model was told last. */
  lastOf(sentences: string[]): string | undefined {
    const texts = this.messages().flatMap(({ content }) =>
      (content as { text?: string }[]).map(({ text = '' }) => text),
    )
    return texts.flatMap((text) => sentences.filter((sentence) => text.includes(sentence))).at(-1)
  }

  /** The provider's count of the conversation, as of the model's last reply. */
  lastContext(): number | undefined {
    const metrics = this.messages().findLast(({ role }) => role === 'assistant')?.metrics
    return metrics?.inputTokens ? metrics.inputTokens + (metrics.outputTokens ?? 0) : undefined
  }

  /**
   * Returns the id to load, or null for a new session. Cline drops images from an ACP prompt, but sends those that it
   * finds in a session that it loads.
   */
  prepareLoad(images?: { turnId: string; files: Attachment[] }): string | null {
    this.#dropStrandedImages()
    const id = this.#idToLoad()
    const earlier = images?.files.length ? this.messages() : []
    if (!images?.files.length || (id && earlier.length === 0)) return id
    // A prompt that is sent again brings its images again.
    const unanswered = JSON.stringify(earlier.slice(earlier.findLastIndex(isReply) + 1))
    const blocks = images.files
      .filter(({ data }) => !unanswered.includes(data))
      .flatMap(({ name, mediaType, data }) => [
        { type: 'text', text: `Attached image: ${name}` },
        { type: 'image', mediaType, data },
      ])
    return blocks.length ? this.replace([...earlier, userMessage(IMAGES_OF + images.turnId, blocks)]) : id
  }

  /** No process may have the session loaded. */
  makeRoomForImages(): void {
    const messages = this.messages()
    if (dropOldImages(messages)) this.replace(messages)
  }

  /** No process may have the session loaded. `note` is added for the model. Returns the native id. */
  replace(messages: unknown[], note = ''): string {
    const { nativeSessionId, cwd } = this.session.record()
    const id = nativeSessionId && NativeSessions.isUsableId(nativeSessionId) ? nativeSessionId : NativeSessions.newId()
    this.natives.seed(
      id,
      cwd,
      note
        ? [
            ...messages,
            userMessage(`oneworks-note-${Date.now()}`, [
              { type: 'text', text: `<session_notice>${note}</session_notice>` },
            ]),
          ]
        : messages,
    )
    if (id !== nativeSessionId) this.session.setNativeId(id)
    return id
  }

  unansweredSince(sentAt: number): boolean {
    const since = this.messages().filter(({ ts }) => (ts ?? 0) >= sentAt)
    return since.length > 0 && !since.some(isReply)
  }

  /** Forgets a prompt that was sent at `sentAt`, unless the model answered it. Returns whether it did answer. */
  takeBackUnanswered(sentAt: number): boolean {
    const messages = this.messages()
    const since = messages.filter(({ ts }) => (ts ?? 0) >= sentAt)
    if (since.some(isReply)) return true
    if (since.length) this.replace(messages.filter((message) => !since.includes(message)))
    return false
  }

  /** For a session whose native data is gone. Returns whether there was anything to tell. */
  rebuild(): boolean {
    const items = itemsWorthKeeping([...this.session.events()])
    if (items.length) this.replace([userMessage('oneworks-rebuilt', [{ type: 'text', text: retell(items) }])])
    return items.length > 0
  }

  /**
   * One that died in its first turn has an id but nothing to load: it keeps the id if it has something to remember. Once
   * a turn has completed, missing data is the load's to report.
   */
  #idToLoad(): string | null {
    const { nativeSessionId, origin } = this.session.record()
    if (!nativeSessionId || this.#sinceLastCompleted().found || this.messages().length) return nativeSessionId
    if (origin === 'continued' || this.lostItems().length)
      return this.replace([userMessage('oneworks-restart', [{ type: 'text', text: '[The session was restarted.]' }])])
    this.natives.remove(nativeSessionId)
    return null
  }

  /** The images of an unanswered prompt go if they may be why, or if Cline was killed before it had stored the prompt. */
  #dropStrandedImages(): void {
    const { events } = this.#sinceLastCompleted()
    const unanswered = new Map(
      events.flatMap((event) =>
        event.type === 'turn.ended' ? [[IMAGES_OF + event.turnId, event.error?.code ?? '']] : [],
      ),
    )
    for (const item of itemsWorthKeeping(events)) if (item.kind === 'user') unanswered.delete(IMAGES_OF + item.turnId)
    const messages = unanswered.size ? this.messages() : []
    const rest = messages.filter(({ id }, index) => {
      const cause = unanswered.get(id ?? '')
      return cause === undefined || (!REFUSALS.includes(cause) && index < messages.length - 1)
    })
    if (rest.length < messages.length) this.replace(rest)
  }

  #sinceLastCompleted(): { events: StoredEvent[]; found: boolean } {
    const events: StoredEvent[] = []
    for (const event of this.session.eventsBackwards()) {
      const completed = event.type === 'turn.ended' && event.status === 'completed' && !event.action
      if (completed) return { events: events.reverse(), found: true }
      events.push(event)
    }
    return { events: events.reverse(), found: false }
  }
}

function userMessage(id: string, content: object[]): NativeMessage {
  return { id, role: 'user', ts: Date.now(), content }
}
