// Makes a checkout runnable: installs what is missing, and builds if a source has changed since the last full build.
// It needs only Node and npm, and writes only to stderr, since `npm pack` runs it as `prepare`.
import { spawnSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import { existsSync, mkdirSync, readdirSync, readFileSync, realpathSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'

const STAMP = '.cache/built'
const read = (path) => (existsSync(path) ? readFileSync(path, 'utf8') : undefined)

function run(program, args, options) {
  const { status, error } = spawnSync(program, args, { stdio: ['ignore', 2, 2], ...options })
  if (error) console.error(error.message)
  if (status !== 0) process.exit(status ?? 1)
}

/** Every version in package.json is exact. */
function isInstalled() {
  const { dependencies, devDependencies } = JSON.parse(read('package.json'))
  return Object.entries({ ...dependencies, ...devDependencies }).every(
    ([name, version]) => JSON.parse(read(`node_modules/${name}/package.json`) ?? '{}').version === version,
  )
}

function digestOfSources() {
  const below = (folder) => readdirSync(folder, { recursive: true }).map((file) => join(folder, file))
  const files = [...below('src'), ...below('scripts'), 'package.json', 'package-lock.json', 'tsconfig.json']
  const hash = createHash('sha256')
  for (const file of files.filter((path) => !/\.test\.tsx?$/.test(path) && statSync(path).isFile()).sort()) {
    hash.update(`${file}\0`).update(readFileSync(file))
  }
  return hash.digest('hex')
}

/** Installing globally from a git URL, npm links the package to a temporary clone, which it then deletes. */
function isLinkedToTemporaryClone() {
  const { _PACOTE_NO_PREPARE_: gitUrl, npm_config_global_prefix: prefix = '' } = process.env
  const installed = join(prefix, process.platform === 'win32' ? '' : 'lib', 'node_modules', 'oneworks-cline')
  return gitUrl && existsSync(installed) && realpathSync(installed) === realpathSync('.')
}

if (isLinkedToTemporaryClone()) {
  console.error('npm would leave a broken link. Run the same command again with --install-links.')
  process.exit(1)
}

if (!isInstalled()) {
  console.error('Installing dependencies…')
  // Without scripts, `prepare` cannot call itself. The other flags undo what an outer npm command hands down.
  const here = ['--global=false', '--location=project', '--dry-run=false', '--include=dev', '--include=optional']
  run('npm', ['ci', '--ignore-scripts', '--no-audit', '--no-fund', ...here], { shell: process.platform === 'win32' })
}

const sources = digestOfSources()
if (read(STAMP) !== sources || !existsSync('dist/oneworks.cjs')) {
  console.error('Building…')
  run(process.execPath, ['scripts/build.mjs'])
  mkdirSync('.cache', { recursive: true })
  writeFileSync(STAMP, sources)
}
