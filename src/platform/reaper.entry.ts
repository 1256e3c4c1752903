import { setTimeout as sleep } from 'node:timers/promises'
import { killGroup, killMarked } from './marked-processes.js'

const SECOND_LOOK_MS = 500

async function reap(prefix: string, groups: string[]): Promise<void> {
  // The marked go first: a child that cleared its environment is found through its parent, while that lives.
  await killMarked(prefix)
  for (const leader of groups) killGroup(Number(leader), 'SIGKILL')
  // A process shows no environment while it replaces its program, and its group may not have been reported yet.
  await sleep(SECOND_LOOK_MS)
  await killMarked(prefix)
}

const [prefix, ...groups] = process.argv.slice(2)
if (prefix) void reap(prefix, groups)
