import type { Change } from '../../../config/rewrite.js'
import type { CliSettings } from '../../../config/settings.js'
import type { LayerName } from '../../../config/sources.js'
import type { Env } from '../../../protocol/api.js'
import type { ConfigImport } from '../../../protocol/values.js'
import type { Credentials } from './credentials.js'

/** One thing to bring: a `change` to the config file, or files that `copy` writes. `detail` is what it runs. */
export type Step = ConfigImport['brought'][number] & { detail?: string; variables?: string[] } & (
    | { change: Change }
    | { copy(): Promise<void> }
  )

/** What an import would do. Each kind of thing adds its own steps; nothing is written while it is being made. */
export type ImportPlan = {
  cwd: string
  env: Env
  project: string
  cli: CliSettings
  layer: LayerName
  /** The layer's config file, and what it holds now. */
  config: { file: string; value: unknown }
  credentials: Credentials
  steps: Step[]
  left: ConfigImport['left']
}

export const ALREADY_THERE = 'It is already there.'

export function isCode({ kind }: Step): boolean {
  return kind === 'hook' || kind === 'plugin'
}
