import { execFileSync } from 'node:child_process'
import { readdirSync, readFileSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'

/**
 * Every process that we start carries this variable, with a random value, and hands it down. It finds `&` jobs and
 * `setsid` children that no process group holds, and it proves that a pid is ours before it is signalled.
 */
export const MARKER = 'ONEWORKS_PROCESS'

type Entry = { pid: number; parent: number; group: number; marked: boolean }

/** Kills every process whose marker starts with `prefix`, with those in its process group or below it. */
export async function killMarked(prefix: string): Promise<void> {
  // Looking again catches what was forked in between.
  for (let round = 0; round < 200; round++) {
    const pids = findMarked(prefix)
    if (pids.length === 0) return
    for (const pid of pids) unlessGone(() => process.kill(pid, 'SIGKILL'))
    await sleep(5)
  }
}

/** For the group of a child that we started detached, and so as its leader. */
export function killGroup(leader: number, signal: NodeJS.Signals): void {
  unlessGone(() => process.kill(-leader, signal))
}

/** A zombie does not count: in a container, nothing may ever collect it. */
export function groupIsAlive(leader: number): boolean {
  return unlessGone(() => process.kill(-leader, 0)) === true && processTable().some(({ group }) => group === leader)
}

export function findMarked(prefix: string): number[] {
  const table = processTable(`${MARKER}=${prefix}`).filter((entry) => entry.pid !== process.pid)
  const ours = new Set(table.filter((entry) => entry.marked).map((entry) => entry.pid))
  // A child that cleared its environment is still ours while its parent or its group's leader is.
  for (const pid of ours) {
    for (const entry of table) if (entry.parent === pid || entry.group === pid) ours.add(entry.pid)
  }
  return [...ours]
}

function processTable(mark?: string): Entry[] {
  if (process.platform === 'win32') return []
  if (process.platform !== 'linux') return tableFromPs(mark)
  return readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .flatMap((pid) => {
      const stat = unlessGone(() => readFileSync(`/proc/${pid}/stat`, 'latin1'))
      const [state, parent, group] = stat?.slice(stat.lastIndexOf(')') + 2).split(' ') ?? []
      if (!state || state === 'Z') return []
      const environment = (mark && unlessGone(() => readFileSync(`/proc/${pid}/environ`, 'latin1'))) ?? ''
      const marked = `\0${environment}`.includes(`\0${mark}`)
      return { pid: Number(pid), parent: Number(parent), group: Number(group), marked }
    })
}

function tableFromPs(mark?: string): Entry[] {
  const columns = ['-axEww', '-o', 'pid=,ppid=,pgid=,command=']
  const lines = execFileSync('/bin/ps', columns, { encoding: 'utf8', maxBuffer: 1 << 28 }).split('\n')
  return lines.flatMap((line) => {
    const [, pid, parent, group] = /^\s*(\d+)\s+(\d+)\s+(\d+)/.exec(line) ?? []
    return pid
      ? { pid: Number(pid), parent: Number(parent), group: Number(group), marked: line.includes(` ${mark}`) }
      : []
  })
}

/** The process may have ended since it was listed, or belong to another user. */
function unlessGone<T>(action: () => T): T | undefined {
  try {
    return action()
  } catch {
    return undefined
  }
}
