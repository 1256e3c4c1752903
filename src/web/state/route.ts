import { Store, useStore } from './store.js'

const here = (): string => location.pathname + location.search

/** The path with its query. What decides where a prompt runs is kept here, so that a reload or Back keeps it too. */
export const address = new Store(here())
addEventListener('popstate', () => address.set(here()))

/** A place in a session that a search found. */
export type Match = { text: string; seq: number }
export type Route =
  { page: 'start'; folder: string | null } | { page: 'external' } | { page: 'session'; id: string; match?: Match }

export const EXTERNAL_PATH = '/external'
export const startPath = (folder: string): string => `/?${new URLSearchParams({ folder })}`
export const sessionPath = (id: string, match?: Match): string =>
  `/sessions/${id}${match ? `?${new URLSearchParams({ find: match.text, at: String(match.seq) })}` : ''}`

export function routeOf(path: string): Route {
  const { pathname, searchParams: query } = new URL(path, location.origin)
  const id = /^\/sessions\/([^/]+)/.exec(pathname)?.[1]
  if (!id) return pathname === EXTERNAL_PATH ? { page: 'external' } : { page: 'start', folder: query.get('folder') }
  const [text, seq] = [query.get('find'), Number(query.get('at'))]
  return { page: 'session', id, match: text && Number.isInteger(seq) && seq > 0 ? { text, seq } : undefined }
}

export const useRoute = (): Route => routeOf(useStore(address))

export function navigate(to: string, state: { continuing: true } | null = null): void {
  if (to !== here()) history.pushState(state, '', to)
  address.set(to)
}

/** Changes the address without a step for Back to return to. */
export function redirect(to: string): void {
  history.replaceState(null, '', to)
  address.set(to)
}
