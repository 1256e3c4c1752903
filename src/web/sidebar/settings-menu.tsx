import { Settings2 } from 'lucide-react'
import type { ReactNode } from 'react'
import { notifications, setNotifications } from '../state/attention.js'
import { attempt } from '../state/requests.js'
import { preference, useStore } from '../state/store.js'
import { language, t } from '../text/language.js'
import { IconButton } from '../ui/buttons.js'
import { Menu, MenuChoice, MenuSeparator, MenuSwitch } from '../ui/menu.js'

const THEMES = ['system', 'light', 'dark'] as const
export const theme = preference<(typeof THEMES)[number]>('theme', 'system')

export function SettingsMenu(): ReactNode {
  return (
    <Menu trigger={<IconButton icon={Settings2} label={t.settings} />}>
      <MenuChoice
        label={t.theme}
        value={useStore(theme)}
        options={THEMES.map((value) => ({ value, label: t.themes[value] }))}
        onChange={(value) => theme.set(value)}
      />
      <MenuSeparator />
      <MenuChoice
        label={t.language}
        value={language.value}
        options={[
          { value: 'en', label: 'English' },
          { value: 'zh-CN', label: '简体中文' },
        ]}
        onChange={(value) => language.set(value)}
      />
      <MenuSeparator />
      <MenuSwitch
        label={t.notify}
        checked={useStore(notifications) === 'on'}
        onChange={(wanted) => attempt(setNotifications(wanted))}
      />
    </Menu>
  )
}
