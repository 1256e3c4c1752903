import { ArrowDown } from 'lucide-react'
import { type MouseEvent, type ReactNode, useLayoutEffect, useRef, useState } from 'react'
import { t } from '../text/language.js'
import { IconButton } from '../ui/buttons.js'
import { ScrollRegion } from '../ui/scroll-region.js'

type Props = {
  /** Changes when earlier items are put in front. */
  firstKey: unknown
  /** A change brings the end back into view. */
  endKey: unknown
  startsAtEnd: boolean
  onNearTop: () => void
  /** Present while later items are left out. It puts them in. */
  onLatest?: () => void
  children: ReactNode
}

const isAtEnd = (box: Element): boolean => box.scrollHeight - box.scrollTop - box.clientHeight < 2

/** Follows the end of its content until the reader scrolls up, and holds their place when a page is added above. */
export function Scroller({ firstKey, endKey, startsAtEnd, onNearTop, onLatest, children }: Props): ReactNode {
  const viewport = useRef<HTMLElement>(null)
  const place = useRef({ following: startsAtEnd, top: 0, fromEnd: 0, firstKey, endKey }).current
  const [away, setAway] = useState(false)
  const box = (): HTMLElement => viewport.current as HTMLElement
  const note = (): void => {
    place.top = box().scrollTop
    place.fromEnd = box().scrollHeight - place.top
  }
  const follow = (following: boolean): void => {
    place.following = following
    setAway(!following)
    if (following) box().scrollTop = box().scrollHeight
    note()
  }

  useLayoutEffect(() => {
    const observer = new ResizeObserver(() => follow(place.following || isAtEnd(box())))
    for (const element of [box(), ...box().children]) observer.observe(element)
    return () => observer.disconnect()
  }, [])
  useLayoutEffect(() => {
    if (firstKey !== place.firstKey) box().scrollTop = box().scrollHeight - place.fromEnd
    follow(place.following || endKey !== place.endKey)
    Object.assign(place, { firstKey, endKey })
  }, [firstKey, endKey])

  const onScroll = (): void => {
    const wentUp = box().scrollTop < place.top
    if (wentUp && box().scrollTop < 600) onNearTop()
    follow(isAtEnd(box()) || (place.following && !wentUp))
  }
  // Unfolding a card is reading: the view must stay on it rather than run to the end.
  const onClick = ({ target }: MouseEvent): void => {
    if ((target as Element).closest('[aria-expanded=false], .unfold')) place.following = false
  }

  return (
    <div className="scroller">
      <ScrollRegion
        ref={viewport}
        className="viewport"
        label={t.conversation}
        onScroll={onScroll}
        onClickCapture={onClick}
      >
        <div className="column items">{children}</div>
      </ScrollRegion>
      {(away || onLatest) && (
        <IconButton
          look="plain"
          className="to-latest"
          icon={ArrowDown}
          label={t.latest}
          onClick={() => {
            onLatest?.()
            follow(true)
          }}
        />
      )}
    </div>
  )
}
