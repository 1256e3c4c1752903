import { accessSync, constants, existsSync, mkdtempSync, statfsSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { basename, join } from 'node:path'
import { connectApi } from '../../client/connection.js'
import { HistoryReader, locateHistory, snapshotDatabase } from '../../cline/index.js'
import { ifExists, remove } from '../../platform/files.js'
import { layoutOf, oneworksHome } from '../../platform/paths.js'
import { nearestFolderWith } from '../../platform/project.js'
import type { Env } from '../../protocol/api.js'
import { OneworksError, toProblem } from '../../protocol/errors.js'
import { formatBytes } from '../../protocol/limits.js'
// biome-ignore lint/style/noRestrictedImports: a damaged database is why no server would start to ask
import { countHealthySessions } from '../../store/health.js'
import { type Finding, fromError, ok, skipped, warning } from '../finding.js'

const SERVER_DEADLINE_MS = 5000
const PROBE_BYTES = 256 * 1024
/** About what one version of Cline takes. */
const LITTLE_ROOM = 200 * 1024 * 1024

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

export async function checkDatabase(env: Env): Promise<Finding> {
  const { database, root } = layoutOf(oneworksHome(env))
  const folder = nearestFolderWith(root, ['.']) ?? root
  requireWritable(folder, database)
  const finding = existsSync(database)
    ? await checkPages(database)
    : ok(`${database} will be made with the first session.`)
  const { bavail, bsize } = statfsSync(folder)
  if (finding.status === 'failed' || bavail * bsize >= LITTLE_ROOM) return finding
  return warning(`${finding.detail} Its disk has only ${formatBytes(bavail * bsize)} left.`, 'Free some space.')
}

/** Only a real write meets a full disk, a quota or a read-only mount. */
function requireWritable(folder: string, database: string): void {
  const probe = join(folder, `.oneworks-doctor-${process.pid}`)
  try {
    writeFileSync(probe, Buffer.alloc(PROBE_BYTES), { flag: 'wx', mode: 0o600 })
  } catch (error) {
    const { code, hint } = toProblem(error)
    const [cause] = (error as Error).message.split(',')
    throw new OneworksError(code, `Nothing can be written in ${folder}: ${cause}.`, hint)
  } finally {
    if (existsSync(probe)) remove(probe)
  }
  for (const suffix of ['', '-wal', '-shm']) ifExists(() => accessSync(database + suffix, constants.W_OK))
}

/** SQLite writes beside a database even to read it, so a copy is checked. */
function checkPages(database: string): Promise<Finding> {
  return inScratch(async (scratch) => {
    const copy = join(scratch, basename(database))
    const fault = await snapshotDatabase(database, copy).catch(toProblem)
    if (fault?.code === 'history_busy') return skipped(`${database} is being written to.`)
    if (fault) return warning(`It could not be copied to be checked: ${fault.message}`)
    try {
      return ok(`${database} is sound. Sessions: ${countHealthySessions(copy)}.`)
    } catch (error) {
      const { message, hint } = toProblem(error)
      return { status: 'failed', detail: message.replace(copy, () => database), hint }
    }
  })
}

export async function checkHistory(cwd: string, env: Env): Promise<Finding> {
  try {
    const location = locateHistory(undefined, cwd, env)
    const { scanned, problems } = await inScratch((scratch) => HistoryReader.open(location, scratch, 0, () => []))
    const [problem] = problems
    if (problem?.code === 'history_not_found') return ok(`There is none in ${location.root}, or in an editor.`)
    if (problem) return warning(problem.message, problem.hint)
    const folders = scanned.folders.join(', ')
    return ok(`${folders} can be read. Sessions: ${scanned.sessions}; see \`oneworks history list --all-projects\`.`)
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
