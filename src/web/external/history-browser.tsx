import { Folder } from 'lucide-react'
import { type ReactElement, type ReactNode, useMemo, useState } from 'react'
import { VList } from 'virtua'
import type { HistoryEntry, HistorySource, ImportUpdate } from '../../protocol/history.js'
import { api } from '../state/api.js'
import { useAction } from '../state/requests.js'
import { baseName } from '../text/format.js'
import { t } from '../text/language.js'
import { Button } from '../ui/buttons.js'
import { toggled } from '../ui/collections.js'
import { ProblemNotice } from '../ui/messages.js'
import { EntryAction, EntryRow } from './entry-row.js'
import { type Filter, matching, type Row, stateOf, toRows } from './filter.js'
import { FilterBar } from './filter-bar.js'
import { ImportReport } from './import-report.js'
import { Preview } from './preview.js'

type Props = { entries: HistoryEntry[]; source: HistorySource; onImported: () => void }

export function HistoryBrowser({ entries, source, onImported }: Props): ReactNode {
  const [filter, setFilter] = useState<Filter>({ query: '', folder: '', state: 'all', subAgents: true })
  const [selected, setSelected] = useState<ReadonlySet<string>>(new Set())
  const [previewId, setPreviewId] = useState<string>()
  const [update, setUpdate] = useState<ImportUpdate>()
  const importing = useAction()

  const folders = useMemo(() => [...new Set(entries.map((entry) => entry.cwd))], [entries])
  const shown = useMemo(() => matching(entries, filter), [entries, filter])
  const rows = useMemo(() => toRows(shown), [shown])
  const fresh = shown.filter((entry) => stateOf(entry) === 'new').map((entry) => entry.nativeSessionId)
  const chosen = [...selected]
  const previewed = entries.find((entry) => entry.nativeSessionId === previewId)

  const runImport = async (nativeSessionIds: string[]): Promise<void> => {
    setUpdate({ type: 'progress', done: 0, total: nativeSessionIds.length })
    const finished = await importing.run(async () => {
      for await (const next of api.importHistory({ ...source, nativeSessionIds })) setUpdate(next)
    })
    if (!finished) setUpdate(undefined)
    setPreviewId(undefined)
    setSelected(new Set())
    onImported()
  }
  const actionFor = (entry: HistoryEntry, look?: 'primary'): ReactNode => (
    <EntryAction entry={entry} look={look} busy={importing.busy} onImport={() => runImport([entry.nativeSessionId])} />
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
        <Button look="primary" disabled={importing.busy || !wanted.length} onClick={() => runImport(wanted)}>
          {chosen.length ? t.importSelected(chosen.length) : t.importAll(fresh.length)}
        </Button>
      </div>
      <FilterBar filter={filter} folders={folders} onChange={setFilter} />
      <ProblemNotice problem={importing.problem} />
      {update && <ImportReport update={update} />}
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
