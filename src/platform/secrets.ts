const REDACTED = '[redacted]'
/** Anything shorter is a placeholder such as `ollama`; removing it would only garble ordinary text. */
const SHORTEST_SECRET = 8
/** A shorter value that is merely in the shell is as likely to be an ordinary word, such as `postgres`. */
const SHORTEST_AMBIENT_SECRET = 12
const MOST_SECRETS = 1000

const PASSWORD_NAME = /PASSW(OR)?D$|PASSPHRASE$|(^|_)(PASS|PW)$|_PWD$|SECRET$/i
const CREDENTIAL_NAME =
  /TOKEN(?!IZER)|SECRET|PASSW(OR)?D|PASSPHRASE|CREDENTIAL|COOKIE|(API|ACCESS|PRIVATE)_?KEY|(^|_)(KEYS?|PASS|PW|PAT|SK|AUTH|AUTHORIZATION|BEARER|JWT|DSN|WEBHOOK)(_|$)|_PWD$|CONNECTION_?STRING/i
/** Keys that open nothing. */
const PLAIN_KEY_NAME =
  /(^|_)(CACHE|SORT|PARTITION|PRIMARY|FOREIGN|ROUTING|IDEMPOTENCY|OBJECT|PROJECT|PUBLIC|PUBLISHABLE)_KEYS?$/i
/** These say where, who or how, whatever the rest of the name. */
const SETTING_NAME =
  /^(PATH|HOME|PWD|LANG|TMPDIR|SHELL|USERPROFILE)$|(^|_)(REGION|LOCATION|PROFILE|PROJECT|PROJECT_ID|ARN|NAME|USER|USERNAME|HOST|PORT|DOMAIN|MODE|TYPE|STAGE|ENV|ENVIRONMENT|BRANCH|VERSION|MODEL|PROVIDER|METHOD|STRATEGY|ALGORITHM|ISSUER|AUDIENCE|PREFIX|TTL|TIMEOUT|EXPIRY|EXPIRES_IN|LIMIT|LENGTH|ENABLED|DISABLED)$/i
/** A password or token inside a URL, or a value in the shape of a well-known kind of key. */
const CREDENTIAL_VALUE =
  /:\/\/(?:[^/\s:@]*:[^/\s@]+|[^/\s:@]{20,})@|[?&;]\w*(?:token|key|secret|password|pwd|sig|signature)=[^&;\s]{8,}|^(?:sk-|[sr]k_(?:live|test)_|whsec_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|xapp-|AKIA|ASIA|AIza|ya29\.|hvs\.|SG\.|pypi-|dop_v1_|shpat_)[\w.-]{16,}$|^(?:npm|hf|gsk)_[A-Za-z0-9]{30,}$|^eyJ[\w-]+\.eyJ[\w-]+\.[\w-]+$|-----BEGIN [A-Z ]*PRIVATE KEY/
const NUMBER_OR_SWITCH = /^(\d{0,7}|true|false|yes|no|on|off|none)$/i
const ADDRESS = /^[a-z][a-z\d+]*:\/\/[^/\s]*(\S*)$/i
const PLACE = /^(~?\/[^/+=]+\/|\/root$|\.{1,2}\/|[A-Z]:\\)/

/** Whether a variable is plainly no credential: a region, a count, a switch, an address with no token in it. */
export function isSetting(name: string, value: string): boolean {
  if (CREDENTIAL_VALUE.test(value)) return false
  if (PASSWORD_NAME.test(name)) return false
  if (SETTING_NAME.test(name) || PLAIN_KEY_NAME.test(name) || NUMBER_OR_SWITCH.test(value)) return true
  // A webhook's address is its key.
  const address = ADDRESS.exec(value)
  if (address) return !/[\w-]{20,}/.test(address[1] ?? '')
  return !CREDENTIAL_NAME.test(name) && (PLACE.test(value) || /^[a-z]{1,15}$/i.test(value))
}

/** Whether a variable is a credential or leads to one, by its name or by the shape of its value. */
export function holdsCredential(name: string, value: string): boolean {
  return CREDENTIAL_VALUE.test(value) || (CREDENTIAL_NAME.test(name) && !isSetting(name, value))
}

/**
 * Whether the value itself must be redacted. The place of a secret is not one. A variable that the config has `named`
 * for a provider or a server is also a secret when only its value looks like one.
 */
export function holdsSecret(name: string, value: string, origin: 'named' | 'ambient'): boolean {
  if (PLACE.test(value) || value.length < (origin === 'named' ? SHORTEST_SECRET : SHORTEST_AMBIENT_SECRET)) return false
  if (holdsCredential(name, value)) return true
  return origin === 'named' && !isSetting(name, value) && isDistinctive(value)
}

/**
 * Whether a value is too unlike ordinary text to turn up by chance. Local endpoints are given keys such as `lm-studio`:
 * those may be hidden from view, but must not be cut out of a prompt or of the code that a model writes.
 */
export function isDistinctive(secret: string): boolean {
  return secret.length >= 20 || (secret.length >= SHORTEST_SECRET && /\d|^sk-/.test(secret))
}

/** Values that must not be stored or shown. They are held in memory only. */
export class Secrets {
  readonly #values = new Set<string>()
  #longestFirst: string[] = []

  constructor(values: Iterable<string> = []) {
    this.add(values)
  }

  add(values: Iterable<string>): void {
    for (const value of values) {
      this.#values.delete(value)
      if (value.length >= SHORTEST_SECRET) this.#values.add(value)
    }
    for (const oldest of this.#values) {
      if (this.#values.size <= MOST_SECRETS) break
      this.#values.delete(oldest)
    }
    this.#longestFirst = [...this.#values].sort((a, b) => b.length - a.length)
  }

  /** A copy of a JSON value with every secret in its strings masked. */
  redact<T>(value: T): T {
    if (typeof value === 'string') {
      return this.#longestFirst.reduce<string>((text, secret) => text.replaceAll(secret, REDACTED), value) as T
    }
    if (Array.isArray(value)) return value.map((entry) => this.redact(entry)) as T
    if (typeof value !== 'object' || value === null) return value
    return Object.fromEntries(Object.entries(value).map(([key, entry]) => [key, this.redact(entry)])) as T
  }

  /**
   * For text that arrives in pieces: what is safe to pass on now, and the tail that could be the start of a secret.
   * Put the tail in front of the next piece, and `redact` what is left of it at the end.
   */
  split(text: string): { safe: string; tail: string } {
    let cut = text.length
    for (let moved = true; moved; ) {
      moved = false
      for (const secret of this.#longestFirst) {
        const start = startAcross(text, cut, secret)
        if (start < cut) [cut, moved] = [start, true]
      }
    }
    return { safe: this.redact(text.slice(0, cut)), tail: text.slice(cut) }
  }
}

/** Where a whole or unfinished `secret` that runs across `cut` begins; `cut` when there is none. */
function startAcross(text: string, cut: number, secret: string): number {
  let start = text.indexOf(secret.charAt(0), Math.max(0, cut - secret.length + 1))
  while (start !== -1 && start < cut) {
    if (secret.startsWith(text.slice(start, start + secret.length))) return start
    start = text.indexOf(secret.charAt(0), start + 1)
  }
  return cut
}
