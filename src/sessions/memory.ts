import { type NativeMessage, NativeSessions } from '../cline/native-sessions.js'
import { withTextFiles } from '../platform/attachments.js'
import type { Attachment, StoredEvent } from '../protocol/events.js'
import { type Item, Transcript } from '../protocol/transcript.js'
import type { SessionRecord } from '../store/session-index.js'
import type { Services } from './services.js'

const LONGEST_ACCOUNT = 400_000
const LONGEST_TOOL_OUTPUT = 2000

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
    const events: StoredEvent[] = []
    for (const event of this.services.store.log.readBackwards(this.sessionId)) {
      if (event.type === 'turn.ended' && event.status === 'completed') break
      events.push(event)
    }
    const items = itemsWorthKeeping(events.reverse())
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
    if (origin !== 'continued' && this.lostItems().length === 0) return null
    return this.replace([userMessage('restart', [{ type: 'text', text: '[The session was restarted.]' }])])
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
    if (items.length) this.replace([userMessage('rebuilt', [{ type: 'text', text: account(items) }])])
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
    this.replace([...earlier, userMessage(`images-${turnId}`, blocks)])
  }

  /** An image that the provider refused would fail every later turn too. */
  removeImages(turnId: string): void {
    const messages = this.messages()
    const rest = messages.filter(({ id }) => id !== `oneworks-images-${turnId}`)
    if (rest.length < messages.length) this.replace(rest)
  }

  get #record(): SessionRecord {
    return this.services.store.sessions.get(this.sessionId)
  }
}

/** Items as text for the model. */
export function account(items: Item[]): string {
  const text = items.map(tell).join('\n\n')
  const body = text.length > LONGEST_ACCOUNT ? `[…]${text.slice(-LONGEST_ACCOUNT)}` : text
  return `<earlier_conversation>\nThis part of the conversation is missing from your history. It is context, not a new request.\n\n${body}\n</earlier_conversation>`
}

function tell(item: Item): string {
  if (item.kind === 'user') return `User: ${withTextFiles(item.text, item.attachments)}`
  if (item.kind !== 'tool') return `You: ${item.text}`
  return `Your ${item.name} call (${item.status}): ${item.subjects.join('; ')}\n${item.text.slice(0, LONGEST_TOOL_OUTPUT)}`
}

/** A prompt that was blocked, failed or cancelled before any answer was never part of the conversation. */
function itemsWorthKeeping(events: StoredEvent[]): Item[] {
  const items: Item[] = []
  let turn = new Transcript()
  for (const event of events) {
    if (event.type === 'turn.started') turn = new Transcript()
    const ends = event.type === 'turn.ended' && event.turnId === turn.runningTurnId
    turn.apply(event)
    if (!ends) continue
    const spoken = turn.items.filter(({ kind }) => kind !== 'notice' && kind !== 'reasoning')
    if (spoken.length > 1 || event.status === 'interrupted') {
      // Cline may store a message before we hear of it, but never before the turn's start.
      items.push(...spoken.map((item) => ({ ...item, at: spoken[0]?.at ?? item.at })))
    }
  }
  return items
}

function holds({ ts, content }: NativeMessage, item: Item): boolean {
  if ((ts ?? 0) < Date.parse(item.at)) return false
  const text = (item.kind === 'tool' ? tell(item) : item.text).trim()
  return (content as { text?: string; id?: string }[]).some(
    (block) => block.text?.includes(text) || (item.kind === 'tool' && block.id === item.callId),
  )
}

function userMessage(name: string, content: object[]): NativeMessage {
  return { id: `oneworks-${name}`, role: 'user', ts: Date.now(), content }
}
