import { execFile } from 'node:child_process'
import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { ifExists } from '../platform/files.js'
import { userHome } from '../platform/paths.js'
import type { Env } from '../protocol/api.js'

/** Tools that look under `$HOME` unless a variable says otherwise, and where they look. */
const HOME_FOLDERS: Record<string, string[]> = {
  NVM_DIR: ['.nvm'],
  VOLTA_HOME: ['.volta'],
  COREPACK_HOME: ['.cache/node/corepack'],
  npm_config_cache: ['.npm'],
  RUSTUP_HOME: ['.rustup'],
  CARGO_HOME: ['.cargo'],
  PYENV_ROOT: ['.pyenv'],
  PYTHONUSERBASE: ['.local'],
  UV_PYTHON_INSTALL_DIR: ['.local/share/uv/python'],
  UV_CACHE_DIR: ['.cache/uv'],
  GOPATH: ['go'],
  GOCACHE: ['.cache/go-build', 'Library/Caches/go-build'],
  GOENV: ['.config/go/env', 'Library/Application Support/go/env'],
  RBENV_ROOT: ['.rbenv'],
  SDKMAN_DIR: ['.sdkman'],
  ASDF_DATA_DIR: ['.asdf'],
  MISE_DATA_DIR: ['.local/share/mise'],
  MISE_CONFIG_DIR: ['.config/mise'],
  PLAYWRIGHT_BROWSERS_PATH: ['.cache/ms-playwright', 'Library/Caches/ms-playwright'],
}
/** Who commits and how files are treated. Credential helpers, URL rewrites and signing keys stay behind. */
const GIT_SETTINGS =
  '^(user\\.(name|email)|init\\.defaultbranch|core\\.(excludesfile|autocrlf|eol)|safe\\.directory|filter\\.lfs\\..*)$'
const NPM_CREDENTIAL = /auth|token|passw|user|key|cert|:\/\/[^/\s]*@/i

/** Variables that lead toolchains from the isolated home back to what the user has installed. */
export function toolchainVariables(callerEnv: Env): Record<string, string> {
  const found = Object.entries(HOME_FOLDERS).flatMap(([name, places]) => {
    const path = places.map((place) => join(userHome(callerEnv), place)).find((path) => existsSync(path))
    return path ? [[name, path]] : []
  })
  return Object.fromEntries(found)
}

/** Writes the user's npm settings, less every line that could hold a credential. */
export function copyNpmSettings(callerEnv: Env, target: string): void {
  const source =
    callerEnv.NPM_CONFIG_USERCONFIG ?? callerEnv.npm_config_userconfig ?? join(userHome(callerEnv), '.npmrc')
  const lines = (ifExists(() => readFileSync(source, 'utf8')) ?? '').split(/\r?\n/)
  const kept = lines.filter((line) => /^\s*[\w@]/.test(line) && !NPM_CREDENTIAL.test(line))
  writeFileSync(target, kept.join('\n'), { mode: 0o600 })
}

/** Asks git itself, so that includes and per-folder identities hold. Without git, the file is empty. */
export async function copyGitSettings(callerEnv: Env, cwd: string, target: string): Promise<void> {
  const listing = await new Promise<string>((resolve) => {
    const args = ['config', '--global', '--includes', '--null', '--get-regexp', GIT_SETTINGS]
    execFile('git', args, { cwd, env: callerEnv, timeout: 5000 }, (_, stdout) => resolve(stdout))
  })
  const home = userHome(callerEnv)
  const settings = [
    `core.excludesfile\n${join(callerEnv.XDG_CONFIG_HOME ?? join(home, '.config'), 'git', 'ignore')}`,
    ...listing.split('\0').filter(Boolean),
    ...(callerEnv.GIT_AUTHOR_NAME ? [`user.name\n${callerEnv.GIT_AUTHOR_NAME}`] : []),
    ...(callerEnv.GIT_AUTHOR_EMAIL ? [`user.email\n${callerEnv.GIT_AUTHOR_EMAIL}`] : []),
  ]
  const lines = settings.map((setting) => {
    const [key = '', value = 'true'] = setting.split('\n')
    const dot = key.lastIndexOf('.')
    const section = key.slice(0, dot).replace(/\.(.*)/, ' "$1"')
    const quoted = value.replace(/^~(?=\/)/, () => home).replace(/["\\]/g, '\\$&')
    return `[${section}]\n\t${key.slice(dot + 1)} = "${quoted}"\n`
  })
  writeFileSync(target, lines.join(''), { mode: 0o600 })
}
