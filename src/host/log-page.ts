import { Pacer } from '../platform/pacer.js'
import type { Input, Output } from '../protocol/api.js'
import type { StoredEvent } from '../protocol/events.js'
import { type Context, describeSession, resolveSession } from './context.js'

/** The events that begin something a reader sees. */
const ITEM_STARTS = new Set<StoredEvent['type']>([
  'turn.started',
  'turn.joined',
  'changes',
  'text',
  'reasoning',
  'tool.called',
  'notice',
])

/** Reads from the end, so that the last page of a long session costs no more than that of a short one. */
export async function readEvents(context: Context, input: Input<'readEvents'>): Promise<Output<'readEvents'>> {
  const { log } = context.store
  const record = resolveSession(context, input)
  // The page tells of this moment, whatever is stored while it is read.
  const [session, cursor] = [describeSession(context, record), log.lastSeq(record.id)]
  // A prompt that still waits and a server's status belong on the last page, however long ago they were stored.
  const waiting = context.sessions.openTurns(record.id).flatMap(({ status, seq }) => (status === 'queued' ? seq : []))
  const standing = input.before ? [] : [...waiting, ...log.mcpStatusSeqs(record.id)]
  const pacer = new Pacer()
  const newestFirst: StoredEvent[] = []
  const ended = new Set<string>()
  let items = 0
  let earlier: number | null = null
  for (const event of log.readBackwards(record.id, input.before)) {
    if (pacer.isDue) await pacer.pause()
    const later = newestFirst.at(-1)
    if ((event.type === 'text' || event.type === 'reasoning') && later?.type === event.type) {
      Object.assign(later, { text: event.text + later.text, seq: event.seq, at: event.at })
      continue
    }
    // The end of a call has all its output.
    if (event.type === 'tool.ended' && event.output) ended.add(event.callId)
    if (event.type === 'tool.called') ended.delete(event.call.callId)
    if (event.type === 'tool.output' && ended.has(event.callId)) continue
    if (later && items >= (input.limit ?? Number.POSITIVE_INFINITY)) {
      earlier = later.seq
      break
    }
    if (ITEM_STARTS.has(event.type)) items += 1
    newestFirst.push(event)
  }
  // A rewind has taken out some of what was being read.
  if (context.store.sessions.get(record.id).facts.rewoundTurns !== record.facts.rewoundTurns)
    return readEvents(context, input)
  const events = [
    ...standing.filter((seq) => seq < (earlier ?? 0)).flatMap((seq) => log.read(record.id, seq - 1).next().value ?? []),
    ...newestFirst.reverse(),
  ]
  return { session, events, cursor, earlier }
}
