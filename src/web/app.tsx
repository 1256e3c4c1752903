import { KeyRound, X } from 'lucide-react'
import type { ReactNode } from 'react'
import { SessionPage } from './conversation/session-page.js'
import { ExternalPage } from './external/external-page.js'
import { Sidebar } from './sidebar/sidebar.js'
import { StartPage } from './start/start-page.js'
import { failure } from './state/requests.js'
import { EXTERNAL_PATH, path, sessionIdIn } from './state/route.js'
import { connection } from './state/session-list.js'
import { useStore } from './state/store.js'
import { t } from './text/language.js'
import { CopyButton, IconButton } from './ui/buttons.js'
import { Dialog } from './ui/dialog.js'
import { Empty, Notice, ProblemNotice } from './ui/messages.js'
import { drawerOpen } from './ui/page-header.js'

function Page(): ReactNode {
  const here = useStore(path)
  const id = sessionIdIn(here)
  if (id) return <SessionPage key={id} id={id} />
  return here === EXTERNAL_PATH ? <ExternalPage /> : <StartPage />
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
  const problem = useStore(failure)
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
          <ProblemNotice problem={problem}>
            <IconButton icon={X} label={t.close} onClick={() => failure.set(null)} />
          </ProblemNotice>
        </div>
      </main>
    </div>
  )
}
