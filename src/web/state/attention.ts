import type { Session } from '../../protocol/values.js'
import { titleOf } from '../text/format.js'
import { t } from '../text/language.js'
import { navigate, path, sessionIdIn, sessionPath } from './route.js'
import { sessions } from './session-list.js'
import { preference } from './store.js'

export const notifications = preference<'on' | 'off'>('notifications', 'off')

export async function setNotifications(wanted: boolean): Promise<void> {
  const allowed = wanted && (await Notification.requestPermission()) === 'granted'
  notifications.set(allowed ? 'on' : 'off')
  if (wanted && !allowed) throw new Error(t.notificationsBlocked)
}

function notify(session: Session): void {
  // The tag folds the notifications of several tabs into one.
  const notification = new Notification(t.status.waiting, { body: titleOf(session), tag: session.id })
  notification.onclick = () => {
    focus()
    navigate(sessionPath(session.id))
  }
}

/** Keeps the tab's title current, and tells a user who is looking elsewhere that a session needs them. */
export function watchAttention(): void {
  let known = new Set<string>()
  const update = (): void => {
    const waiting = [...sessions.value.values()].filter((session) => session.status === 'waiting')
    const open = sessions.value.get(sessionIdIn(path.value) ?? '')
    const parts = [waiting.length && `(${waiting.length}) ${t.status.waiting}`, open && titleOf(open), 'oneworks']
    document.title = parts.filter(Boolean).join(' · ')
    const fresh = waiting.filter((session) => !known.has(session.id))
    known = new Set(waiting.map((session) => session.id))
    if (notifications.value === 'on' && !document.hasFocus()) fresh.forEach(notify)
  }
  sessions.subscribe(update)
  path.subscribe(update)
}
