import { FolderOpen, History, RefreshCw } from 'lucide-react'
import { type ReactNode, useCallback, useEffect, useMemo, useState, useSyncExternalStore } from 'react'
import { api } from '../state/api.js'
import { useLoaded } from '../state/requests.js'
import { sessions } from '../state/session-list.js'
import { preference, useStore } from '../state/store.js'
import { launchFolder } from '../state/tab.js'
import { t } from '../text/language.js'
import { wordProblem } from '../text/server-words.js'
import { Button, IconButton } from '../ui/buttons.js'
import { suggestFolders } from '../ui/folder-dialog.js'
import { Empty, Loading, Notice, ProblemNotice } from '../ui/messages.js'
import { PageHeader } from '../ui/page-header.js'
import { TextDialog } from '../ui/text-dialog.js'
import { HistoryBrowser } from './history-browser.js'
import { forgetOutcome, importRun } from './import-run.js'

const sourceFolder = preference<string>('history-source', '')

const countImports = (): number => [...sessions.value.values()].filter((session) => session.imported).length

export function ExternalPage(): ReactNode {
  const folder = useStore(sourceFolder)
  const source = useMemo(() => ({ cwd: launchFolder.value, allProjects: true, source: folder || undefined }), [folder])
  const importing = useStore(importRun)?.type === 'progress'
  // Another tab or a terminal may import or delete too.
  const imports = useSyncExternalStore(sessions.subscribe, countImports)
  const load = useCallback(() => api.listHistory(source), [source])
  const { value: list, problem, reload } = useLoaded(load, importing || imports)
  useEffect(() => forgetOutcome, [source])
  const [choosing, setChoosing] = useState(false)
  const empty = list?.sessions.length === 0
  const cause = list?.problems.find(({ code }) => t.noHistory[code])
  const remarks = list?.problems.filter((each) => each !== cause)

  return (
    <>
      <PageHeader title={t.external}>
        <span className="grow" />
        <IconButton icon={FolderOpen} label={t.changeSource} onClick={() => setChoosing(true)} />
        <IconButton icon={RefreshCw} label={t.refresh} onClick={reload} />
      </PageHeader>
      <div className="column external">
        <ProblemNotice problem={problem} />
        {remarks?.map((remark) => (
          <Notice key={remark.message} level="warning" {...wordProblem(remark, t.server)} />
        ))}
        {!list && !problem && <Loading />}
        {empty && (
          <Empty icon={History} title={t.noHistory[cause?.code ?? ''] ?? t.noHistorySessions} text={t.noHistoryHint}>
            <code className="muted">{list.scanned.root}</code>
            <Button onClick={() => setChoosing(true)}>{t.changeSource}</Button>
          </Empty>
        )}
        {list && !empty && <HistoryBrowser entries={list.sessions} source={source} />}
      </div>
      {choosing && (
        <TextDialog
          title={t.source}
          label={t.sourceHint}
          initial={folder}
          maxLength={4096}
          suggest={suggestFolders}
          onSave={(text) => sourceFolder.set(text)}
          onClose={() => setChoosing(false)}
        />
      )}
    </>
  )
}
