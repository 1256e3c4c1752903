import { History, SquarePen } from 'lucide-react'
import { type ReactNode, useDeferredValue, useState } from 'react'
import icon from '../icon.svg'
import { EXTERNAL_PATH, type Route, startPath, useRoute } from '../state/route.js'
import { useSession } from '../state/session-list.js'
import { launchFolder } from '../state/tab.js'
import { t } from '../text/language.js'
import { Link } from '../ui/buttons.js'
import { SearchField } from '../ui/search-field.js'
import { SessionList } from './session-list.js'
import { SettingsMenu } from './settings-menu.js'

export function Sidebar(): ReactNode {
  const [query, setQuery] = useState('')
  const route = useRoute()
  const open = useSession(route.page === 'session' ? route.id : '')
  const folder = (route.page === 'start' ? route.folder : open?.project) || launchFolder.value
  const place = (page: Route['page']) => ({
    className: 'nav-row',
    'aria-current': route.page === page && ('page' as const),
  })
  return (
    <nav className="sidebar" aria-label={t.sessions}>
      <div className="brand">
        <img src={icon} alt="" width="22" height="22" />
        <span className="grow">oneworks</span>
        <SettingsMenu />
      </div>
      <Link href={startPath(folder)} {...place('start')}>
        <SquarePen /> {t.newSession}
      </Link>
      <Link href={EXTERNAL_PATH} {...place('external')}>
        <History /> {t.external}
      </Link>
      <SearchField label={t.search} value={query} onChange={setQuery} />
      <SessionList query={useDeferredValue(query.trim())} />
    </nav>
  )
}
