import type * as acp from '@agentclientprotocol/sdk'
import { ReplyStream } from '../client/reply-stream.js'
import type { StoredEvent } from '../protocol/events.js'
import { type Item, type ToolItem, Transcript } from '../protocol/transcript.js'
import { describeItem } from './tool-calls.js'

type Notice = Extract<Item, { kind: 'notice' }>

/** Turns a session's events into ACP's updates. */
export class Updates {
  /** The `seq` of the last event that the editor has heard of. */
  cursor = 0
  #transcript = new Transcript()
  readonly #reply = new ReplyStream()

  /** `notices`: the editor can show a notice apart from the conversation. */
  constructor(
    private readonly cwd: string,
    private readonly notices: boolean,
  ) {}

  openCall(callId: string): ToolItem | undefined {
    return this.#transcript.openTools.find((item) => item.callId === callId)
  }

  /** The conversation so far. Later events go on from it, even in the middle of a turn. */
  replay(events: StoredEvent[]): acp.SessionUpdate[] {
    this.#transcript = new Transcript(events)
    return this.#transcript.items.flatMap((item) => (item.kind === 'notice' ? asMessage(item) : this.#show(item)))
  }

  /** The editor shows the prompt of `ownTurn` by itself, and hears of that turn's failure in the response. */
  next(event: StoredEvent, ownTurn: string): acp.SessionUpdate[] {
    if (event.type === 'turn.started') this.#transcript = new Transcript()
    const { items } = this.#transcript
    const [known, open] = [items.length, 'callId' in event ? this.openCall(event.callId) : undefined]
    this.#transcript.apply(event)
    this.cursor = event.seq
    if (open) {
      const item = items.findLast(({ seq }) => seq === open.seq) as ToolItem
      const { toolCallId, status, content } = describeItem(item, this.cwd)
      return [{ sessionUpdate: 'tool_call_update', toolCallId, status, content }]
    }
    switch (event.type) {
      case 'text':
        return said(this.#reply.add(event.text))
      case 'reasoning':
        return [chunk('agent_thought_chunk', event.text)]
      case 'reply.discarded':
        this.#reply.discard()
        return []
      case 'sign-in': {
        const code = event.code ? ` and enter the code ${event.code}` : ''
        return event.state === 'waiting' && event.url ? said(`To sign in, open <${event.url}>${code}.\n\n`) : []
      }
      case 'notice':
        return !this.notices && this.#reply.isInterruptedBy(event) ? [] : this.#show(items.at(-1) as Item)
      case 'mcp':
      case 'turn.started':
      case 'turn.joined':
      case 'tool.called':
      case 'changes':
      case 'turn.ended': {
        const added = 'turnId' in event && event.turnId === ownTurn ? [] : items.slice(known)
        return [...said(this.#reply.end()), ...added.flatMap((item) => this.#show(item))]
      }
      default:
        return []
    }
  }

  #show(item: Item): acp.SessionUpdate[] {
    switch (item.kind) {
      case 'user': {
        const files = (item.attachments ?? []).map(({ name, mediaType, data }): acp.SessionUpdate => {
          if (!mediaType.startsWith('image/')) return chunk('user_message_chunk', `\n\nAttached: ${name}`)
          return { sessionUpdate: 'user_message_chunk', content: { type: 'image', mimeType: mediaType, data } }
        })
        return [chunk('user_message_chunk', item.text), ...files]
      }
      case 'assistant':
        return said(item.text)
      case 'reasoning':
        return [chunk('agent_thought_chunk', item.text)]
      case 'tool':
        return [{ sessionUpdate: 'tool_call', ...describeItem(item, this.cwd) }]
      case 'notice':
        return this.notices ? [{ sessionUpdate: 'notice', severity: item.level, title: item.text }] : asMessage(item)
    }
  }
}

export function said(text: string): acp.SessionUpdate[] {
  return text ? [chunk('agent_message_chunk', text)] : []
}

/** Among the model's words there is room only for what has gone wrong. */
function asMessage({ level, text }: Notice): acp.SessionUpdate[] {
  return level === 'info' ? [] : said(`\n\n> ${text.replaceAll('\n', '\n> ')}\n\n`)
}

function chunk(
  sessionUpdate: `${'user_message' | 'agent_message' | 'agent_thought'}_chunk`,
  text: string,
): acp.SessionUpdate {
  return { sessionUpdate, content: { type: 'text', text } }
}
