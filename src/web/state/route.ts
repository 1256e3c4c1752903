import { Store, useStore } from './store.js'

/** A place in a session that a search found. */
export type Match = { text: string; seq: number }
export type Route =
  { page: 'start'; folder: string | null } | { page: 'external' } | { page: 'session'; id: string; match?: Match }

export const EXTERNAL_PATH = '/external'
export const startPath = (folder: string): string => `/?${new URLSearchParams({ folder })}`
export const sessionPath = (id: string, match?: Match): string =>
  `/sessions/${id}${match ? `?${new URLSearchParams({ find: match.text, at: String(match.seq) })}` : ''}`

function readRoute(): Route {
  const { pathname, searchParams: query } = new URL(location.href)
  const id = /^\/sessions\/([^/]+)/.exec(pathname)?.[1]
  if (!id) return pathname === EXTERNAL_PATH ? { page: 'external' } : { page: 'start', folder: query.get('folder') }
  const [text, seq] = [query.get('find'), Number(query.get('at'))]
  return { page: 'session', id, match: text && Number.isInteger(seq) && seq > 0 ? { text, seq } : undefined }
}

/** The folder of a new session is part of the address, so that a reload or Back keeps it. */
export const route = new Store(readRoute())
addEventListener('popstate', () => route.set(readRoute()))

export const useRoute = (): Route => useStore(route)

export function navigate(to: string, state: { continuing: true } | null = null): void {
  if (to !== location.pathname + location.search) history.pushState(state, '', to)
  route.set(readRoute())
}

/** Changes the address without a step for Back to return to. */
export function redirect(to: string): void {
  history.replaceState(null, '', to)
  route.set(readRoute())
}
