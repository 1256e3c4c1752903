import { chmodSync, readdirSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { setImmediate as nextTask } from 'node:timers/promises'
import { Slots, Spares } from '../cline/index.js'
import { loadSettings } from '../config/load.js'
import { History } from '../history/history.js'
import { sharedAbort } from '../platform/abort.js'
import { ifExists, isFolder, makePrivateFolder, remove } from '../platform/files.js'
import { tryLock } from '../platform/lock.js'
import { appendLog } from '../platform/log-file.js'
import { killMarked } from '../platform/marked-processes.js'
import { type Layout, layoutOf } from '../platform/paths.js'
import { Reaper } from '../platform/reaper.js'
import { Secrets } from '../platform/secrets.js'
import type { Env, HostApi } from '../protocol/api.js'
import { OneworksError, toProblem } from '../protocol/errors.js'
import type { Problem } from '../protocol/values.js'
import { cancelled } from '../sessions/endings.js'
import { endAbandonedJobs, endAbandonedTurn } from '../sessions/recovery.js'
import type { Services } from '../sessions/services.js'
import { Sessions } from '../sessions/sessions.js'
import { makeSetup } from '../sessions/setup.js'
import { Store } from '../store/store.js'
import { createHostApi } from './api.js'
import type { Context } from './context.js'
import { Demo } from './demo.js'
import { discardLeftovers } from './removal.js'
import { fileUnderRepositories } from './upgrade.js'

export type Host = {
  /** The operations, acting with this caller's environment. */
  api(env: Env): HostApi
  /** `working` counts sessions with a turn, `live` those with a process, and `jobs` those with a running job. */
  activity(): { working: number; live: number; jobs: number }
  readySpares(): number
  /** An error as it may be shown: without secrets. One that nobody foresaw is logged too. */
  report(error: unknown): Problem
  /** Stops every session and gives the home back. */
  close(): Promise<void>
}

/** Takes sole ownership of a home: its database and every Cline process. */
export async function openHost(options: { home: string }): Promise<Host> {
  const layout = layoutOf(resolve(options.home))
  chmodSync(makePrivateFolder(layout.root), 0o700)
  const unlock = tryLock(layout.lock)
  if (!unlock) {
    const hint = 'Use connect() to share the server, stop it with `oneworks server stop`, or choose another home.'
    throw new OneworksError('home_in_use', `Another process owns the sessions in ${layout.home}.`, hint)
  }
  try {
    await clearLeftovers(layout)
    return assemble(layout, new Store(layout.database), unlock)
  } catch (error) {
    unlock()
    throw error
  }
}

/** A Cline of the last owner may still have a session loaded, so it goes before any is loaded again. */
async function clearLeftovers(layout: Layout): Promise<void> {
  const markers = ifExists(() => readdirSync(layout.launches)) ?? []
  for (const owner of new Set(markers.flatMap((marker) => /^[0-9a-f]{16}-/.exec(marker) ?? []))) await killMarked(owner)
  for (const marker of markers) remove(join(layout.launches, marker))
  remove(layout.scratch)
}

function assemble(layout: Layout, store: Store, unlock: () => void): Host {
  const secrets = new Secrets()
  const reaper = new Reaper()
  const demo = new Demo()
  const logFault = (error: unknown): void =>
    appendLog(layout.log, secrets.redact(String((error as Error)?.stack ?? error)))
  const editorServers: Context['editorServers'] = new Map()
  const setUp: Services['setUp'] = (session, env) => {
    if (!isFolder(session.cwd)) {
      const hint = 'To continue the session in the current project, add --here.'
      throw new OneworksError('folder_missing', `The session's folder, ${session.cwd}, does not exist.`, hint)
    }
    const settings = loadSettings(session.cwd, env)
    if (session.origin === 'demo') return makeSetup(session, demo.settings(settings), demo.env(env), services)
    const mcpServers = { ...settings.mcpServers, ...editorServers.get(session.id ?? '') }
    return makeSetup(session, { ...settings, mcpServers }, env, services)
  }
  const spares = new Spares({ layout, reaper, logFault })
  const services: Services = { layout, store, secrets, reaper, setUp, slots: new Slots(), spares, logFault }
  const sessions = new Sessions(services)
  const history = new History(store, layout)
  const [closing, closed] = [new AbortController(), sharedAbort()]
  try {
    for (const turn of store.log.openTurns()) if (turn.status === 'running') endAbandonedTurn(services, turn)
    endAbandonedJobs(services)
    fileUnderRepositories(services)
  } catch (error) {
    // With a full disk, the user still needs to read sessions and delete some.
    logFault(error)
  }
  const tidied = discardLeftovers({ store, layout, sessions, editorServers }).catch(logFault)

  const close = async (): Promise<void> => {
    closing.abort(new OneworksError('server_stopping', 'The host is closing.', 'Try again.'))
    await Promise.all([sessions.stopAll(cancelled('The server was stopped.')), spares.close(), tidied])
    // Followers get to read the ends of their turns.
    await nextTask()
    closed.abort()
    await demo.close()
    reaper.close()
    store.close()
    unlock()
  }
  let closingWork: Promise<void> | undefined
  return {
    api: (env) => {
      const signals = { closing: closing.signal, closed: closed.signal }
      return createHostApi({
        ...services,
        ...signals,
        sessions,
        history,
        demo,
        editorServers,
        env: { ...env, ONEWORKS_HOME: layout.home },
      })
    },
    activity: () => ({
      working: sessions.all.filter(({ working }) => working).length,
      live: sessions.all.length,
      jobs: sessions.all.filter(({ resources }) => resources?.runningJobs).length,
    }),
    readySpares: () => {
      spares.review()
      return spares.ready
    },
    report: (error) => {
      const problem = secrets.redact(toProblem(error))
      if (problem.code !== 'internal') return problem
      logFault(error)
      return { ...problem, hint: `This is a fault in oneworks. The details are in ${layout.log}.` }
    },
    close: () => {
      closingWork ??= close()
      return closingWork
    },
  }
}
