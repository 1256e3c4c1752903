const REDACTED = '[redacted]'
/** Anything shorter is a placeholder such as `ollama`; removing it would only garble ordinary text. */
const SHORTEST_SECRET = 8
const MOST_SECRETS = 1000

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
