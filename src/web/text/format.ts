import type { Session } from '../../protocol/values.js'
import { language, t } from './language.js'

const day = new Intl.DateTimeFormat(language.value, { month: 'short', day: 'numeric' })
const month = new Intl.DateTimeFormat(language.value, { month: 'short', year: 'numeric' })
const clock = new Intl.DateTimeFormat(language.value, { timeStyle: 'short' })

export const titleOf = (session: Session): string => session.name || session.title || t.untitled
export const baseName = (path: string): string => path.split(/[\\/]/).findLast(Boolean) ?? path
export const formatTime = (time: Date): string => time.toLocaleTimeString(language.value)

export function formatWhen(iso: string): string {
  const [then, now] = [new Date(iso), new Date()]
  if (Number.isNaN(then.getTime())) return ''
  if (then.toDateString() === now.toDateString()) return clock.format(then)
  return (now.getTime() - then.getTime() < 300 * 86_400_000 ? day : month).format(then)
}

/** A path inside `folder` loses that prefix; any other stays whole. */
export function relativeTo(folder: string, path: string): string {
  return path.startsWith(`${folder}/`) ? path.slice(folder.length + 1) : path
}
