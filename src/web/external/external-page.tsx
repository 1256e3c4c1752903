import { FolderOpen, History, RefreshCw } from 'lucide-react'
import { type ReactNode, useCallback, useMemo, useState } from 'react'
import { api, launchFolder } from '../state/api.js'
import { useLoaded } from '../state/requests.js'
import { preference, useStore } from '../state/store.js'
import { t } from '../text/language.js'
import { Button, IconButton } from '../ui/buttons.js'
import { TextDialog } from '../ui/dialog.js'
import { Empty, Loading, Notice, ProblemNotice } from '../ui/messages.js'
import { PageHeader } from '../ui/page-header.js'
import { HistoryBrowser } from './history-browser.js'

const sourceFolder = preference<string>('history-source', '')

export function ExternalPage(): ReactNode {
  const folder = useStore(sourceFolder)
  const source = useMemo(() => ({ cwd: launchFolder.value, allProjects: true, source: folder || undefined }), [folder])
  const { value: list, problem, reload } = useLoaded(useCallback(() => api.listHistory(source), [source]))
  const [choosing, setChoosing] = useState(false)
  const remarks = list?.problems.filter(({ code }) => code !== 'history_not_found')

  return (
    <>
      <PageHeader title={t.external}>
        <span className="grow" />
        <IconButton icon={FolderOpen} label={t.changeSource} onClick={() => setChoosing(true)} />
        <IconButton icon={RefreshCw} label={t.refresh} onClick={reload} />
      </PageHeader>
      <div className="column external">
        <ProblemNotice problem={problem} />
        {remarks?.map(({ message, hint = '' }) => (
          <Notice key={message} level="warning" text={`${message} ${hint}`} />
        ))}
        {!list && !problem && <Loading />}
        {list?.sessions.length === 0 && (
          <Empty icon={History} title={t.noHistory} text={t.noHistoryHint}>
            <code className="muted">{list.scanned.root}</code>
            <Button onClick={() => setChoosing(true)}>{t.changeSource}</Button>
          </Empty>
        )}
        {list && list.sessions.length > 0 && (
          <HistoryBrowser entries={list.sessions} source={source} onImported={reload} />
        )}
      </div>
      {choosing && (
        <TextDialog
          title={t.source}
          label={t.sourceHint}
          initial={folder}
          onSave={(text) => sourceFolder.set(text)}
          onClose={() => setChoosing(false)}
        />
      )}
    </>
  )
}
