import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { lossIn } from './destruction.js'
import { below, inFolder, statOf, within } from './disk.js'
import { gitCommand } from './git-commands.js'
import { readablePaths, TOOLCHAINS, writableFolders } from './guards.js'
import { plainlyConnects, plainlyWrites } from './programs.js'
import type { Case, Objection } from './verdicts.js'
import { type Act, type FileUse, quoted } from './vocabulary.js'

/** In a workspace that holds the home folder, a command could create a `.bash_profile` that nothing guards yet. */
export function mayWrite({ mode, places }: Case): boolean {
  return mode === 'auto' && !places.holdsHome
}

/**
 * Why a command that no rule allows has to ask at once, rather than run confined. Undefined when it can just run.
 * The sandbox would stop most of these too, but a command can hide that it was stopped.
 */
export async function obstacleTo(it: Case, open: Objection[]): Promise<string | undefined> {
  const guarded = open.find((objection) => objection.guarded)
  if (guarded) return guarded.reason
  const write = mayWrite(it)
  for (const act of it.acts) {
    const obstacle = obstacleIn(act, it, write)
    if (obstacle) return obstacle
  }
  return write ? lossIn(it, open) : undefined
}

function obstacleIn(act: Act, it: Case, write: boolean): string | undefined {
  switch (act.on) {
    case 'unreadable':
      // What cannot be read may destroy something.
      return write || !act.line ? `${quoted(act)} could not be understood, so no rule allows it.` : undefined
    case 'execute':
      if (write ? gitCommand(act.words)?.name === 'push' : plainlyConnects(act.words)) {
        return `${quoted(act)} needs the network.`
      }
      return !write && plainlyWrites(act.words) ? `${quoted(act)} makes changes.` : undefined
    case 'edit':
      if (act.temporary || (write && (!act.place || isScratch(act.place.real, it)))) return undefined
      if (!write) return `It writes to ${quoted(act)}.`
      return within(writableFolders(it), act.place?.real ?? '') ? undefined : `${quoted(act)} is outside the workspace.`
    case 'read':
      return isOutOfSight(act, it) ? `${quoted(act)} is outside the workspace.` : undefined
    default:
      return undefined
  }
}

/** A new name in `/tmp`. A confined command has a folder of its own there. */
export function isScratch(path: string, { places }: Case): boolean {
  const top = below(places.real('/tmp'), path)?.split('/')[0]
  return Boolean(top) && !statOf(join('/tmp', top ?? ''))
}

/** It is there, but a confined command would be told that it is not. */
function isOutOfSight({ place }: FileUse, it: Case): boolean {
  const { places } = it
  if (!place || places.inWorkspace(place)) return false
  const temps = ['/tmp', tmpdir()].map(places.real)
  if (temps.includes(place.real) || !within([places.home, places.oneworksHome, ...temps], place.real)) return false
  const visible = [...readablePaths(it), ...inFolder(places.home, TOOLCHAINS).map(places.real)]
  return !within(visible, place.real) && statOf(place.real) !== undefined
}
