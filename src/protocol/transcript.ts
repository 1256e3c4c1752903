import type { ChangedFile } from './changes.js'
import type { Attachment, EventOf, Image, StoredEvent, ToolCall, ToolOutcome } from './events.js'
import type { PermissionMode } from './modes.js'
import type { Job, TurnStatus } from './values.js'

/** Of a running command's output, an item keeps this many characters, the latest. */
const LIVE_OUTPUT = 64 * 1024

type Entry = { seq: number; at: string }
export type ToolItem = Entry &
  Omit<ToolCall, 'kind'> & {
    kind: 'tool'
    toolKind: ToolCall['kind']
    status: 'pending' | 'running' | ToolOutcome
    /** The tool's output; while it runs, the latest part. */
    text: string
    images?: Image[]
    /** Why it was allowed or refused. */
    reason?: string
    by?: EventOf<'tool.decided'>['by']
    /** The sub-agents that it started. */
    agents?: { name: string; childId: string }[]
  }
export type Item =
  | (Entry & { kind: 'user'; text: string; turnId: string; attachments?: Attachment[]; steered?: true })
  | (Entry & { kind: 'assistant' | 'reasoning'; text: string })
  | (Entry & {
      kind: 'notice'
      text: string
      level: EventOf<'notice'>['level']
      code: string
      changes?: { turn: number; files: ChangedFile[]; more?: number }
    })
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
  readonly jobs = new Map<string, Job>()
  /** The sign-in that is waiting for a person. */
  signIn: EventOf<'sign-in'> | null = null
  runningTurnId: string | null = null
  /** The latest turn that has ended, and the mode that it began in. */
  lastTurn: { status: TurnStatus; permissionMode?: PermissionMode } | null = null
  #runningMode: PermissionMode | undefined
  readonly #openTools = new Map<string, number>()

  constructor(events: Iterable<StoredEvent> = []) {
    for (const event of events) this.apply(event)
  }

  get openTools(): ToolItem[] {
    return [...this.#openTools.values()].map((index) => this.items[index] as ToolItem)
  }

  /** What the model said in the latest turn. */
  get reply(): string {
    const start = this.items.findLastIndex((item) => item.kind === 'user' && !item.steered)
    const said = this.items.slice(start + 1).filter((item) => item.kind === 'assistant')
    return said.map((item) => item.text).join('\n\n')
  }

  apply(event: StoredEvent): void {
    const entry: Entry = { seq: event.seq, at: event.at }
    switch (event.type) {
      case 'turn.queued':
        this.queued.set(event.turnId, event)
        break
      case 'turn.started':
      case 'turn.joined': {
        const { turnId, text, attachments } = event
        const steered = event.type === 'turn.joined'
        this.queued.delete(turnId)
        if (!steered) [this.runningTurnId, this.#runningMode] = [turnId, event.permissionMode]
        this.items.push({
          kind: 'user',
          text,
          turnId,
          ...(attachments && { attachments }),
          ...(steered && { steered }),
          ...entry,
        })
        break
      }
      case 'reply.discarded':
        for (let index = this.items.length - 1; !/^(user|tool)$/.test(this.items[index]?.kind ?? 'user'); index--)
          if (this.items[index]?.kind !== 'notice') this.items.splice(index, 1)
        break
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
        this.#updateTool(event.callId, () => ({
          status: event.allowed ? 'running' : 'rejected',
          reason: event.reason,
          by: event.by,
        }))
        break
      case 'tool.output':
        this.#updateTool(event.callId, ({ text }) => ({ text: (text + event.text).slice(-LIVE_OUTPUT) }))
        break
      case 'agent': {
        const { name, childId } = event
        this.#updateTool(event.callId, ({ agents = [] }) => ({ agents: [...agents, { name, childId }] }))
        break
      }
      case 'tool.ended': {
        const { status, output, images, diffs } = event
        // A command that was cut short has only what it had shown.
        this.#updateTool(event.callId, ({ text }) => ({
          status,
          images,
          text: status === 'interrupted' ? output || text : output,
          ...(diffs && { diffs }),
        }))
        this.#openTools.delete(event.callId)
        break
      }
      case 'rewound':
        while ((this.items.at(-1)?.seq ?? -1) >= event.from) this.items.pop()
        this.lastTurn = null
        break
      case 'job':
        this.jobs.set(event.job.id, event.job)
        break
      case 'changes': {
        const { turn, files, more } = event
        this.items.push({
          kind: 'notice',
          level: 'info',
          code: 'changes',
          text: describeChanges(files, files.length + (more ?? 0)),
          changes: { turn, files, ...(more && { more }) },
          ...entry,
        })
        break
      }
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
    this.lastTurn = { status, permissionMode: this.#runningMode }
    if (!error) return
    const level = status === 'failed' ? 'error' : status === 'cancelled' ? 'info' : 'warning'
    const text = error.hint ? `${error.message}\n${error.hint}` : error.message
    this.items.push({ kind: 'notice', level, code: error.code, text, ...entry })
  }

  #updateTool(callId: string, change: (item: ToolItem) => Partial<ToolItem>): void {
    const index = this.#openTools.get(callId)
    const item = this.items[index ?? -1] as ToolItem
    if (index !== undefined) this.items[index] = { ...item, ...change(item) }
  }
}

function describeChanges(files: ChangedFile[], total: number): string {
  const named = files.slice(0, 10).map(({ path, added, removed }) => `${path} +${added} −${removed}`)
  const rest = total > named.length ? `, and ${total - named.length} more` : ''
  return `Changed ${total} ${total === 1 ? 'file' : 'files'}: ${named.join(', ')}${rest}`
}
