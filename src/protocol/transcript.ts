import type { Attachment, EventOf, Image, StoredEvent, ToolCall, ToolOutcome } from './events.js'

type Entry = { seq: number; at: string }
export type ToolItem = Entry &
  Omit<ToolCall, 'kind'> & {
    kind: 'tool'
    toolKind: ToolCall['kind']
    status: 'pending' | 'running' | ToolOutcome
    /** The tool's output. */
    text: string
    images?: Image[]
    /** Why it was allowed or refused. */
    reason?: string
  }
export type Item =
  | (Entry & { kind: 'user'; text: string; turnId: string; attachments?: Attachment[] })
  | (Entry & { kind: 'assistant' | 'reasoning'; text: string })
  | (Entry & { kind: 'notice'; text: string; level: EventOf<'notice'>['level']; code: string })
  | ToolItem

/**
 * The one fold from events to what people read. It may start anywhere in a log. An item that changes is replaced,
 * never edited, so a view can compare items by identity.
 */
export class Transcript {
  readonly items: Item[] = []
  readonly queued = new Map<string, EventOf<'turn.queued'>>()
  readonly requests = new Map<string, EventOf<'request.opened'>>()
  readonly mcp = new Map<string, EventOf<'mcp'> & Entry>()
  /** The sign-in that is waiting for a person. */
  signIn: EventOf<'sign-in'> | null = null
  runningTurnId: string | null = null
  readonly #openTools = new Map<string, number>()

  constructor(events: Iterable<StoredEvent> = []) {
    for (const event of events) this.apply(event)
  }

  get openTools(): ToolItem[] {
    return [...this.#openTools.values()].map((index) => this.items[index] as ToolItem)
  }

  /** What the model said in the latest turn. */
  get reply(): string {
    const start = this.items.findLastIndex((item) => item.kind === 'user')
    const said = this.items.slice(start + 1).filter((item) => item.kind === 'assistant')
    return said.map((item) => item.text).join('\n\n')
  }

  apply(event: StoredEvent): void {
    const entry: Entry = { seq: event.seq, at: event.at }
    switch (event.type) {
      case 'turn.queued':
        this.queued.set(event.turnId, event)
        break
      case 'turn.started': {
        const { turnId, text, attachments } = event
        this.queued.delete(turnId)
        this.runningTurnId = turnId
        this.items.push({ kind: 'user', text, turnId, ...(attachments ? { attachments } : {}), ...entry })
        break
      }
      case 'text':
      case 'reasoning': {
        const kind = event.type === 'text' ? 'assistant' : 'reasoning'
        const last = this.items.at(-1)
        if (last?.kind === kind) this.items[this.items.length - 1] = { ...last, text: last.text + event.text }
        else this.items.push({ kind, text: event.text, ...entry })
        break
      }
      case 'tool.called':
        this.#openTools.set(event.call.callId, this.items.length)
        this.items.push({
          ...event.call,
          kind: 'tool',
          toolKind: event.call.kind,
          status: 'pending',
          text: '',
          ...entry,
        })
        break
      case 'tool.decided':
        this.#updateTool(event.callId, { status: event.allowed ? 'running' : 'rejected', reason: event.reason })
        break
      case 'tool.ended':
        this.#updateTool(event.callId, { status: event.status, text: event.output, images: event.images })
        this.#openTools.delete(event.callId)
        break
      case 'request.opened':
        this.requests.set(event.requestId, event)
        break
      case 'request.closed':
        this.requests.delete(event.requestId)
        break
      case 'sign-in':
        this.signIn = event.state === 'waiting' ? event : null
        break
      case 'mcp':
        // The last page of a log repeats each status.
        if (this.mcp.get(event.server)?.seq === event.seq) break
        this.mcp.set(event.server, event)
        if (event.status === 'failed') {
          const text = `MCP server "${event.server}" failed: ${event.reason}`
          this.items.push({ kind: 'notice', level: 'warning', code: 'mcp_failed', text, ...entry })
        }
        break
      case 'notice':
        this.items.push({ kind: 'notice', level: event.level, code: event.code, text: event.text, ...entry })
        break
      case 'turn.ended':
        this.#endTurn(event, entry)
        break
    }
  }

  #endTurn({ turnId, status, error }: EventOf<'turn.ended'>, entry: Entry): void {
    if (this.queued.delete(turnId) || (this.runningTurnId ?? turnId) !== turnId) return
    this.runningTurnId = null
    if (!error) return
    const level = status === 'failed' ? 'error' : status === 'cancelled' ? 'info' : 'warning'
    const text = error.hint ? `${error.message}\n${error.hint}` : error.message
    this.items.push({ kind: 'notice', level, code: error.code, text, ...entry })
  }

  #updateTool(callId: string, change: Partial<ToolItem>): void {
    const index = this.#openTools.get(callId)
    if (index !== undefined) this.items[index] = { ...(this.items[index] as ToolItem), ...change }
  }
}
