import { withTextFiles } from '../../platform/attachments.js'
import { Pacer } from '../../platform/pacer.js'
import type { StoredEvent } from '../../protocol/events.js'
import { type Item, Transcript } from '../../protocol/transcript.js'
import type { NativeMessage } from '../native-sessions.js'
import { clip } from './blocks.js'
import { SUMMARY_ID } from './shorten.js'

type Block = { text?: string; id?: string; tool_use_id?: string }

const LONGEST_RETELLING = 400_000
const LONGEST_TOOL_OUTPUT = 2000

/** Items as text for the model, in at most about `longest` bytes. */
export function retell(items: Item[], longest = LONGEST_RETELLING): string {
  const text = items.map(tell).join('\n\n')
  const body = clip(text, Math.min(longest, LONGEST_RETELLING))
  return `<earlier_conversation>\nThis part of the conversation is missing from your history. It is context, not a new request.\n\n${body}\n</earlier_conversation>`
}

function tell(item: Item): string {
  if (item.kind === 'user') return `User: ${withTextFiles(item.text, item.attachments)}`
  if (item.kind !== 'tool') return `You: ${item.text}`
  return `Your ${item.name} call (${item.status}): ${item.subjects.join('; ')}\n${item.text.slice(0, LONGEST_TOOL_OUTPUT)}`
}

/** A prompt that was blocked, failed or cancelled before any answer was never part of the conversation. */
export async function itemsWorthKeeping(events: Iterable<StoredEvent>): Promise<Item[]> {
  const pacer = new Pacer()
  const items: Item[] = []
  let turn = new Transcript()
  for (const event of events) {
    if (pacer.isDue) await pacer.pause()
    if (event.type === 'turn.started') turn = new Transcript()
    const ends =
      event.type === 'turn.ended' &&
      event.turnId === (turn.runningTurnId ?? event.turnId) &&
      !event.action &&
      !turn.queued.has(event.turnId)
    turn.apply(event)
    if (!ends) continue
    const spoken = turn.items.filter(({ kind }) => kind !== 'notice' && kind !== 'reasoning')
    if (turn.items.some(isAnswer) || event.status === 'interrupted') {
      // Cline may store a message before we hear of it, but never before the turn's start.
      items.push(...spoken.map((item) => ({ ...item, at: spoken[0]?.at ?? item.at })))
    }
    turn = new Transcript()
  }
  return items
}

function isAnswer({ kind }: Item): boolean {
  return kind === 'assistant' || kind === 'tool'
}

/** Tells whether one of Cline's messages has the item, as its own or within a retelling. */
export function holderOf(item: Item): (message: NativeMessage) => boolean {
  const at = Date.parse(item.at)
  const text = (item.kind === 'tool' ? tell(item) : item.text).trim()
  // Cline stores a call at once, but its result only with those of the whole round.
  const isOutcome = ({ id, tool_use_id }: Block): boolean =>
    item.kind === 'tool' &&
    item.callId === (tool_use_id ?? (item.status === 'interrupted' && !item.text ? id : undefined))
  return ({ id, ts, content }) =>
    (id === SUMMARY_ID || !((ts ?? 0) < at)) &&
    (content as Block[]).some((block) => block.text?.includes(text) || isOutcome(block))
}
