import { abortable } from '../../platform/abort.js'
import type { Env } from '../../protocol/api.js'
import { toProblem } from '../../protocol/errors.js'
import { RpcError } from '../acp/rpc.js'
import { Rig } from '../contract/rig.js'
import type { Binary } from './binary.js'
import { couldNotRun } from './launch-failure.js'

/**
 * Starts a binary offline, in a scratch home, and returns its answer to ACP's `initialize`: null if it runs but
 * speaks no ACP. One that cannot run, or neither answers nor exits, is an error.
 */
export async function probe(
  binary: Binary,
  env: Env,
  signal: AbortSignal = new AbortController().signal,
): Promise<unknown> {
  const rig = await Rig.open(binary, env)
  try {
    const agent = await rig.start()
    return await abortable(agent.handshake, signal).catch(async (error) => {
      const choseToExit = toProblem(error).code === 'launch_failed' && !couldNotRun(await agent.process.exited)
      if (choseToExit || error instanceof RpcError) return null
      throw error
    })
  } finally {
    await rig.close()
  }
}
