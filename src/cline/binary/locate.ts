import { join } from 'node:path'
import { EXACT_VERSION } from '../../config/exact-version.js'
import type { CliSettings } from '../../config/settings.js'
import { ifExists } from '../../platform/files.js'
import type { Layout } from '../../platform/paths.js'
import type { Env } from '../../protocol/api.js'
import { OneworksError } from '../../protocol/errors.js'
import { type Binary, binaryAt } from './binary.js'
import { behindWrapper, findOnPath } from './executable.js'
import { BINARY_IN_PACKAGE } from './platform-package.js'
import { acceptedList, PINNED_VERSION } from './versions.js'

export type { Binary }

export type LocateOptions = {
  layout: Layout
  env: Env
  /** From `cline@version`. It names a managed version, whatever `cli.source` says. */
  version?: string
  onProgress?: (text: string) => void
  signal?: AbortSignal
}

/** The configured binary. A missing managed one is installed first, if `cli.autoInstall` allows. */
export async function locateBinary(cli: CliSettings, options: LocateOptions): Promise<Binary> {
  const installed = installedBinary(cli, options)
  if (installed) return installed
  const version = managedVersion(cli, options.version)
  if (version && cli.autoInstall) await (await import('./install.js')).install(version, cli.npmPath, options)
  const binary = installedBinary(cli, options)
  if (!binary) throw missingBinary(cli, options.version)
  return binary
}

/** The configured binary, if it is there. This never installs. */
export function installedBinary(cli: CliSettings, { layout, env, version }: LocateOptions): Binary | undefined {
  const managed = managedVersion(cli, version)
  if (managed) return binaryAt(join(layout.binaries, managed, BINARY_IN_PACKAGE), 'managed')
  const program = cli.source === 'path' ? cli.path : findOnPath('cline', env)
  return program ? ifExists(() => binaryAt(behindWrapper(program), cli.source)) : undefined
}

/** The managed version in use, or undefined when the user brings the binary. */
export function managedVersion(cli: CliSettings, requested?: string): string | undefined {
  if (requested === undefined && cli.source !== 'managed') return undefined
  const version = requested ?? cli.version ?? PINNED_VERSION
  if (EXACT_VERSION.test(version)) return version
  const hint = `Name an exact one. The accepted versions are ${acceptedList()}.`
  throw new OneworksError('usage', `"${version}" is not a Cline version.`, hint)
}

export function missingBinary(cli: CliSettings, requested?: string): OneworksError {
  const version = managedVersion(cli, requested)
  if (version) {
    const hint = `Run \`oneworks adapter prepare cline@${version}\`.`
    return new OneworksError('binary_missing', `Cline ${version} is not installed.`, hint)
  }
  const [message, step] =
    cli.source === 'path'
      ? [`There is no Cline binary at ${cli.path}.`, 'Correct adapters.cline.cli.path']
      : ['There is no `cline` on PATH.', 'Install Cline']
  return new OneworksError('binary_missing', message, `${step}, or set adapters.cline.cli.source to managed.`)
}
