import { Folder } from 'lucide-react'
import { type ReactElement, type ReactNode, useMemo, useState } from 'react'
import { VList } from 'virtua'
import type { HistoryEntry, HistorySource } from '../../protocol/history.js'
import { useStore } from '../state/store.js'
import { baseName } from '../text/format.js'
import { t } from '../text/language.js'
import { Button } from '../ui/buttons.js'
import { toggled } from '../ui/collections.js'
import { EntryAction, EntryRow } from './entry-row.js'
import { type Filter, hasNews, matching, type Row, toRows } from './filter.js'
import { FilterBar } from './filter-bar.js'
import { ImportReport } from './import-report.js'
import { importRun, runImport } from './import-run.js'
import { Preview } from './preview.js'

type Props = { entries: HistoryEntry[]; source: HistorySource }

export function HistoryBrowser({ entries, source }: Props): ReactNode {
  const [filter, setFilter] = useState<Filter>({ query: '', folder: '', state: 'all', subAgents: true })
  const [selected, setSelected] = useState<ReadonlySet<string>>(new Set())
  const [previewId, setPreviewId] = useState<string>()
  const run = useStore(importRun)
  const busy = run?.type === 'progress'

  const folders = useMemo(() => [...new Set(entries.map((entry) => entry.cwd))], [entries])
  const shown = useMemo(() => matching(entries, filter), [entries, filter])
  const rows = useMemo(() => toRows(shown), [shown])
  const fresh = shown.filter(hasNews).map((entry) => entry.nativeSessionId)
  const chosen = fresh.filter((id) => selected.has(id))
  const previewed = entries.find((entry) => entry.nativeSessionId === previewId)

  const bring = async (nativeSessionIds: string[]): Promise<void> => {
    await runImport({ ...source, nativeSessionIds })
    setPreviewId(undefined)
    setSelected(new Set())
  }
  const actionFor = (entry: HistoryEntry, look?: 'primary'): ReactNode => (
    <EntryAction entry={entry} look={look} busy={busy} onImport={() => bring([entry.nativeSessionId])} />
  )
  const draw = (row: Row): ReactElement => {
    if ('folder' in row) {
      return (
        <h2 key={`in ${row.folder}`} className="entry-group">
          <Folder /> {baseName(row.folder)} <small className="grow clip">{row.folder}</small> <small>{row.count}</small>
        </h2>
      )
    }
    const id = row.node.nativeSessionId
    return (
      <EntryRow
        key={id}
        entry={row.node}
        depth={row.depth}
        selected={selected.has(id)}
        onSelect={() => setSelected(toggled(selected, id))}
        onPreview={() => setPreviewId(id)}
      >
        {actionFor(row.node)}
      </EntryRow>
    )
  }

  const wanted = chosen.length ? chosen : fresh
  return (
    <>
      <div className="row wrap">
        <p className="muted intro">{t.externalBody}</p>
        <Button look="primary" disabled={busy || !wanted.length} onClick={() => bring(wanted)}>
          {chosen.length ? t.importSelected(chosen.length) : t.importAll(fresh.length)}
        </Button>
      </div>
      <FilterBar filter={filter} folders={folders} onChange={setFilter} />
      {run && <ImportReport update={run} />}
      {rows.length ? (
        <VList className="entries" data={rows}>
          {draw}
        </VList>
      ) : (
        <p className="list-note">{t.noMatches}</p>
      )}
      {previewed && (
        <Preview entry={previewed} source={source} onClose={() => setPreviewId(undefined)}>
          {actionFor(previewed, 'primary')}
        </Preview>
      )}
    </>
  )
}
