import { setTimeout as sleep } from 'node:timers/promises'
import type { Env, Input, Output } from '../protocol/api.js'
import { systemCode } from '../protocol/errors.js'
import { connectApi } from './connection.js'

/** It has stopped its sessions before it answers, so only its own exit is waited for. */
const EXIT_WAIT_MS = 250
export const NOT_RUNNING: Output<'serverStatus'> = { running: false, pid: null, spares: 0 }

/** Never starts a server. */
export function serverStatus(env: Env): Promise<Output<'serverStatus'>> {
  return connectApi(env, { start: false })
    .serverStatus({})
    .catch((error) => ifAbsent(error, NOT_RUNNING))
}

/** Returns whether a server was stopped. */
export async function stopServer(env: Env, input: Input<'stopServer'> = {}): Promise<boolean> {
  const { pid } = await serverStatus(env)
  if (pid === null) return false
  const { stopped } = await connectApi(env, { start: false })
    .stopServer(input)
    .catch((error) => ifAbsent(error, { stopped: true }))
  for (const deadline = Date.now() + EXIT_WAIT_MS; stopped && exists(pid) && Date.now() < deadline; ) await sleep(3)
  return stopped
}

function ifAbsent<T>(error: unknown, value: T): T {
  if (systemCode(error) === 'server_not_running' || systemCode(error) === 'server_lost') return value
  throw error
}

function exists(pid: number): boolean {
  try {
    return process.kill(pid, 0)
  } catch {
    return false
  }
}
