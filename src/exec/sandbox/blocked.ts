import { lstatSync } from 'node:fs'
import { relative } from 'node:path'
import { attempt } from '../../platform/attempt.js'
import { within } from './disk.js'
import type { Blocked } from './program.js'

const NETWORK_FAILED =
  /network is unreachable|name resolution|resolve host|EAI_AGAIN|ENETUNREACH|ENOTFOUND|ECONNREFUSED|connection refused|(couldn't|failed to) connect|fetch failed/i

export function blockedWrite(path: string, cwd: string): Blocked {
  return { what: 'write', detail: `The sandbox kept the command from changing ${shown(path, cwd)}.` }
}

export function blockedRead(path: string, cwd: string): Blocked {
  if (attempt(() => lstatSync(path).isSocket())) return blockedConnection(shown(path, cwd))
  return { what: 'read', detail: `The sandbox kept the command from reading ${shown(path, cwd)}.` }
}

export function blockedConnection(host: string | undefined): Blocked {
  return { what: 'network', detail: `The sandbox kept the command from connecting to ${host ?? 'the network'}.` }
}

export function showsNetworkFailure(output: string): boolean {
  return NETWORK_FAILED.test(output)
}

function shown(path: string, cwd: string): string {
  return within(path, cwd) && path !== cwd ? relative(cwd, path) : path
}
