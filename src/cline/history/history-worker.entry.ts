import { parentPort } from 'node:worker_threads'
import { HEAVY_JOBS, type HeavyJobs } from './heavy-jobs.js'
import { problemOf } from './source-file.js'

parentPort?.on('message', async (job: { name: keyof HeavyJobs; args: unknown[] } | null) => {
  if (!job) return parentPort?.close()
  try {
    const value = await (HEAVY_JOBS[job.name] as (...args: unknown[]) => Promise<{ pages?: Uint8Array[] }>)(...job.args)
    parentPort?.postMessage(
      { value },
      value.pages?.map((page) => page.buffer as ArrayBuffer),
    )
  } catch (error) {
    parentPort?.postMessage({ problem: problemOf(error) })
  }
})
