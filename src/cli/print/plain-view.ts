import { harmless } from '../../platform/terminal-text.js'
import type { EventOf, StoredEvent } from '../../protocol/events.js'
import type { ToolItem, Transcript } from '../../protocol/transcript.js'
import { printNote } from '../output.js'

const LONGEST_SUBJECT = 160

/** Shows a turn as it happens: the reply on stdout, and all else on stderr. */
export class PlainView {
  #said = false
  #midLine = false
  #sameMessage = false
  /** Half of a CRLF, which must not be shown as a control character. */
  #carriageReturn = ''

  /** Without `showReply`, stdout is left to JSON. */
  constructor(private readonly showReply: boolean) {}

  /** `transcript` has not seen the event yet. */
  show(event: StoredEvent, transcript: Transcript): void {
    if (event.type === 'text') {
      this.#say(event.text)
      return
    }
    const tool = 'callId' in event ? transcript.openTools.find(({ callId }) => callId === event.callId) : undefined
    if (['tool.called', 'reasoning', 'notice', 'turn.ended'].includes(event.type)) this.endMessage()
    if (event.type === 'notice') printNote(event.text, event.level === 'info' ? 'dim' : 'yellow')
    else if (event.type === 'turn.queued') printNote('Queued behind the running turn.')
    else if (event.type === 'sign-in') showSignIn(event)
    else if (event.type === 'mcp')
      printNote(`MCP server ${event.server}: ${event.status}${event.reason ? ` (${event.reason})` : ''}`)
    else if (tool && event.type === 'tool.decided')
      printNote(
        event.allowed ? `• ${label(tool)}` : `✗ ${label(tool)}: ${event.reason}`,
        event.allowed ? 'dim' : 'yellow',
      )
    else if (tool && event.type === 'tool.ended' && event.status === 'failed')
      printNote(`✗ ${label(tool)} failed`, 'yellow')
  }

  endMessage(): void {
    if (this.#midLine) process.stdout.write('\n')
    this.#midLine = false
    this.#sameMessage = false
  }

  #say(piece: string): void {
    if (!this.showReply) return
    const text = this.#carriageReturn + piece
    this.#carriageReturn = text.endsWith('\r') ? '\r' : ''
    process.stdout.write((this.#said && !this.#sameMessage ? '\n' : '') + harmless(text.replace(/\r$/, '')))
    this.#said = true
    this.#sameMessage = true
    this.#midLine = !text.endsWith('\n')
  }
}

export function showSignIn({ state, url, code }: EventOf<'sign-in'>): void {
  if (state === 'waiting' && url)
    printNote(`To sign in, open ${url}${code ? ` and enter the code ${code}` : ''}`, 'bold')
}

function label({ name, subjects }: ToolItem): string {
  const subject = subjects.join(', ').slice(0, 1000).replace(/\s+/g, ' ')
  return `${name} ${subject.length > LONGEST_SUBJECT ? `${subject.slice(0, LONGEST_SUBJECT)}…` : subject}`.trim()
}
