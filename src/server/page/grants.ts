import { createHash, randomBytes } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { remove, writeAtomically } from '../../platform/files.js'

const MINUTE = 60_000
const CODE_LIFE = 15 * MINUTE
/** Counted from a token's last use. */
const TOKEN_LIFE = 24 * 60 * MINUTE
const MAX_TOKENS = 100

type Saved = { port: number; tokens: [hash: string, expires: number][] }

const sha256 = (text: string): string => createHash('sha256').update(text).digest('hex')
const newSecret = (): string => randomBytes(24).toString('base64url')

/** The one-time codes and the tokens of one port. Tokens outlive the server, as hashes in a private file. */
export class Grants {
  readonly #codes = new Map<string, { cwd: string; expires: number }>()
  #tokens: Map<string, number>

  constructor(
    private readonly file: string,
    readonly port: number,
    tokens: Saved['tokens'] = [],
  ) {
    this.#tokens = new Map(tokens)
  }

  /** What an earlier server left. Its port is still wanted when its tokens have ended. */
  static load(file: string): Grants | undefined {
    try {
      const { port, tokens }: Saved = JSON.parse(readFileSync(file, 'utf8'))
      return Number.isInteger(port) ? new Grants(file, port, tokens) : undefined
    } catch {
      // A missing or damaged file only means that the user runs `oneworks web` again.
      return undefined
    }
  }

  get hasTokens(): boolean {
    return this.#live().length > 0
  }

  issueCode(cwd: string): string {
    const code = newSecret()
    this.#codes.set(sha256(code), { cwd, expires: Date.now() + CODE_LIFE })
    return code
  }

  exchange(code: string): { token: string; cwd: string } | undefined {
    const issued = this.#codes.get(sha256(code))
    this.#codes.delete(sha256(code))
    if (!issued || issued.expires < Date.now()) return undefined
    const token = newSecret()
    this.#renew(sha256(token))
    return { token, cwd: issued.cwd }
  }

  accepts(token: string): boolean {
    const hash = sha256(token)
    const left = (this.#tokens.get(hash) ?? 0) - Date.now()
    if (left > 0 && left < TOKEN_LIFE - 10 * MINUTE) this.#renew(hash)
    return left > 0
  }

  /** Shows a page that this server knows its token, without either side sending it. */
  proofs(nonce: string): string[] {
    return this.#live().map(([hash]) => sha256(`${nonce}:${hash}`))
  }

  revoke(): void {
    this.#tokens.clear()
    remove(this.file)
  }

  #live(): Saved['tokens'] {
    return [...this.#tokens].filter(([, expires]) => expires > Date.now())
  }

  #renew(hash: string): void {
    this.#tokens.delete(hash)
    this.#tokens.set(hash, Date.now() + TOKEN_LIFE)
    const saved: Saved = { port: this.port, tokens: this.#live().slice(-MAX_TOKENS) }
    this.#tokens = new Map(saved.tokens)
    try {
      writeAtomically(this.file, JSON.stringify(saved))
    } catch {
      // On a full disk the page must still open, to delete sessions. The token then ends with this server.
    }
  }
}
