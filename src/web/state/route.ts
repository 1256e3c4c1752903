import { Store } from './store.js'

export const path = new Store(location.pathname)
addEventListener('popstate', () => path.set(location.pathname))

export const EXTERNAL_PATH = '/external'
export const sessionPath = (id: string): string => `/sessions/${id}`
export const sessionIdIn = (pathname: string): string | undefined => /^\/sessions\/([^/]+)/.exec(pathname)?.[1]

export function navigate(to: string, state: { continuing: true } | null = null): void {
  if (to !== location.pathname) history.pushState(state, '', to)
  path.set(to)
}
