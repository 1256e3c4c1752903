import { type ReactNode, useCallback, useState } from 'react'
import type { HistoryEntry, HistorySource } from '../../protocol/history.js'
import { Transcript } from '../../protocol/transcript.js'
import { ItemView } from '../conversation/item-view.js'
import { api } from '../state/api.js'
import { useLoaded } from '../state/requests.js'
import { t } from '../text/language.js'
import { Button } from '../ui/buttons.js'
import { Dialog } from '../ui/dialog.js'
import { Loading, ProblemNotice } from '../ui/messages.js'
import { ScrollRegion } from '../ui/scroll-region.js'

const PAGE_ITEMS = 100
type Props = { entry: HistoryEntry; source: HistorySource; onClose: () => void; children: ReactNode }

export function Preview({ entry: { nativeSessionId, title, cwd }, source, onClose, children }: Props): ReactNode {
  const [count, setCount] = useState(PAGE_ITEMS)
  const { value: items, problem } = useLoaded(
    useCallback(
      async () => new Transcript(await api.previewHistory({ ...source, nativeSessionId })).items,
      [source, nativeSessionId],
    ),
  )
  return (
    <Dialog title={title || nativeSessionId} look="wide" onClose={onClose}>
      <ScrollRegion className="items preview" label={t.conversation}>
        {!items && !problem && <Loading />}
        <ProblemNotice problem={problem} />
        {items?.slice(0, count).map((item) => (
          <ItemView key={item.seq} item={item} cwd={cwd} />
        ))}
        {items && items.length > count && (
          <Button className="centred" onClick={() => setCount(count + PAGE_ITEMS)}>
            {t.showMore}
          </Button>
        )}
      </ScrollRegion>
      <div className="row end">
        <Button onClick={onClose}>{t.close}</Button>
        {children}
      </div>
    </Dialog>
  )
}
