import { once } from 'node:events'
import { Worker } from 'node:worker_threads'
import { builtFile } from '../../platform/installation.js'
import { OneworksError } from '../../protocol/errors.js'
import type { HeavyJobs } from './history-worker.entry.js'

const IDLE_MS = 2000

let resting: { worker: Worker; timer: NodeJS.Timeout } | undefined

/** Runs a job in another thread. That thread is kept a moment for the next job, and then gives its memory back. */
export async function inWorker<Name extends keyof HeavyJobs>(
  name: Name,
  ...args: Parameters<HeavyJobs[Name]>
): Promise<Awaited<ReturnType<HeavyJobs[Name]>>> {
  const worker = wake() ?? new Worker(builtFile('history-worker.cjs'), { execArgv: [] })
  worker.postMessage({ name, args })
  const [{ value, problem }] = await once(worker, 'message')
  dismiss()
  worker.unref()
  resting = { worker, timer: setTimeout(dismiss, IDLE_MS).unref() }
  if (problem) throw OneworksError.from(problem)
  return value
}

function wake(): Worker | undefined {
  const worker = resting?.worker
  clearTimeout(resting?.timer)
  resting = undefined
  worker?.ref()
  return worker
}

function dismiss(): void {
  wake()?.postMessage(null)
}
