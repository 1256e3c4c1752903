import { once } from 'node:events'
import { Worker } from 'node:worker_threads'
import { socketPath } from '../src/platform/socket.js'
import type { Box } from './box.js'

/** It has its own thread, since the benchmark's is busy with the scripted model and the library's answers. */
const ASKER = `const { parentPort, workerData: socketPath } = require('node:worker_threads')
  const { get } = require('node:http')
  let longest = 0, report = false
  parentPort.on('message', () => (report = true))
  ;(function ask() {
    const start = performance.now()
    get({ socketPath, path: '/api/server', agent: false }, (answer) => answer.resume().on('end', () => {
      longest = Math.max(longest, performance.now() - start)
      if (report) parentPort.postMessage(longest), (longest = 0), (report = false)
      setTimeout(ask, 10)
    }))
  })()`

export type Waits = {
  /** The longest that a request has waited for the server since the last call, in ms. */
  take(): Promise<number>
  close(): Promise<unknown>
}

/** Asks the sandbox's server for its status every 10 ms. */
export async function watchWaits(box: Box): Promise<Waits> {
  await box.api.serverStatus({})
  const asker = new Worker(ASKER, { eval: true, workerData: await socketPath(box.home) })
  return {
    async take() {
      asker.postMessage(null)
      return (await once(asker, 'message'))[0]
    },
    close: () => asker.terminate(),
  }
}
