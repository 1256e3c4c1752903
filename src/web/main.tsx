import { createRoot } from 'react-dom/client'
import { App } from './app.js'
import { theme } from './sidebar/settings-menu.js'
import { redeemCode } from './state/api.js'
import { watchAttention } from './state/attention.js'
import { watchSessionList } from './state/session-list.js'
import { claimTab } from './state/tab.js'
import { language } from './text/language.js'
import { keepFocus } from './ui/focus.js'
import '@fontsource-variable/inter/wght.css'
import '@fontsource-variable/jetbrains-mono/wght.css'
import './styles/index.css'

const showTheme = (): void => document.documentElement.setAttribute('data-theme', theme.value)
showTheme()
theme.subscribe(showTheme)
document.documentElement.lang = language.value
// A new address pasted into an open tab differs only in its fragment, which loads nothing by itself.
addEventListener('hashchange', () => location.hash.startsWith('#code=') && location.reload())

void Promise.all([redeemCode(), claimTab()]).then(() => {
  watchAttention()
  void watchSessionList()
  const root = document.getElementById('root') as HTMLElement
  keepFocus(root)
  createRoot(root).render(<App />)
})
