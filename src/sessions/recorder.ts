import { stripVTControlCharacters } from 'node:util'
import type { Secrets } from '../platform/secrets.js'
import type { EventOf, SessionEvent } from '../protocol/events.js'
import { Transcript } from '../protocol/transcript.js'
import type { EventLog } from '../store/event-log.js'

/** About one frame of video. Pieces of text that come faster are stored as one. */
const MERGE_MS = 30
/** These can arrive in the middle of a sentence, and so of a secret. */
const BESIDE_THE_TEXT = new Set<SessionEvent['type']>(['mcp', 'job', 'turn.queued'])

/** The only way into the log for a live session: it redacts, merges text, and keeps the latest turn's transcript. */
export class Recorder {
  #transcript = new Transcript()
  #pending: EventOf<'text' | 'reasoning'> | undefined
  #timer: NodeJS.Timeout | undefined
  #lastFlush = 0

  /** `onFault` is told when the log cannot be written. What was not stored is shown to nobody. */
  constructor(
    private readonly log: EventLog,
    private readonly secrets: Secrets,
    private readonly sessionId: string,
    private readonly onFault: (error: unknown) => void,
  ) {}

  beginTurn(): void {
    this.#transcript = new Transcript()
  }

  /** Returns whether the event is, or is about to be, in the log. */
  record(event: SessionEvent): boolean {
    if (event.type !== 'text' && event.type !== 'reasoning') {
      return BESIDE_THE_TEXT.has(event.type) ? this.#append([event]) : this.recordAll([event])
    }
    if (this.#pending?.type === event.type) this.#pending.text += event.text
    else {
      this.recordAll([])
      this.#pending = { ...event }
    }
    if (performance.now() - this.#lastFlush >= MERGE_MS) this.#flushSafePart()
    else this.#timer ??= setTimeout(() => this.#flushSafePart(), MERGE_MS)
    return true
  }

  recordAll(events: SessionEvent[]): boolean {
    const pending = this.#pending
    this.#pending = undefined
    return this.#append(pending?.text ? [pending, ...events] : events)
  }

  /** Returns the latest turn so far, with any words that were still waiting to be stored. */
  flush(): Transcript {
    this.recordAll([])
    return this.#transcript
  }

  #flushSafePart(): void {
    clearTimeout(this.#timer)
    this.#timer = undefined
    if (!this.#pending) return
    this.#lastFlush = performance.now()
    const { safe, tail } = this.secrets.split(this.#pending.text)
    this.#pending.text = tail
    if (safe) this.#append([{ type: this.#pending.type, text: safe }])
  }

  /** `grep --color` can put a colour code in the middle of a secret. Such output loses its colours, so that it is found. */
  #uncoloured(event: SessionEvent): SessionEvent {
    if (event.type !== 'tool.output' && event.type !== 'tool.ended') return event
    const text = event.type === 'tool.output' ? event.text : event.output
    const plain = text.includes('\x1b') ? stripVTControlCharacters(text) : ''
    if (this.secrets.redact(plain) === plain) return event
    return event.type === 'tool.output' ? { ...event, text: plain } : { ...event, output: plain }
  }

  #append(unredacted: SessionEvent[]): boolean {
    if (unredacted.length === 0) return true
    const events = this.secrets.redact(unredacted.map((event) => this.#uncoloured(event)))
    try {
      this.log.append(this.sessionId, events)
    } catch (error) {
      this.onFault(error)
      return false
    }
    for (const event of events) this.#transcript.apply({ ...event, sessionId: this.sessionId, seq: 0, at: '' })
    return true
  }
}
