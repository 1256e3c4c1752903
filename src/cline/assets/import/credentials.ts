import { holdsCredential, holdsSecret, isDistinctive } from '../../../platform/secrets.js'
import type { Env } from '../../../protocol/api.js'

const REFERENCE = /\$\{[^}]*\}|^\$[A-Z_][A-Z\d_]*$/
const FILE_PATH = /^(~?\/[^/+=]+\/|\.{1,2}\/|[A-Z]:[\\/])/i
const SCHEME = /^(?:Bearer|Basic|Token|Bot|ApiKey) +/i
const PASSWORD_IN_URL = /(?<=:\/\/[^/\s:@]{0,100}:)[^/\s]+(?=@)/g
/** `NAME=value`, `"name": "value"`, `Name: Bearer value` and `--name value`. */
const PAIR =
  /(?<![\w-])((--[\w-]{1,60}) +|([\w-]{1,60})\\?["']?[ \t]*[=:][ \t]*)(\\?["']?(?:(?:Bearer|Basic|Token) +)?)(?=((?<=")[^"\\\n]{1,4000}|(?<=')[^'\n]{1,4000}|[^\s"'`\\&;,{[]{1,4000}))/gi
const QUERY = /\?\w+=.*/
const WORD = /[\w.-]{16,}/g
const RANDOM = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$|(?=(?:[a-z]*\d){2})(?=\d*[a-z])[a-z\d]{20,}/i
/** What a manual writes where a key would go. */
const SAMPLE = /example|your|x{5}|\.\.\.|[<$*{(]/i

type Found = { name: string; value: string }

/** Puts `${VAR}` in the place of each credential that it finds. The values are held in memory, to know them again. */
export class Credentials {
  readonly #variables = new Map<string, string>()
  readonly #taken: Set<string>

  /** `taken` are the variables that the config already sends somewhere. */
  constructor(
    private readonly env: Env,
    taken: string[],
  ) {
    this.#taken = new Set(taken)
  }

  /** The variables that stand for a credential in this text. */
  variablesIn(text: string): string[] {
    return [...new Set(this.#variables.values())].filter((name) => text.includes(`\${${name}}`))
  }

  /** For the value of a variable, a header or a flag of the server `owner`. */
  inSetting(owner: string, name: string, text: string): string {
    const scheme = SCHEME.exec(text)?.[0] ?? ''
    const value = text.slice(scheme.length)
    const key = variableName(name)
    const isRandom = /^[\w.+/=-]+$/.test(value) && RANDOM.test(value)
    const isWhole = scheme || (!FILE_PATH.test(value) && (holdsCredential(key, value) || isRandom))
    const isNamed = /^[A-Z\d_]+$/.test(name) && !/\s/.test(value) && holdsSecret(key, value, 'named')
    if (!value || REFERENCE.test(value) || !(isWhole || isNamed)) return this.inCommand(owner, text)
    return scheme + this.#refer(owner, { name: scheme ? 'token' : name, value })
  }

  /** For an argument, an address or a permission rule, where whatever looks random is taken for a key. */
  inCommand(owner: string, text: string): string {
    const parts = text.split(/\s+/).filter((part) => !FILE_PATH.test(part))
    const random = parts.flatMap(wordsIn).filter((word) => RANDOM.test(word))
    const found = [...foundIn(text), ...random.map((value) => ({ name: 'token', value }))]
    return this.#replace(
      owner,
      text,
      found.filter(({ value }) => !REFERENCE.test(value)),
    )
  }

  /** For prose and code, which are full of samples and of names such as `token = getToken()`. */
  inFile(owner: string, text: string): string {
    const known = [...this.#variables.keys()].filter(
      (value) => isDistinctive(value) && !SAMPLE.test(value) && text.includes(value),
    )
    const keys = text.match(/-----BEGIN [A-Z ]*PRIVATE KEY-----\s[\w+/=\s:,-]{100,}/g) ?? []
    const found = foundIn(text).filter(
      ({ value }) => /^(?=.*\d)(?=.*[a-z])\S{12,}$/i.test(value) && !SAMPLE.test(value),
    )
    return this.#replace(owner, text, [...found, ...[...known, ...keys].map((value) => ({ name: 'token', value }))])
  }

  #replace(owner: string, text: string, found: Found[]): string {
    // The longest first, in one pass: a short password must not be cut out of a longer key, or of a variable's name.
    const values = found.toSorted((a, b) => b.value.length - a.value.length)
    if (!values.length) return text
    const edge = ({ value }: Found): string => {
      const literal = value.replace(/[^\w]/g, (sign) => `\\u${sign.charCodeAt(0).toString(16).padStart(4, '0')}`)
      return isDistinctive(value) ? literal : `(?<=[=:\\s"'])${literal}(?![\\w:])`
    }
    return text.replace(new RegExp(values.map(edge).join('|'), 'g'), (value) =>
      this.#refer(owner, values.find((each) => each.value === value) ?? { name: 'token', value }),
    )
  }

  /** A variable keeps its own name unless that would give this server a key that was meant for something else. */
  #refer(owner: string, { name, value }: Found): string {
    const isFree = (candidate: string): boolean =>
      ![...this.#variables.values()].includes(candidate) &&
      (this.env[candidate] ? this.env[candidate] === value : !this.#taken.has(candidate))
    const qualified = variableName(`${owner.split('/').at(-1)}_${name}`)
    let variable = this.#variables.get(value) ?? (/^[A-Z_][A-Z\d_]*$/.test(name) && isFree(name) ? name : undefined)
    for (let count = 1; !variable; count++) variable = [count > 1 ? `${qualified}_${count}` : qualified].find(isFree)
    this.#variables.set(value, variable)
    return `\${${variable}}`
  }
}

/** For comparing: a second import may give a credential another name, since the first one is then taken. */
export function withoutVariableNames(text: string): string {
  return text.replace(/(?<=\$\{)\w+(?=\})/g, '')
}

export function variableName(text: string): string {
  const words =
    text
      .replace(/([a-z])([A-Z])/g, '$1_$2')
      .toUpperCase()
      .match(/[A-Z\d]+/g) ?? []
  return words.join('_').replace(/^(?=\d|$)/, '_')
}

function foundIn(text: string): Found[] {
  const pairs = Array.from(text.matchAll(PAIR)).flatMap((match) => {
    const [, , flag, key, , value = ''] = match
    const name = flag ?? key ?? ''
    // A query's keys are pairs of their own, and make no credential of the `host:port/path` before them.
    const isNamed = holdsCredential(variableName(name), value.replace(QUERY, ''))
    const isInQuery = holdsCredential('', `${text.charAt(match.index - 1)}${name}=${value.replace(QUERY, '')}`)
    return (isNamed || isInQuery) && !/^(\/\/|-)/.test(value) && !FILE_PATH.test(value) ? [{ name, value }] : []
  })
  return [
    ...pairs,
    ...(text.match(PASSWORD_IN_URL) ?? []).map((value) => ({ name: 'password', value })),
    ...wordsIn(text).flatMap((value) => (holdsCredential('', value) ? [{ name: 'token', value }] : [])),
  ]
}

function wordsIn(text: string): string[] {
  return (text.match(WORD) ?? []).filter((word) => word.length < 5000).map((word) => word.replace(/\.$/, ''))
}
