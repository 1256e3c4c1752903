import { useSyncExternalStore } from 'react'
import type { Output } from '../../protocol/api.js'
import { toProblem } from '../../protocol/errors.js'
import type { Session } from '../../protocol/values.js'
import { api, pause } from './api.js'
import { navigate, sessionPath } from './route.js'
import { Store, useStore } from './store.js'

type Change = Output<'watchSessions'>
type News = { type: 'begun' } | { type: 'change'; change: Change } | { type: 'lost'; code: string }

export const sessions = new Store<ReadonlyMap<string, Session>>(new Map())
export const connection = new Store<'connecting' | 'online' | 'offline' | 'locked'>('connecting')

export const isBusy = ({ status }: Session): boolean => status !== 'idle' && status !== 'dormant'

export const useOnline = (): boolean => useStore(connection) !== 'offline'

export function useSession(id: string): Session | undefined {
  return useSyncExternalStore(sessions.subscribe, () => sessions.value.get(id))
}

/** Makes a session known ahead of the watch, without overwriting what the watch has said since. */
export function remember(session: Session): void {
  if (!sessions.value.has(session.id)) apply([{ changed: [session], removed: [] }])
}

/** Takes a command's own account of a session, which may come before the watch's. */
export function refresh(session: Session): void {
  const known = sessions.value.get(session.id)
  if (!known) return
  const { name, model, effort, permissionMode, cwd, project } = session
  apply([{ changed: [{ ...known, name, model, effort, permissionMode, cwd, project }], removed: [] }])
}

export function showSession(session: Session): void {
  remember(session)
  navigate(sessionPath(session.id))
}

function apply(changes: Change[], base = sessions.value): void {
  const next = new Map(base)
  for (const { changed, removed } of changes) {
    for (const session of changed) next.set(session.id, session)
    for (const id of removed) next.delete(id)
  }
  sessions.set(next)
}

/** The changes that came while the list was being read. */
let meanwhile: Change[] | undefined

async function readList(): Promise<void> {
  const missed: Change[] = []
  meanwhile = missed
  try {
    const changed = await api.listSessions({})
    if (meanwhile !== missed) return
    meanwhile = undefined
    apply([{ changed, removed: [] }, ...missed], new Map())
    connection.set('online')
  } catch (error) {
    hear({ type: 'lost', code: toProblem(error).code })
    await pause(2000)
    if (meanwhile === missed) await readList()
  }
}

function hear(news: News): void {
  if (news.type === 'begun') void readList()
  else if (news.type === 'lost') connection.set(news.code === 'unauthorized' ? 'locked' : 'offline')
  else if (meanwhile) meanwhile.push(news.change)
  else apply([news.change])
}

/** A browser opens only six connections to a host, so one tab watches the list and tells the others. */
export async function watchSessionList(): Promise<never> {
  const tabs = new BroadcastChannel('sessions')
  tabs.onmessage = (message: MessageEvent<News>) => hear(message.data)
  const tell = (news: News): void => {
    tabs.postMessage(news)
    hear(news)
  }
  if ((await navigator.locks.query()).held?.some((lock) => lock.name === 'watch')) void readList()
  for (;;) {
    await navigator.locks.request('watch', async () => {
      try {
        let begun = false
        for await (const change of api.watchSessions({})) {
          tell(begun ? { type: 'change', change } : { type: 'begun' })
          begun = true
        }
        tell({ type: 'lost', code: 'server_lost' })
      } catch (error) {
        tell({ type: 'lost', code: toProblem(error).code })
      }
    })
    await pause(700)
  }
}
