import { basename, join } from 'node:path'
import { layoutOf } from '../platform/paths.js'
import { below, smallText, within } from './disk.js'
import { folded } from './globs.js'
import { type Places, spellingsOf } from './places.js'
import type { Place } from './vocabulary.js'

const DATA = '(json|ya?ml|toml|ini|txt|xml|csv|properties)'
const SECRET_NAMES = [
  '\\.env([._-].*|\\d+)?',
  '.+\\.(env|pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfstate|tfvars|tfvars\\.json)',
  '(.*[._-])?id_(rsa|dsa|ecdsa|ed25519)([_-][^.]*)?',
  '[._]netrc',
  '\\.(envrc|flaskenv|npmrc|pypirc|pgpass|my\\.cnf|s3cfg|boto|htpasswd|git-credentials|terraformrc|dockercfg)',
  '\\.(dev\\.vars(\\..+)?|oo\\.dev\\.config\\..+|claude\\.json|([a-z]+[_-])?token|vault[_-]pass(word)?(\\.txt)?)',
  '\\.([a-z0-9_]+[_-]history|z?history|histfile)|fish_history',
  `\\.?(credentials|secrets?)((\\.[a-z]+)?\\.${DATA})?`,
  `.+[._-](credentials|secrets)\\.${DATA}`,
  '(.*service[._-]?account.*|.*-adminsdk-.*|client_secret.*|token|auth)\\.json',
  'kubeconfig(\\.ya?ml)?',
]
/** Editors and people keep copies under such names. */
const SECRET_NAME = new RegExp(`^#?(${SECRET_NAMES.join('|')})(~|#|\\.(bak|backup|old|orig|save|sw[op]|local))*$`, 'is')
/** Samples and type declarations that only share a secret's name. */
const HARMLESS =
  /^\.env.*[._-](example|sample|template|dist|d\.ts)$|[._-](example|sample|template)\.(json|ya?ml|toml)$/i
/** Such names are as often a module's or a translation's, so the contents decide. */
const PLAIN_NAME = /^(token|auth)\.json$/i
const TOKEN_FIELD = /"[^"]*(token|secret|key|password|auth|access|refresh)[^"]*"\s*:\s*"(?=[^"\s]*\d)[^"\s]{12,}"/i
const SECRET_FOLDER = /(^|\/)\.(ssh|aws|azure|gnupg|kube|docker|password-store)(\/|$)/i
const GIT_SETTINGS = /(^|\/)\.git\/((modules|worktrees)\/.+\/)?config(\.worktree)?$|(^|\/)\.gitconfig$/i
const CREDENTIAL_SETTING =
  /\bhttps?:\/\/([^/\s"@:]*:[^/\s"@]*|[^/\s"@]{12,})@|^[ \t]*(extraheader|\S*(pass(word)?|token|_auth)|key)[ \t]*=(?![ \t]*"?\$\{\w+\}"?[ \t\r]*$)|password=[^$]/im

/** Where other programs keep their tokens and histories, under the user's home. */
export const HOME_SECRETS = `.ssh .aws .azure .gnupg .kube .docker .password-store .netrc .npmrc .pypirc .pgpass
  .git-credentials .vault-token .bash_history .zsh_history .python_history .node_repl_history .psql_history
  .mysql_history .local/share/fish/fish_history .local/share/keyrings .config/gh .config/gcloud .config/git/credentials
  .cargo/credentials .cargo/credentials.toml .gem/credentials .terraform.d/credentials.tfrc.json .cline/data .codex/auth.json
  .claude.json .claude/.credentials.json Library/Keychains`.split(/\s+/)
const HOME_SECRET = new RegExp(`^(${HOME_SECRETS.join('|').replaceAll('.', '\\.')})(/|$)`, 'i')

/** Whether the file is likely to hold secrets, or lies in a folder of such files. */
export function isSecret(place: Place, places: Places): boolean {
  const path = place.real
  if (spellingsOf(place).some((spelling) => hasSecretName(spelling, places))) return true
  if (GIT_SETTINGS.test(path)) return holdsCredentials(path)
  const inHome = below(places.home, path)
  if (inHome && HOME_SECRET.test(inHome)) return true
  return isOurs(path, places) || isHomeSetting(path, places)
}

function hasSecretName(path: string, places: Places): boolean {
  const name = basename(path)
  if (SECRET_FOLDER.test(places.local(path))) return true
  if (!SECRET_NAME.test(name) || HARMLESS.test(name)) return false
  return !PLAIN_NAME.test(name) || TOKEN_FIELD.test(smallText(path) ?? '')
}

export function isSecretFolder(path: string, places: Places): boolean {
  return SECRET_FOLDER.test(places.local(path))
}

/** Our own data. Skills are for reading, and the session's worktree is its workspace. */
export function isOurs(path: string, places: Places): boolean {
  if (!within([folded(places.oneworksHome)], folded(path)) || within(places.skills, path)) return false
  const { worktrees } = layoutOf(places.oneworksHome)
  return !places.folders.some((folder) => below(worktrees, folder) && within([folder], path))
}

/**
 * A workspace that holds the home folder would open every program's settings, tokens and history. They stay closed,
 * unless one of them is itself a folder of the workspace.
 */
export function isHomeSetting(path: string, places: Places): boolean {
  const top = places.holdsHome ? below(places.home, path)?.split('/')[0] : undefined
  if (!top || !/^(\.|(Library|AppData|snap)$)/i.test(top)) return false
  const opened = [...places.folders, ...places.skills].filter((folder) => within([join(places.home, top)], folder))
  return !within(opened, path)
}

/** For git's and npm's settings, which tools need and which are seldom secret. */
export function holdsCredentials(path: string): boolean {
  return CREDENTIAL_SETTING.test(smallText(path) ?? '')
}

/** Whether a personal config file holds no more than rules and choices. */
export function holdsOnlyChoices(path: string): boolean {
  if (!/^\.oo\.dev\.config\./.test(basename(path))) return false
  return !/mcpServers|plugins|env\b|headers|key|token|secret|passw|bearer|:\/\//i.test(smallText(path) ?? 'key')
}
