import { execFile, execFileSync } from 'node:child_process'
import { readdirSync, readFileSync } from 'node:fs'
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises'
import { promisify } from 'node:util'

/**
 * Every process that we start carries this variable, with a random value, and hands it down. It finds `&` jobs and
 * `setsid` children that no process group holds, and it proves that a pid is ours before it is signalled.
 */
export const MARKER = 'ONEWORKS_PROCESS'

type Entry = { pid: number; parent: number; group: number; marker: string | undefined }

const PS_COLUMNS = ['-axEww', '-o', 'pid=,ppid=,pgid=,stat=,command=']
const PS_OPTIONS = { encoding: 'utf8', maxBuffer: 1 << 28 } as const
const MARKER_IN_ENVIRON = new RegExp(`(?:^|\0)${MARKER}=([^\0]*)`)
const PROCESSES_AT_ONCE = 100

let lastReading: Promise<unknown> = Promise.resolve()
let nextReading: Promise<Entry[]> | undefined

/** Kills every process whose marker starts with `prefix`, with those in its process group or below it. */
export async function killMarked(prefix: string): Promise<void> {
  // Looking again catches what was forked in between.
  for (let round = 0; round < 200; round++) {
    const pids = await lookForMarked(prefix)
    if (pids.length === 0) return
    for (const pid of pids) unlessGone(() => process.kill(pid, 'SIGKILL'))
    await sleep(5)
  }
}

/** For the group of a child that we started detached, and so as its leader. */
export function killGroup(leader: number, signal: NodeJS.Signals): void {
  unlessGone(() => process.kill(-leader, signal))
}

/** Cheap, and true for a group of zombies too. */
export function groupExists(leader: number): boolean {
  return unlessGone(() => process.kill(-leader, 0)) === true
}

/** A zombie does not count: in a container, nothing may ever collect it. */
export async function groupIsAlive(leader: number): Promise<boolean> {
  return groupExists(leader) && (await sharedTable()).some(({ group }) => group === leader)
}

/** As `findMarked`, without holding up the event loop. */
export async function lookForMarked(prefix: string): Promise<number[]> {
  return markedIn(await sharedTable(), prefix)
}

export function findMarked(prefix: string): number[] {
  if (process.platform === 'win32') return []
  const table =
    process.platform === 'linux'
      ? listedPids().flatMap(entryOf)
      : parsePs(execFileSync('/bin/ps', PS_COLUMNS, PS_OPTIONS))
  return markedIn(table, prefix)
}

function markedIn(all: Entry[], prefix: string): number[] {
  const table = all.filter((entry) => entry.pid !== process.pid)
  const ours = new Set(table.filter((entry) => entry.marker?.startsWith(prefix)).map((entry) => entry.pid))
  // A child that cleared its environment is still ours while its parent or its group's leader is.
  for (const pid of ours) {
    for (const entry of table) if (entry.parent === pid || entry.group === pid) ours.add(entry.pid)
  }
  return [...ours]
}

/** A reading that begins after the call. All who ask before it begins share it. */
function sharedTable(): Promise<Entry[]> {
  if (nextReading) return nextReading
  const reading = lastReading
    .then(() => nextTurn())
    .then(() => {
      nextReading = undefined
      return readTable()
    })
  nextReading = reading
  lastReading = reading.catch(() => {})
  return reading
}

async function readTable(): Promise<Entry[]> {
  if (process.platform === 'win32') return []
  if (process.platform !== 'linux')
    return parsePs((await promisify(execFile)('/bin/ps', PS_COLUMNS, PS_OPTIONS)).stdout)
  const table: Entry[] = []
  for (const [index, pid] of listedPids().entries()) {
    if (index % PROCESSES_AT_ONCE === PROCESSES_AT_ONCE - 1) await nextTurn()
    table.push(...entryOf(pid))
  }
  return table
}

function listedPids(): string[] {
  return readdirSync('/proc').filter((name) => /^\d+$/.test(name))
}

function entryOf(pid: string): Entry[] {
  const stat = unlessGone(() => readFileSync(`/proc/${pid}/stat`, 'latin1'))
  const [state, parent, group] = stat?.slice(stat.lastIndexOf(')') + 2).split(' ') ?? []
  if (!state || state === 'Z') return []
  const marker = MARKER_IN_ENVIRON.exec(unlessGone(() => readFileSync(`/proc/${pid}/environ`, 'latin1')) ?? '')?.[1]
  return [{ pid: Number(pid), parent: Number(parent), group: Number(group), marker }]
}

function parsePs(listing: string): Entry[] {
  return listing.split('\n').flatMap((line) => {
    const [, pid, parent, group] = /^\s*(\d+)\s+(\d+)\s+(\d+)\s+[^Z\s]/.exec(line) ?? []
    const marker = line.split(` ${MARKER}=`)[1]
    return pid ? { pid: Number(pid), parent: Number(parent), group: Number(group), marker } : []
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
