import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { isAbsolute, join } from 'node:path'
import { text } from 'node:stream/consumers'
import type { Env } from '../../protocol/api.js'
import { OneworksError } from '../../protocol/errors.js'
import { findOnPath, isExecutable } from './executable.js'
import { PLATFORM_PACKAGE } from './platform-package.js'
import { acceptedList } from './versions.js'

type Options = { npmPath?: string; env: Env; signal?: AbortSignal }

// Flags outrank the user's npm config and the npm_config_* variables that `npm run` leaves behind.
const FLAGS = [
  ...['--prefix=.', '--global=false', '--location=project', '--install-strategy=hoisted', '--dry-run=false'],
  ...['--ignore-scripts', '--no-save', '--no-package-lock', '--no-bin-links'],
  ...['--no-audit', '--no-fund', '--no-update-notifier', '--loglevel=error'],
]

export function findNpm(npmPath: string | undefined, env: Env): string {
  const npm = npmPath && isAbsolute(npmPath) ? npmPath : findOnPath(npmPath ?? 'npm', env)
  if (npm && isExecutable(npm)) return npm
  throw new OneworksError(
    'npm_missing',
    `Cline is installed with npm, and there is no ${npmPath ? `program at ${npmPath}` : 'npm on PATH'}.`,
    'Install npm, set adapters.cline.cli.npmPath, or use a Cline of your own with adapters.cline.cli.source.',
  )
}

/**
 * Fetches Cline's platform package into an empty folder, and returns where its contents are. The user's npm does it,
 * so that their registry, proxy and certificates apply; a project's `.npmrc` does not.
 */
export async function download(version: string, folder: string, { npmPath, env, signal }: Options): Promise<string> {
  const npm = findNpm(npmPath, env)
  // Windows starts a .cmd file only through its shell.
  const shell = process.platform === 'win32'
  const child = spawn(shell ? `"${npm}"` : npm, ['install', ...FLAGS, `${PLATFORM_PACKAGE}@${version}`], {
    cwd: folder,
    env,
    shell,
    signal,
    killSignal: 'SIGKILL',
    stdio: ['ignore', 'ignore', 'pipe'],
  })
  const [stderr, [code]] = await Promise.all([text(child.stderr), once(child, 'exit')])
  if (code !== 0) throw explainNpm(stderr, version)
  return join(folder, 'node_modules', PLATFORM_PACKAGE)
}

function explainNpm(stderr: string, version: string): OneworksError {
  const lines = stderr.split('\n').map((line) => line.replace(/^npm (error|ERR!) ?/, '').trim())
  if (lines.some((line) => /^code (ETARGET|E404)$/.test(line))) {
    return new OneworksError(
      'version_unavailable',
      `Your npm registry has no Cline ${version} for this machine (${PLATFORM_PACKAGE}).`,
      `Set adapters.cline.cli.version to one that it has. The accepted versions are ${acceptedList()}.`,
    )
  }
  return new OneworksError(
    'install_failed',
    `npm could not download Cline ${version}.\n${lines.filter(Boolean).slice(0, 6).join('\n')}`.trim(),
    `Check that \`npm view ${PLATFORM_PACKAGE}\` works, then run \`oneworks adapter prepare cline\`.`,
  )
}
