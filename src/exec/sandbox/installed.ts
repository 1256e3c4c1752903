import { existsSync } from 'node:fs'
import { basename, dirname, isAbsolute, join } from 'node:path'
import { readText } from './disk.js'

const SYSTEM = [
  ...['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64', '/etc', '/opt', '/sys', '/snap', '/nix/store', '/gnu/store'],
  ...['/run/current-system', '/home/linuxbrew/.linuxbrew', '/var/lib/dpkg', '/var/lib/rpm', '/var/cache/fontconfig'],
  ...(process.platform === 'darwin'
    ? ['/System', '/Library', '/Applications', '/private/var/db', '/private/var/select', '/dev']
    : []),
]
/** Root could read these. */
const SYSTEM_SECRETS = ['shadow', 'shadow-', 'gshadow', 'gshadow-', 'ssh', 'ssl/private'].map((name) => `/etc/${name}`)
const IN_HOME = [
  ...['.nvm', '.volta', '.fnm', '.bun', '.deno', '.rustup', '.pyenv', '.rbenv', '.rvm', '.sdkman', '.asdf', '.ghcup'],
  ...['.opam', '.tool-versions', '.cargo/bin', '.local/bin', '.local/lib', '.local/pipx', '.config/mise', '.config/go'],
  ...['uv/python', 'uv/tools', 'pipx', 'mise', 'pnpm', 'fnm', 'gem', 'virtualenvs'].map(
    (name) => `.local/share/${name}`,
  ),
  ...['.cache/ms-playwright', 'Library/Caches/ms-playwright', '.cache/pypoetry/virtualenvs', 'go/bin'],
]
const CACHES_IN_HOME = [
  ...['.npm', '.cargo', 'go/pkg', '.m2/repository', '.gradle', '.cache/uv', '.cache/go-build', '.cache/node/corepack'],
  'Library/Caches/go-build',
]
const INSTALLED_NAME =
  /^((JAVA|ANDROID|RUSTUP|VOLTA|PNPM|GEM|CUDA)_HOME|(PYENV|RBENV|DOTNET)_ROOT|(NVM|SDKMAN|ASDF_DATA|MISE_DATA)_DIR|GOROOT|VIRTUAL_ENV|CONDA_PREFIX|PLAYWRIGHT_BROWSERS_PATH|GIT_CONFIG_GLOBAL|NPM_CONFIG_USERCONFIG|NODE_EXTRA_CA_CERTS|SSL_CERT_(FILE|DIR)|GIT_SSL_CAINFO|PIP_CERT|\w+_CA_BUNDLE)$/
const CACHE_NAME = /^(CARGO_HOME|COREPACK_HOME|GRADLE_USER_HOME|npm_config_cache|UV_CACHE_DIR|GOCACHE|GOMODCACHE)$/
const CREDENTIALS_IN_CACHES = ['credentials', 'credentials.toml', 'gradle.properties']
const PREFIX_PARTS = ['lib', 'lib64', 'libexec', 'include', 'share', 'pyvenv.cfg']

/** Where tools keep their state under `$HOME`. A confined command has private ones, and writes nowhere else there. */
export const TOOL_FOLDERS = [
  ...['.cache', '.config', '.local', '.npm', '.cargo', '.gradle', '.m2', '.yarn', '.bun', '.pnpm-store', '.node-gyp'],
  ...['.nuget', '.dotnet', '.bundle', '.gem', '.ccache', '.cmake', '.matplotlib', '.ipython', '.jupyter', '.pki', 'go'],
]

export type Installed = {
  /** The system and the user's toolchains. They need not exist. */
  readable: string[]
  /** Downloads and build results that tools expect to read and to add to. */
  caches: string[]
  /** The credentials that are kept among them. */
  secrets: string[]
}

/** What a confined command needs from outside the workspace in order to build and test. */
export function installedFor(env: Record<string, string>, userHome: string): Installed {
  const named = (names: RegExp): string[] =>
    Object.entries(env).flatMap(([name, value]) => (names.test(name) && isAbsolute(value) ? [value] : []))
  const inHome = (paths: string[]): string[] => paths.map((path) => join(userHome, path))
  const programs = (env.PATH ?? '').split(':').filter(isAbsolute)
  const gitFiles = [...readText(env.GIT_CONFIG_GLOBAL ?? '').matchAll(/(?:file|hookspath) = "(\/.*)"$/gm)]
  const caches = [...inHome(CACHES_IN_HOME), ...named(CACHE_NAME)].filter((path) => existsSync(path))
  return {
    readable: [
      ...SYSTEM,
      ...inHome(IN_HOME),
      ...named(INSTALLED_NAME),
      ...programs.flatMap((folder) => [folder, ...restOfPrefix(folder, userHome)]),
      ...gitFiles.map(([, path = '']) => path.replace(/\\(.)/g, '$1')),
    ],
    caches,
    secrets: [
      ...(process.getuid?.() === 0 ? SYSTEM_SECRETS : []),
      ...caches.flatMap((cache) => CREDENTIALS_IN_CACHES.map((name) => join(cache, name))),
    ],
  }
}

/** A program in `PREFIX/bin` needs `PREFIX/lib` and the like. Version managers, conda and Java are opened whole. */
function restOfPrefix(folder: string, userHome: string): string[] {
  const prefix = dirname(folder)
  if (basename(folder) === 'shims' && existsSync(folder)) return [prefix]
  if (!/^(conda)?bin$/.test(basename(folder)) || /^\/(usr(\/|$)|$)/.test(prefix)) return []
  if (prefix === userHome || prefix === join(userHome, '.local')) return []
  if (['conda-meta', 'jmods'].some((name) => existsSync(join(prefix, name)))) return [prefix]
  return PREFIX_PARTS.map((name) => join(prefix, name))
}
