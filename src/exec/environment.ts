import { isDistinctive } from '../platform/secrets.js'
import type { Env } from '../protocol/api.js'

const CREDENTIAL_NAME =
  /TOKEN(?!IZER)|SECRET|PASSW(OR)?D|PASSPHRASE|CREDENTIAL|COOKIE|(API|ACCESS|PRIVATE)_?KEY|(^|_)(KEYS?|PASS|PAT|AUTH|AUTHORIZATION|BEARER|JWT|DSN|WEBHOOK)(_|$)|_PWD$|CONNECTION_?STRING/i
/** A password or token inside a URL, or a value in the shape of a well-known kind of key. */
const CREDENTIAL_VALUE =
  /:\/\/(?:[^/\s:@]*:[^/\s@]+|[^/\s:@]{20,})@|^(sk-|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|AKIA|AIza)[\w-]{16,}$|^-----BEGIN [A-Z ]*PRIVATE KEY/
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
/** An MCP server's config may well mention these, and every program needs them. */
const EVERYDAY_NAME = /^(PATH|HOME|USER|LANG|TMPDIR|SHELL)$/
/** These say where or who, so their values are no secret. */
const LOCATOR_NAME = /_(REGION|LOCATION|PROFILE|PROJECT|PROJECT_ID|ARN|NAME|USER|HOST|DOMAIN|MODE|TYPE)$/
/** A shorter ambient value is as likely to be an ordinary word, such as `postgres`. */
const SHORTEST_AMBIENT_SECRET = 12

export type Scrubbed = {
  /** What Cline, its commands, hooks and MCP servers start from. */
  env: Record<string, string>
  /** Values to redact wherever they turn up, also those that `passEnv` lets through. */
  secrets: string[]
}

/** `withheldNames` are variables meant for one consumer alone: the provider, or one MCP server. */
export function scrub(callerEnv: Env, passEnv: string[], withheldNames: string[]): Scrubbed {
  const withheld = withheldNames.filter((name) => !EVERYDAY_NAME.test(name))
  const withheldValues = withheld
    .filter((name) => !LOCATOR_NAME.test(name))
    .flatMap((name) => callerEnv[name]?.trim() || [])
    .filter(couldBeSecret)
  const result: Scrubbed = { env: {}, secrets: [...withheldValues] }
  for (const name of Object.keys(callerEnv).sort()) {
    const value = callerEnv[name]
    if (value === undefined) continue
    const credential = CREDENTIAL_NAME.test(name) || CREDENTIAL_VALUE.test(value)
    const secret = credential && !LOCATOR_NAME.test(name) && couldBeSecret(value)
    if (secret && value.length >= SHORTEST_AMBIENT_SECRET) result.secrets.push(value)
    const removed =
      credential ||
      withheld.includes(name) ||
      withheldValues.some((other) => value === other || (isDistinctive(other) && value.includes(other))) ||
      [SERVICE_NAME, ESCAPING_NAME, TERMINAL_NAME].some((pattern) => pattern.test(name))
    if (!removed || HARMLESS_NAME.test(name) || passEnv.includes(name)) result.env[name] = value
  }
  return result
}

/** The place of a secret is not one. */
function couldBeSecret(value: string): boolean {
  return value.length >= 8 && !/^(~?\/[^/+=]+\/|\/root$|[A-Z]:\\)/.test(value)
}
