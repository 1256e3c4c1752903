import { PanelLeft } from 'lucide-react'
import type { ReactNode } from 'react'
import { route } from '../state/route.js'
import { sessions } from '../state/session-list.js'
import { Store, useStore } from '../state/store.js'
import { t } from '../text/language.js'
import { IconButton } from './buttons.js'

/** At phone width the sidebar is a drawer. */
export const drawerOpen = new Store(false)
route.subscribe(() => drawerOpen.set(false))

function DrawerButton(): ReactNode {
  const waiting = [...useStore(sessions).values()].some((session) => session.status === 'waiting')
  const className = waiting ? 'drawer-button marked' : 'drawer-button'
  return (
    <IconButton className={className} icon={PanelLeft} label={t.openSidebar} onClick={() => drawerOpen.set(true)} />
  )
}

export function PageHeader({ title, children }: { title: string; children?: ReactNode }): ReactNode {
  return (
    <header className="page-header">
      <DrawerButton />
      <h1 className="clip" dir="auto">
        {title}
      </h1>
      {children}
    </header>
  )
}
