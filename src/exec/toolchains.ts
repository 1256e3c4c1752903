import { execFile } from 'node:child_process'
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { ifExists, writeAtomically } from '../platform/files.js'
import { userHome } from '../platform/paths.js'
import { holdsCredential } from '../platform/secrets.js'
import type { Env } from '../protocol/api.js'
import type { Scrubbed } from './environment.js'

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
/** Who commits, how files are treated and which hooks run. Credential helpers, URL rewrites and signing keys stay behind. */
const GIT_SETTINGS =
  '^((user|author|committer)\\.(name|email)|init\\.defaultbranch|core\\.(excludesfile|attributesfile|hookspath|autocrlf|eol)|pull\\.(rebase|ff)|push\\.(default|autosetupremote)|safe\\.directory|filter\\.lfs\\..*)$'
const GIT_IDENTITY = /^GIT_(AUTHOR|COMMITTER)_(NAME|EMAIL)$/
/** The setting's own name, which follows any `@scope:` or `//registry/:`. */
const NPM_CREDENTIAL = /(^|:)(_\w+|key|keyfile|cert|certfile|username|otp|[\w-]*(token|password|secret))$/i
/** Nobody is at a command's terminal, so whatever would wait for a person ends at once. */
const UNATTENDED = {
  TERM: 'dumb',
  PAGER: 'cat',
  GIT_PAGER: 'cat',
  MANPAGER: 'cat',
  GIT_EDITOR: `sh -c 'echo "There is no terminal for an editor. Pass -m, -F or --no-edit, or set GIT_EDITOR=true." >&2; exit 1'`,
  GIT_MERGE_AUTOEDIT: 'no',
  GIT_TERMINAL_PROMPT: '0',
  GCM_INTERACTIVE: 'never',
  SSH_ASKPASS_REQUIRE: 'never',
  PIP_NO_INPUT: '1',
  DEBIAN_FRONTEND: 'noninteractive',
}
/** Turns off the writes and connections that tools make on the side, each of which would cause a question. */
const NO_SIDE_EFFECTS = {
  GIT_OPTIONAL_LOCKS: '0',
  npm_config_update_notifier: 'false',
  npm_config_audit: 'false',
  npm_config_fund: 'false',
  NO_UPDATE_NOTIFIER: '1',
  PIP_DISABLE_PIP_VERSION_CHECK: '1',
  DO_NOT_TRACK: '1',
  NEXT_TELEMETRY_DISABLED: '1',
  DOTNET_CLI_TELEMETRY_OPTOUT: '1',
  CHECKPOINT_DISABLE: '1',
}

export type CommandEnvironmentInput = {
  scrubbed: Scrubbed
  /** Unscrubbed. It is read for the user's home, toolchains and git identity, and never handed on. */
  callerEnv: Env
  cwd: string
  /** Where the git and npm settings are written. */
  folder: string
  agentHome: string
}

/** The environment of this turn's commands, by their reach. Call it for each turn, so that no setting goes stale. */
export async function commandEnvironment(
  input: CommandEnvironmentInput,
): Promise<(reach: 'confined' | 'open') => Record<string, string>> {
  const { scrubbed, callerEnv, cwd, folder, agentHome } = input
  const [gitSettings, npmSettings] = [join(folder, 'gitconfig'), join(folder, 'npmrc')]
  copyNpmSettings(callerEnv, npmSettings)
  await copyGitSettings(callerEnv, cwd, gitSettings)
  const callers = (names: RegExp): Record<string, string> =>
    Object.fromEntries(
      Object.entries(callerEnv).flatMap(([name, value]) => (value && names.test(name) ? [[name, value]] : [])),
    )
  const shared = {
    GIT_CONFIG_GLOBAL: gitSettings,
    NPM_CONFIG_USERCONFIG: npmSettings,
    ...callers(GIT_IDENTITY),
    ...scrubbed.env,
    ...UNATTENDED,
  }
  const home = (path: string) => ({ HOME: path, ...(process.platform === 'win32' ? { USERPROFILE: path } : {}) })
  const environments = {
    open: { ...callers(/^XDG_\w+_HOME$/), ...shared, ...home(userHome(callerEnv)) },
    confined: { ...toolchainVariables(callerEnv), ...shared, ...NO_SIDE_EFFECTS, ...home(agentHome) },
  }
  return (reach) => environments[reach]
}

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
  const kept = lines.filter((line) => {
    const [, name, value = ''] = /^\s*([\w@][^=]*?)\s*(?:=\s*(.*?)\s*)?$/.exec(line) ?? []
    return name && !NPM_CREDENTIAL.test(name) && !holdsCredential('', value)
  })
  keepCurrent(target, kept.join('\n'))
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
  keepCurrent(target, lines.join(''))
}

/** A file that is replaced would make the sandbox build its mounts again. */
function keepCurrent(path: string, contents: string): void {
  if (ifExists(() => readFileSync(path, 'utf8')) !== contents) writeAtomically(path, contents)
}
