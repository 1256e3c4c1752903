import { MessageSquare } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import type { Item, Transcript } from '../../protocol/transcript.js'
import type { Session } from '../../protocol/values.js'
import { useAction } from '../state/requests.js'
import type { Match } from '../state/route.js'
import { isBusy } from '../state/session-list.js'
import { t } from '../text/language.js'
import { Button } from '../ui/buttons.js'
import { Empty, ProblemNotice, Spinner } from '../ui/messages.js'
import { ItemView } from './item-view.js'
import { Found } from './match.js'
import { NextStep } from './next-step.js'
import { Scroller } from './scroller.js'

type Props = {
  session: Session
  transcript: Transcript
  match?: Match
  /** Counts the prompts sent from this tab. */
  sent: number
  /** Absent at the start of the log. */
  readEarlier?: () => Promise<void>
}

const PAGE_ITEMS = 50

const indexOf = (items: Item[], seq: number): number => items.findLastIndex((item) => item.seq <= seq)

/** Draws a stretch of the items that are loaded: the end, or what surrounds a match. Scrolling widens it. */
export function Conversation({ session, transcript, match, sent, readEarlier }: Props): ReactNode {
  const { items } = transcript
  const found = match ? indexOf(items, match.seq) : -1
  const pageAbove = (end: number): number => transcript.items[Math.max(end - PAGE_ITEMS, 0)]?.seq ?? 0
  const [from, setFrom] = useState(() => pageAbove(found < 0 ? items.length : found + PAGE_ITEMS / 2))
  const [until, setUntil] = useState(() => (found < 0 ? undefined : items[found + PAGE_ITEMS / 2]?.seq))
  // A rewind may take away all that was drawn.
  const start = Math.max(Math.min(indexOf(items, from), items.length - PAGE_ITEMS), 0)
  const end = until === undefined || sent > 0 ? items.length : indexOf(items, until) + 1
  const earlier = useAction()
  const showEarlier = async (): Promise<void> => {
    if (start > 0) setFrom(pageAbove(start))
    else if (readEarlier && !earlier.busy) {
      setFrom(0)
      await earlier.run(readEarlier)
    }
  }
  const showLater = (): void => setUntil(items[end + PAGE_ITEMS]?.seq)
  const asked = new Set(
    [...transcript.requests.values()].map(({ request }) => 'call' in request && request.call.callId),
  )

  const draw = (item: Item): ReactNode => {
    if (item.kind === 'tool' && item.status === 'pending' && asked.has(item.callId)) return null
    if (item.kind === 'tool' && item.name === 'ask_question' && item.status === 'running') return null
    const streaming = session.status === 'running' && item === items.at(-1)
    const view = <ItemView key={item.seq} item={item} cwd={session.cwd} streaming={streaming} />
    if (!match || item !== items[found]) return view
    return (
      <Found key={item.seq} query={match.text}>
        {view}
      </Found>
    )
  }
  return (
    <Scroller
      firstKey={items[start]?.seq}
      endKey={sent}
      startsAtEnd={found < 0}
      onNearTop={showEarlier}
      onLatest={end < items.length ? () => setUntil(undefined) : undefined}
    >
      {(start > 0 || readEarlier) && (
        <Button look="quiet" className="centred" onClick={showEarlier}>
          {earlier.busy && <Spinner />} {t.earlier}
        </Button>
      )}
      <ProblemNotice problem={earlier.problem} />
      {!items.length && !readEarlier && !isBusy(session) && (
        <Empty icon={MessageSquare} title={t.untitled} text={t.emptyConversation} />
      )}
      {items.slice(start, end).map(draw)}
      {end < items.length ? (
        <Button look="quiet" className="centred" aria-expanded={false} onClick={showLater}>
          {t.later}
        </Button>
      ) : (
        <NextStep session={session} transcript={transcript} />
      )}
    </Scroller>
  )
}
