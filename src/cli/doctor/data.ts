import { accessSync, constants, existsSync, mkdtempSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { connectApi } from '../../client/connection.js'
import { locateStore } from '../../cline/history/location.js'
import { readRows } from '../../cline/history/rows.js'
import { snapshotDatabase } from '../../cline/history/snapshot.js'
import { remove } from '../../platform/files.js'
import { layoutOf, oneworksHome } from '../../platform/paths.js'
import { nearestFolderWith } from '../../platform/project.js'
import type { Env } from '../../protocol/api.js'
import { toProblem } from '../../protocol/errors.js'
// biome-ignore lint/style/noRestrictedImports: a damaged database is why no server would start to ask
import { countHealthySessions } from '../../store/health.js'
import { type Finding, fromError, ok, skipped, warning } from '../finding.js'

const SERVER_DEADLINE_MS = 5000

export async function checkServer(env: Env): Promise<Finding> {
  const deadline = AbortSignal.timeout(SERVER_DEADLINE_MS)
  try {
    const { pid, spares } = await connectApi(env, { start: false }).serverStatus({}, deadline)
    return ok(`Running as process ${pid}, with ${spares} spare Cline ready.`)
  } catch (error) {
    if (toProblem(error).code === 'server_not_running') return ok('Not running. It starts when a command needs it.')
    if (!deadline.aborted) throw error
    const hint = `Run \`oneworks server stop\`, and read ${layoutOf(oneworksHome(env)).log}.`
    return { status: 'failed', detail: 'It is running, but does not answer.', hint }
  }
}

/** SQLite writes beside a database even to read it, so a copy is checked. */
export async function checkDatabase(env: Env): Promise<Finding> {
  const { database, root } = layoutOf(oneworksHome(env))
  // The trailing dot makes a file in place of a folder fail too.
  accessSync(`${nearestFolderWith(root, ['.'])}/.`, constants.W_OK)
  if (!existsSync(database)) return ok(`${database} will be made with the first session.`)
  return inScratch(async (scratch) => {
    const copy = join(scratch, 'sessions.db')
    try {
      await snapshotDatabase(database, copy)
      return ok(`${database} is sound. Sessions: ${countHealthySessions(copy)}.`)
    } catch (error) {
      const { code, message, hint } = toProblem(error)
      if (code === 'history_busy') return skipped(`${database} is being written to.`)
      if (code.startsWith('history_')) return warning(`It could not be copied to be checked: ${message}`)
      return { status: 'failed', detail: message.replace(copy, () => database), hint }
    }
  })
}

export async function checkHistory(cwd: string, env: Env): Promise<Finding> {
  const store = locateStore(undefined, cwd, env)
  try {
    const rows = await inScratch((scratch) => readRows(store, scratch))
    if (!rows) return ok(`There is none in ${store.root}.`)
    return ok(`${store.root} can be read. Sessions: ${rows.length}; see \`oneworks history list --all-projects\`.`)
  } catch (error) {
    return fromError(error, 'warning')
  }
}

async function inScratch<T>(work: (folder: string) => Promise<T>): Promise<T> {
  const folder = mkdtempSync(join(tmpdir(), 'oneworks-doctor-'))
  try {
    return await work(folder)
  } finally {
    remove(folder)
  }
}
