import { KeyRound, X } from 'lucide-react'
import { lazy, type ReactNode, useEffect } from 'react'
import { SessionPage } from './conversation/session-page.js'
import { Sidebar } from './sidebar/sidebar.js'
import { StartPage } from './start/start-page.js'
import { toast } from './state/requests.js'
import { redirect, startPath, useRoute } from './state/route.js'
import { connection } from './state/session-list.js'
import { useStore } from './state/store.js'
import { launchFolder } from './state/tab.js'
import { t } from './text/language.js'
import { CopyButton, IconButton } from './ui/buttons.js'
import { Dialog } from './ui/dialog.js'
import { Deferred, Empty, Notice, ProblemNotice } from './ui/messages.js'
import { drawerOpen } from './ui/page-header.js'

const ExternalPage = lazy(async () => ({ default: (await import('./external/external-page.js')).ExternalPage }))

function Page(): ReactNode {
  const route = useRoute()
  const unplaced = route.page === 'start' && !route.folder && launchFolder.value
  useEffect(() => {
    if (unplaced) redirect(startPath(unplaced))
  }, [unplaced])
  switch (route.page) {
    case 'session':
      return <SessionPage key={JSON.stringify(route)} id={route.id} match={route.match} />
    case 'external':
      return (
        <Deferred>
          <ExternalPage />
        </Deferred>
      )
    case 'start':
      return <StartPage cwd={route.folder || launchFolder.value} />
  }
}

function Toast(): ReactNode {
  const news = useStore(toast)
  if (!news) return null
  const close = <IconButton icon={X} label={t.close} onClick={() => toast.set(null)} />
  if ('problem' in news) return <ProblemNotice problem={news.problem}>{close}</ProblemNotice>
  return (
    <Notice {...news} role={news.level === 'info' ? 'status' : 'alert'}>
      {close}
    </Notice>
  )
}

function Locked(): ReactNode {
  return (
    <main className="locked">
      <h1 className="unseen">oneworks</h1>
      <Empty icon={KeyRound} title={t.lockedTitle} text={t.locked}>
        <p className="copyable">
          <code>oneworks web</code> <CopyButton text="oneworks web" />
        </p>
      </Empty>
    </main>
  )
}

export function App(): ReactNode {
  const state = useStore(connection)
  const drawer = useStore(drawerOpen)
  if (state === 'locked') return <Locked />
  return (
    <div className="app">
      <a href="#content" className="button primary skip">
        {t.skipToContent}
      </a>
      <Sidebar />
      {drawer && (
        <Dialog title={t.sessions} look="drawer" onClose={() => drawerOpen.set(false)}>
          <Sidebar />
        </Dialog>
      )}
      <main id="content" tabIndex={-1}>
        {state === 'offline' && <Notice level="warning" role="status" text={t.offline} />}
        <Page />
        <div className="toasts">
          <Toast />
        </div>
      </main>
    </div>
  )
}
