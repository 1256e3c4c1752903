import { existsSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { oneworksHome } from '../platform/paths.js'
import { projectRoot, realFolder } from '../platform/project.js'
import type { Env } from '../protocol/api.js'
import { toProblem } from '../protocol/errors.js'
import { formatBytes, LIMITS } from '../protocol/limits.js'
import { invalidConfig } from './document.js'

export type LayerName = 'global' | 'project' | 'user'

/** Where a layer's file is or, when there is none, where a new one goes. */
export type ConfigSource = { layer: LayerName; file: string; exists: boolean }

/** The layers of the project at `cwd`, weakest first. Nothing is parsed. */
export function configSources(cwd: string, env: Env): ConfigSource[] {
  const home = oneworksHome(env)
  const project = projectRoot(cwd)
  return [
    locate('global', join(home, '.oo.config')),
    // Inside the home, the project's file would be the global one over again.
    ...(realFolder(home) === project ? [] : [locate('project', join(project, '.oo.config'))]),
    locate('user', join(project, '.oo.dev.config')),
  ]
}

function locate(layer: LayerName, stem: string): ConfigSource {
  const found = ['json', 'yaml', 'yml'].map((extension) => `${stem}.${extension}`).filter(existsSync)
  if (found.length > 1) {
    throw invalidConfig(
      found.join(' and '),
      `it is ambiguous which is the ${layer} config.`,
      'Merge them into one file.',
    )
  }
  return { layer, file: found[0] ?? `${stem}.yaml`, exists: found.length > 0 }
}

export function readSource({ file, exists }: ConfigSource): string {
  if (!exists) return ''
  const stats = statSync(file)
  if (!stats.isFile()) throw invalidConfig(file, 'is not a regular file.', 'Remove it, or put a file in its place.')
  checkSize(file, stats.size)
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(file))
  } catch (error) {
    throw invalidConfig(file, toProblem(error).message, 'Make the file readable, and save it as UTF-8.')
  }
}

export function checkSize(file: string, bytes: number): void {
  if (bytes <= LIMITS.configBytes) return
  const cause = `${formatBytes(bytes)} is over the limit of ${formatBytes(LIMITS.configBytes)} for a config file.`
  throw invalidConfig(file, cause, 'Make the file smaller.')
}
