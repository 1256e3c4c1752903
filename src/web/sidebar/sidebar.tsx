import { History, SquarePen } from 'lucide-react'
import { type ReactNode, useDeferredValue, useState } from 'react'
import icon from '../icon.svg'
import { EXTERNAL_PATH, path } from '../state/route.js'
import { useStore } from '../state/store.js'
import { t } from '../text/language.js'
import { Link } from '../ui/buttons.js'
import { SearchField } from '../ui/search-field.js'
import { SessionList } from './session-list.js'
import { SettingsMenu } from './settings-menu.js'

export function Sidebar(): ReactNode {
  const [query, setQuery] = useState('')
  const here = useStore(path)
  const place = (href: string) => ({ href, className: 'nav-row', 'aria-current': here === href && ('page' as const) })
  return (
    <nav className="sidebar" aria-label={t.sessions}>
      <div className="brand">
        <img src={icon} alt="" width="22" height="22" />
        <span className="grow">oneworks</span>
        <SettingsMenu />
      </div>
      <Link {...place('/')}>
        <SquarePen /> {t.newSession}
      </Link>
      <Link {...place(EXTERNAL_PATH)}>
        <History /> {t.external}
      </Link>
      <SearchField label={t.search} value={query} onChange={setQuery} />
      <SessionList query={useDeferredValue(query.trim())} />
    </nav>
  )
}
