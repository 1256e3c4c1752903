import { mapPaced, Pacer } from '../../platform/pacer.js'
import type { Attachment, StoredEvent } from '../../protocol/events.js'
import type { Item } from '../../protocol/transcript.js'
import { type Commit, type NativeMessage, NativeSessions } from '../native-sessions.js'
import { blocksOf, isReply } from './blocks.js'
import { dropImagesOverTheLimit, dropOldImages } from './old-images.js'
import { holderOf, itemsWorthKeeping, retell } from './retelling.js'

/** What the store knows of the session. */
export type Remembered = {
  record(): { cwd: string; nativeSessionId: string | null; origin: string }
  setNativeId(id: string): void
  /** From before the turn that is running. */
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

  async messages(): Promise<NativeMessage[]> {
    const { nativeSessionId } = this.session.record()
    return nativeSessionId ? this.natives.messages(nativeSessionId) : []
  }

  /**
   * What the turns since the last completed one said and Cline has not kept. It forgets text that was cut off, and after
   * a crash the prompt too.
   */
  async lostItems(): Promise<Item[]> {
    const { events } = await this.#sinceLastCompleted()
    const compactedAt = events.findLast((event) => event.type === 'notice' && event.code === 'compacted')?.seq ?? 0
    // The model's work before a compaction is in its summary. A prompt may not have been sent by then.
    const items = (await itemsWorthKeeping(events)).filter(({ kind, seq }) => kind === 'user' || seq > compactedAt)
    const kept = items.length ? await this.messages() : []
    return (await mapPaced(items, (item) => (kept.some(holderOf(item)) ? [] : [item]))).flat()
  }

  /** The messages, and after them what Cline has lost. */
  async whole(): Promise<NativeMessage[]> {
    const lost = await this.lostItems()
    return [
      ...(await this.messages()),
      ...(lost.length ? [userMessage('oneworks-lost', [{ type: 'text', text: retell(lost) }])] : []),
    ]
  }

  /** Of these sentences, the one that the model was told last. */
  async lastOf(sentences: string[]): Promise<string | undefined> {
    const texts = (await this.messages()).flatMap(({ content }) =>
      (content as { text?: string }[]).map(({ text = '' }) => text),
    )
    return texts.flatMap((text) => sentences.filter((sentence) => text.includes(sentence))).at(-1)
  }

  /** The provider's count of the conversation, as of the model's last reply. */
  async lastContext(): Promise<number | undefined> {
    const metrics = (await this.messages()).findLast(({ role }) => role === 'assistant')?.metrics
    return metrics?.inputTokens ? metrics.inputTokens + (metrics.outputTokens ?? 0) : undefined
  }

  /**
   * Returns the id to load, or null for a new session. Cline drops images from an ACP prompt, but sends those that it
   * finds in a session that it loads.
   */
  async prepareLoad(images?: { turnId: string; files: Attachment[] }): Promise<string | null> {
    await this.#dropStrandedImages()
    const id = await this.#idToLoad()
    const earlier = images?.files.length ? await this.messages() : []
    if (!images?.files.length || (id && earlier.length === 0)) return id
    // A prompt that is sent again brings its images again.
    const unanswered = earlier.slice(earlier.findLastIndex(isReply) + 1).flatMap(blocksOf)
    const blocks = images.files
      .filter(({ data }) => !unanswered.some((block) => block.data === data))
      .flatMap(({ name, mediaType, data }) => [
        { type: 'text', text: `Attached image: ${name}` },
        { type: 'image', mediaType, data },
      ])
    if (blocks.length === 0) return id
    const messages = [...earlier, userMessage(IMAGES_OF + images.turnId, blocks)]
    dropImagesOverTheLimit(messages)
    return this.replace(messages)
  }

  /** No process may have the session loaded. */
  async makeRoomForImages(): Promise<void> {
    const messages = await this.messages()
    if (dropOldImages(messages)) await this.replace(messages)
  }

  /** No process may have the session loaded. `note` is added for the model. Returns the native id. */
  async replace(
    messages: unknown[],
    { note, commit = (put) => put() }: { note?: string; commit?: Commit } = {},
  ): Promise<string> {
    const { nativeSessionId, cwd } = this.session.record()
    const id = nativeSessionId && NativeSessions.isUsableId(nativeSessionId) ? nativeSessionId : NativeSessions.newId()
    const text = `<session_notice>${note}</session_notice>`
    const all = note ? [...messages, userMessage(`oneworks-note-${Date.now()}`, [{ type: 'text', text }])] : messages
    await this.natives.seed(id, cwd, all, (put) =>
      commit(() => {
        put()
        if (id !== nativeSessionId) this.session.setNativeId(id)
      }),
    )
    return id
  }

  async unansweredSince(sentAt: number): Promise<boolean> {
    const since = (await this.messages()).filter(({ ts }) => (ts ?? 0) >= sentAt)
    return since.length > 0 && !since.some(isReply)
  }

  /** Forgets a prompt that was sent at `sentAt`, unless the model answered it. Returns whether it did answer. */
  async takeBackUnanswered(sentAt: number, commit?: Commit): Promise<boolean> {
    const messages = await this.messages()
    const since = messages.filter(({ ts }) => (ts ?? 0) >= sentAt)
    if (since.some(isReply)) return true
    if (since.length)
      await this.replace(
        messages.filter((message) => !since.includes(message)),
        { commit },
      )
    return false
  }

  /**
   * One that died in its first turn has an id but nothing to load: it keeps the id if it has something to remember. Once
   * a turn has completed, missing data is the load's to report.
   */
  async #idToLoad(): Promise<string | null> {
    const { nativeSessionId, origin } = this.session.record()
    if (!nativeSessionId || (await this.#sinceLastCompleted()).found || (await this.messages()).length)
      return nativeSessionId
    if (origin === 'continued' || (await this.lostItems()).length)
      return this.replace([userMessage('oneworks-restart', [{ type: 'text', text: '[The session was restarted.]' }])])
    this.natives.remove(nativeSessionId)
    return null
  }

  /** The images of an unanswered prompt go if they may be why, or if Cline was killed before it had stored the prompt. */
  async #dropStrandedImages(): Promise<void> {
    const { events } = await this.#sinceLastCompleted()
    const unanswered = new Map(
      events.flatMap((event) =>
        event.type === 'turn.ended' ? [[IMAGES_OF + event.turnId, event.error?.code ?? '']] : [],
      ),
    )
    for (const item of await itemsWorthKeeping(events))
      if (item.kind === 'user') unanswered.delete(IMAGES_OF + item.turnId)
    const messages = unanswered.size ? await this.messages() : []
    const rest = messages.filter(({ id }, index) => {
      const cause = unanswered.get(id ?? '')
      return cause === undefined || (!REFUSALS.includes(cause) && index < messages.length - 1)
    })
    if (rest.length < messages.length) await this.replace(rest)
  }

  async #sinceLastCompleted(): Promise<{ events: StoredEvent[]; found: boolean }> {
    const pacer = new Pacer()
    const events: StoredEvent[] = []
    for (const event of this.session.eventsBackwards()) {
      const completed = event.type === 'turn.ended' && event.status === 'completed' && !event.action
      if (completed) return { events: events.reverse(), found: true }
      events.push(event)
      if (pacer.isDue) await pacer.pause()
    }
    return { events: events.reverse(), found: false }
  }
}

/** A memory for a session whose native data is gone. Empty when the transcript has nothing to tell. */
export async function retold(events: Iterable<StoredEvent>): Promise<NativeMessage[]> {
  const items = await itemsWorthKeeping(events)
  return items.length ? [userMessage('oneworks-rebuilt', [{ type: 'text', text: retell(items) }])] : []
}

function userMessage(id: string, content: object[]): NativeMessage {
  return { id, role: 'user', ts: Date.now(), content }
}
