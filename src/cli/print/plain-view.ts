import { ReplyStream } from '../../client/reply-stream.js'
import { harmless } from '../../platform/terminal-text.js'
import type { EventOf, StoredEvent, ToolCall } from '../../protocol/events.js'
import type { Transcript } from '../../protocol/transcript.js'
import { withoutColours } from '../../protocol/view/coloured-text.js'
import { describeJob } from '../../protocol/wording.js'
import { printNote } from '../output.js'

const LONGEST_SUBJECT = 160
/** Output is shown by whole lines, so that no escape sequence is cut in two, unless a line grows past this. */
const LONGEST_LINE = 4000
/** Of a command that ended before any of its output was streamed. */
const LAST_LINES = 20

/** `rest` is the unfinished last line of a command's output; undefined until it has streamed any. */
type OpenCall = { call: ToolCall; rest?: string }

/** Shows a turn as it happens: the reply on stdout, and all else on stderr. */
export class PlainView {
  readonly #reply = new ReplyStream()
  readonly #calls = new Map<string, OpenCall>()
  #said = false
  #midLine = false
  #sameMessage = false
  /** Half of a CRLF, which must not be shown as a control character. */
  #carriageReturn = ''

  /** Without `showReply`, stdout is left to JSON. */
  constructor(private readonly showReply: boolean) {}

  show(event: StoredEvent, transcript: Transcript): void {
    switch (event.type) {
      case 'text':
        this.#say(this.#reply.add(event.text))
        break
      case 'reply.discarded':
        this.#reply.discard()
        // A retry cannot carry on a line that has been ended.
        if (!this.#sameMessage) this.endMessage()
        break
      case 'reasoning':
        if (!this.#reply.retrying) this.#endLine()
        break
      case 'notice':
        // On a terminal, the notice would land in the middle of the line.
        if (process.stdout.isTTY || !this.#reply.isInterruptedBy(event)) this.#endLine()
        printNote(event.text, event.level === 'info' ? 'dim' : 'yellow')
        break
      case 'tool.called':
        this.endMessage()
        this.#calls.set(event.call.callId, { call: event.call })
        break
      case 'tool.decided':
      case 'tool.output':
      case 'tool.ended':
        this.#showTool(event)
        break
      case 'changes':
        this.endMessage()
        printNote(transcript.items.at(-1)?.text ?? '')
        break
      case 'turn.joined':
        this.endMessage()
        printNote(`> ${shortened(event.text)}`)
        break
      case 'turn.queued':
        if (!event.steer) printNote('Queued behind the running turn.')
        break
      case 'agent':
        printNote(`  Sub-agent ${event.name} is session ${event.childId.slice(0, 8)}.`)
        break
      case 'job':
        printNote(`  Job ${event.job.id} (${describeJob(event.job)}): ${shortened(event.job.command)}`)
        break
      case 'sign-in':
        showSignIn(event)
        break
      case 'mcp':
        printNote(`MCP server ${event.server}: ${event.status}${event.reason ? ` (${event.reason})` : ''}`)
        break
    }
  }

  endMessage(): void {
    this.#say(this.#reply.end())
    this.#endLine()
  }

  #endLine(): void {
    if (this.#midLine) process.stdout.write('\n')
    this.#midLine = false
    this.#sameMessage = false
  }

  #say(piece: string): void {
    if (!this.showReply || !piece) return
    const text = this.#carriageReturn + piece
    this.#carriageReturn = text.endsWith('\r') ? '\r' : ''
    process.stdout.write((this.#said && !this.#sameMessage ? '\n' : '') + harmless(text.replace(/\r$/, '')))
    this.#said = true
    this.#sameMessage = true
    this.#midLine = !text.endsWith('\n')
  }

  #showTool(event: EventOf<'tool.decided' | 'tool.output' | 'tool.ended'>): void {
    const open = this.#calls.get(event.callId)
    if (!open) return
    const label = `${open.call.name} ${shortened(open.call.subjects.join(', '))}`.trim()
    if (event.type === 'tool.decided') {
      printNote(event.allowed ? `• ${label}` : `✗ ${label}: ${event.reason}`, event.allowed ? 'dim' : 'yellow')
    } else if (event.type === 'tool.output') {
      const text = (open.rest ?? '') + event.text
      const lineEnd = text.lastIndexOf('\n') + 1
      const end = text.length - lineEnd > LONGEST_LINE ? text.length : lineEnd
      showOutput(text.slice(0, end))
      open.rest = text.slice(end)
    } else {
      const ran = open.call.kind === 'execute' && event.status !== 'rejected'
      showOutput(open.rest ?? (ran ? event.output.trimEnd().split('\n').slice(-LAST_LINES).join('\n') : ''))
      if (event.status === 'failed') printNote(`✗ ${label} failed`, 'yellow')
      this.#calls.delete(event.callId)
    }
  }
}

export function showSignIn({ state, url, code }: EventOf<'sign-in'>): void {
  if (state === 'waiting' && url)
    printNote(`To sign in, open ${url}${code ? ` and enter the code ${code}` : ''}`, 'bold')
}

/** Each line is marked, so that none can pass for a note of ours. */
function showOutput(text: string): void {
  if (text) printNote(`  │ ${withoutColours(text.replace(/\n$/, '')).replaceAll('\n', '\n  │ ')}`)
}

function shortened(text: string): string {
  const line = text.slice(0, 1000).replace(/\s+/g, ' ')
  return line.length > LONGEST_SUBJECT ? `${line.slice(0, LONGEST_SUBJECT)}…` : line
}
