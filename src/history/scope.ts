import { constants } from 'node:buffer'
import { isAbsolute } from 'node:path'
import type { ChooseRows } from '../cline/index.js'
import { readLayers } from '../config/layers.js'
import { loadSettings } from '../config/load.js'
import { repositoryRoot } from '../platform/project.js'
import type { Env } from '../protocol/api.js'
import type { HistorySource } from '../protocol/history.js'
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

export function inScope({ cwd, allProjects }: HistorySource): ChooseRows {
  const projectOf = projectFinder()
  return (rows) => (allProjects ? rows : rows.filter((row) => projectOf(row.cwd) === projectOf(cwd)))
}

export function named(ids: string[]): ChooseRows {
  const wanted = new Set(ids)
  return (rows) => rows.filter((row) => wanted.has(row.id))
}

/** Remembers its answers, since thousands of sessions share a few folders. */
export function projectFinder(): (folder: string) => string {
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
    return isAbsolute(folder) ? repositoryRoot(folder) : folder
  } catch {
    return folder
  }
}
