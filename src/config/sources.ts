import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { ifExists } from '../platform/files.js'
import { oneworksHome } from '../platform/paths.js'
import { projectRoot, realFolder, repositoryRoot } from '../platform/project.js'
import type { Env } from '../protocol/api.js'
import { toProblem } from '../protocol/errors.js'
import { formatBytes, LIMITS } from '../protocol/limits.js'
import { invalidConfig } from './document.js'
import { decodeText, readSmallFile } from './text-file.js'

export type LayerName = 'global' | 'project' | 'user'

/** Where a layer's file is or, when there is none, where a new one goes. */
export type ConfigSource = { layer: LayerName; file: string; exists: boolean }

/** Also what an editor or a slip makes of a config file's name. Such a file may hold deny rules, so it is refused. */
const MEANT_AS_CONFIG = /^\.?oo\.(dev\.)?config\.(json[c5]?|ya?ml)(\.txt)?\s*$/i

/**
 * The layers of the project at `cwd`, weakest first. Nothing is parsed. A git worktree has the main checkout's user
 * file, then any of its own; and the main checkout's project file unless it has one.
 */
export function configSources(cwd: string, env: Env): ConfigSource[] {
  const [home, project, repository] = [oneworksHome(env), projectRoot(cwd), repositoryRoot(cwd)]
  const own = sourcesIn(project)
  const main = repository === project ? undefined : sourcesIn(repository)
  const shared = own('project').exists || !main?.('project').exists ? own('project') : main('project')
  return [
    sourcesIn(home)('global'),
    // Inside the home, the project's file would be the global one over again.
    ...(realFolder(home) === project ? [] : [shared]),
    ...(main ? [main('user')] : []),
    ...(!main || own('user').exists ? [own('user')] : []),
  ]
}

function sourcesIn(folder: string): (layer: LayerName) => ConfigSource {
  const names = (ifExists(() => readdirSync(folder)) ?? []).filter((name) => MEANT_AS_CONFIG.test(name)).sort()
  return (layer) => {
    const stem = layer === 'user' ? '.oo.dev.config' : '.oo.config'
    const found = names.filter((name) => /\.dev\./i.test(name) === (layer === 'user'))
    for (const name of found) {
      const proper = `${stem}.${/\.(json|ya?ml)/.exec(name.toLowerCase())?.[1]}`
      if (name !== proper) throw invalidConfig(`${join(folder, name)}:1`, 'it is misnamed.', `Rename it to ${proper}.`)
    }
    const files = found.map((name) => join(folder, name))
    if (files.length > 1) {
      throw invalidConfig(
        files.join(' and '),
        `it is ambiguous which is the ${layer} config.`,
        'Merge them into one file.',
      )
    }
    return { layer, file: files[0] ?? join(folder, `${stem}.yaml`), exists: files.length > 0 }
  }
}

export function readSource({ file, exists }: Omit<ConfigSource, 'layer'>): string {
  try {
    return exists ? decodeText(readSmallFile(file)) : ''
  } catch (error) {
    throw invalidConfig(file, `${toProblem(error).message}.`, 'Mend the file, or remove it.')
  }
}

export function checkSize(file: string, bytes: number): void {
  if (bytes <= LIMITS.configBytes) return
  const cause = `${formatBytes(bytes)} is over the limit of ${formatBytes(LIMITS.configBytes)} for a config file.`
  throw invalidConfig(file, cause, 'Make the file smaller.')
}
