import { constants } from 'node:buffer'
import { isAbsolute } from 'node:path'
import { readLayers } from '../config/layers.js'
import { loadSettings } from '../config/load.js'
import { projectRoot } from '../platform/project.js'
import type { Env } from '../protocol/api.js'
import { LIMITS } from '../protocol/limits.js'

/** Only the global config can raise the limit: a project's files arrive with a clone, and the server is shared. */
export function artifactLimit(cwd: string, env: Env, requested = Number.POSITIVE_INFINITY): number {
  const global = readLayers(cwd, env).find((layer) => layer.name === 'global')
  return Math.min(
    global?.config.nativeHistoryImport?.maxFileSizeBytes ?? LIMITS.historyArtifactBytes,
    loadSettings(cwd, env).nativeHistoryImport.maxFileSizeBytes,
    requested,
    constants.MAX_STRING_LENGTH,
  )
}

export type ProjectOf = (folder: string) => string

/** Remembers its answers, since thousands of sessions share a few folders. */
export function projectFinder(): ProjectOf {
  const known = new Map<string, string>()
  return (folder) => {
    const project = known.get(folder) ?? projectOfForeign(folder)
    known.set(folder, project)
    return project
  }
}

/** A folder of another machine may be unreadable here, or no path at all. It is then a project of its own. */
function projectOfForeign(folder: string): string {
  try {
    return isAbsolute(folder) ? projectRoot(folder) : folder
  } catch {
    return folder
  }
}
