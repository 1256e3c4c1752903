import { parentPort } from 'node:worker_threads'
import { readHeads } from './rows.js'
import { type ReadOutcome, readSessions } from './session-file.js'
import { problemOf } from './source-file.js'
import { readTasks } from './tasks/task-list.js'

/** What takes too long for the server's thread when its input is large. */
const JOBS = { readHeads, readTasks, readSessions }
export type HeavyJobs = typeof JOBS

parentPort?.on('message', async (job: { name: keyof HeavyJobs; args: unknown[] } | null) => {
  if (!job) return parentPort?.close()
  try {
    const value = await (JOBS[job.name] as (...args: unknown[]) => Promise<ReadOutcome[]>)(...job.args)
    const pages = value.flatMap((each) => ('session' in each ? [...each.session.pages, each.session.memory ?? []] : []))
    parentPort?.postMessage(
      { value },
      pages.flatMap((page) => (Array.isArray(page) ? [] : (page.buffer as ArrayBuffer))),
    )
  } catch (error) {
    parentPort?.postMessage({ problem: problemOf(error) })
  }
})
