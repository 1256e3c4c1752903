import type { LocateOptions } from '../cline/index.js'
import { loadSettings } from '../config/load.js'
import type { CliSettings } from '../config/settings.js'
import { requireTrustedBinary } from '../config/trust.js'
import { layoutOf, oneworksHome } from '../platform/paths.js'
import { versionIn } from './adapter-name.js'
import { printNote } from './output.js'

export type BinaryChoice = { cli: CliSettings; options: LocateOptions }

/**
 * The binary that `cline[@version]` names in this folder. These commands start it far from the project, so they need
 * trust only where the project's own config picks a program to run.
 */
export function chooseBinary(adapter: string): BinaryChoice {
  const [cwd, env] = [process.cwd(), process.env]
  const version = versionIn(adapter)
  const { cli } = loadSettings(cwd, env)
  requireTrustedBinary(cwd, env)
  const onProgress = (text: string): void => printNote(text)
  return { cli, options: { layout: layoutOf(oneworksHome(env)), env, version, onProgress } }
}

/** Aborts on the first Ctrl-C or SIGTERM, so that the command can clean up after itself. */
export function untilInterrupted(): AbortSignal {
  const controller = new AbortController()
  for (const name of ['SIGINT', 'SIGTERM']) process.once(name, () => controller.abort())
  return controller.signal
}
