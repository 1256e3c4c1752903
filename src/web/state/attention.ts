import type { Session } from '../../protocol/values.js'
import { titleOf } from '../text/format.js'
import { t } from '../text/language.js'
import { refusal } from '../text/problems.js'
import { navigate, route, sessionPath } from './route.js'
import { sessions } from './session-list.js'
import { preference } from './store.js'

export const notifications = preference<'on' | 'off'>('notifications', 'off')

export async function setNotifications(wanted: boolean): Promise<void> {
  const allowed = wanted && (await Notification.requestPermission()) === 'granted'
  notifications.set(allowed ? 'on' : 'off')
  if (wanted && !allowed) throw refusal(t.notificationsBlocked)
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
    const all = sessions.value
    // A sub-agent's request is its parent's too, and counts once.
    const waits = (id: string | null): boolean => all.get(id ?? '')?.status === 'waiting'
    const waiting = [...all.values()].filter(({ id, parentId }) => waits(id) && !waits(parentId))
    const open = route.value.page === 'session' && all.get(route.value.id)
    const parts = [waiting.length && `(${waiting.length}) ${t.status.waiting}`, open && titleOf(open), 'oneworks']
    document.title = parts.filter(Boolean).join(' · ')
    const fresh = waiting.filter((session) => !known.has(session.id))
    known = new Set(waiting.map((session) => session.id))
    if (notifications.value === 'on' && !document.hasFocus()) fresh.forEach(notify)
  }
  sessions.subscribe(update)
  route.subscribe(update)
}
