import { execFileSync } from 'node:child_process'
import { existsSync } from 'node:fs'
import { join, resolve } from 'node:path'

const VERSION = '0.19.1'
const FOLDER = resolve('.cache', `acpx-${VERSION}`)

/** The path of acpx, a command-line ACP client. The first call installs it into the cache. */
export function acpxProgram(): string {
  const program = join(FOLDER, 'node_modules', '.bin', 'acpx')
  if (!existsSync(program)) {
    const flags = ['--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error']
    execFileSync('npm', ['install', '--prefix', FOLDER, ...flags, `acpx@${VERSION}`], { stdio: ['ignore', 2, 2] })
  }
  return program
}
