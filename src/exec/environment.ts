import { holdsCredential, holdsSecret, isDistinctive, isSetting } from '../platform/secrets.js'
import type { Env } from '../protocol/api.js'

const SERVICE_NAME =
  /^(CLINE|(__)?ONEWORKS|OPENAI|ANTHROPIC|CLAUDE|GEMINI|GOOGLE|GCP|GCLOUD|CLOUDSDK|VERTEX|OPENROUTER|OLLAMA|LMSTUDIO|AWS|AZURE|ARM|GIT|GH|SSH|GPG|VAULT|OTEL)_|^(KUBECONFIG|DOCKER_CONFIG|NETRC|GNUPGHOME|SUDO_ASKPASS)$/i
/** Certificate locations, and a switch that only turns a look-up off. */
const HARMLESS_NAME = /^(GIT_SSL_CA(INFO|PATH)|AWS_CA_BUNDLE|AWS_EC2_METADATA_DISABLED)$/
/** These lead back into the real home, or make Cline or its shell load code. */
const ESCAPING_NAME =
  /^(XDG_(CONFIG|DATA|STATE|CACHE)_HOME|BASH_ENV|ENV|BUN_OPTIONS|BUN_BE_BUN|E2E_TEST|npm_config_userconfig)$/i
/** These describe one terminal or one shell. Without them, a session's process suits every terminal. */
const TERMINAL_NAME =
  /^(_|(OLD)?PWD|INIT_CWD|SHLVL|COLUMNS|LINES|WINDOWID|COLORTERM|TERM|TMUX|STY|XDG_SESSION_ID|SECURITYSESSIONID)$|^(TERM|TMUX|ITERM|KITTY|WEZTERM|ALACRITTY|KONSOLE|GNOME_TERMINAL|VSCODE|WT|ZELLIJ|STARSHIP|ATUIN|DIRENV|npm_(lifecycle|package))_/
/** Programs that read a variable without naming it when it is missing, and the words with which they then fail. */
const SILENT_READERS: [variable: RegExp, program: RegExp][] = [
  [/^SSH_AUTH_SOCK$/, /\b(ssh|scp|sftp|rsync|git)\b/],
  [/^(GH|GITHUB)_TOKEN$/, /\bgh\b/],
  [/^(NPM_TOKEN|NODE_AUTH_TOKEN)$/, /\b(npm|pnpm|yarn)\b/],
  [/^AWS_/, /\b(aws|terraform|cdk|sam)\b/],
  [/^(GOOGLE|GCP|GCLOUD|CLOUDSDK)_/, /\b(gcloud|gsutil|terraform)\b/],
  [/^(AZURE|ARM)_/, /\b(az|terraform)\b/],
  [/^KUBECONFIG$/, /\b(kubectl|helm)\b/],
  [/^PGPASSWORD$/, /\b(psql|pg_\w+)\b/],
  [/^MYSQL_PWD$/, /\bmysql/],
]
const REFUSED_LOGIN = /auth|credential|password|publickey|log ?in|forbidden|\b(E?40[13])\b|connection .*refused/i

export type Scrubbed = {
  /** What Cline, commands, hooks and MCP servers start from. */
  env: Record<string, string>
  /** Values to redact wherever they turn up, also those that `passEnv` lets through. */
  secrets: string[]
  /** The names of the credentials and service settings that were taken out. */
  removed: string[]
}

/** `withheldNames` are the variables that the provider or an MCP server is given. Plain settings among them stay. */
export function scrub(callerEnv: Env, passEnv: string[], withheldNames: string[]): Scrubbed {
  const withheld = withheldNames.filter((name) => !isSetting(name, callerEnv[name]?.trim() ?? ''))
  const withheldValues = secretsAmong(withheld, callerEnv)
  const result: Scrubbed = { env: {}, secrets: [...withheldValues], removed: [] }
  for (const name of Object.keys(callerEnv).sort()) {
    const value = callerEnv[name]
    if (value === undefined) continue
    if (holdsSecret(name, value, 'ambient')) result.secrets.push(value)
    const sensitive =
      holdsCredential(name, value) ||
      SERVICE_NAME.test(name) ||
      withheld.includes(name) ||
      withheldValues.some((other) => value === other || (isDistinctive(other) && value.includes(other)))
    const unwanted = sensitive || ESCAPING_NAME.test(name) || TERMINAL_NAME.test(name)
    if (!unwanted || HARMLESS_NAME.test(name) || passEnv.includes(name)) result.env[name] = value
    else if (sensitive) result.removed.push(name)
  }
  return result
}

/** The values to redact among variables that the config names, as an MCP server's `${TOKEN}` and `${STAGE}`. */
export function secretsAmong(names: string[], callerEnv: Env): string[] {
  return names.flatMap((name) => {
    const value = callerEnv[name]?.trim() ?? ''
    return holdsSecret(name, value, 'named') ? [value] : []
  })
}

/** For a command that failed: a sentence that names the scrubbed variables that it may have needed. */
export function scrubHint(removed: string[], commandLine: string, output: string): string | undefined {
  const words = new Set(`${commandLine}\n${output}`.match(/\w+/g))
  const readSilently = (name: string): boolean =>
    SILENT_READERS.some(([variable, program]) => variable.test(name) && program.test(commandLine))
  const refused = REFUSED_LOGIN.test(output)
  const names = removed.filter((name) => words.has(name) || (refused && readSilently(name)))
  if (names.length === 0) return undefined
  const list = names.join(', ')
  const [is, it] = names.length === 1 ? ['is', 'it'] : ['are', 'them']
  return `${list} ${is} set in the user's shell but kept from commands, which may be why this failed. The user can pass ${it} on with \`passEnv: [${list}]\` under \`adapters.cline\` in the config.`
}
