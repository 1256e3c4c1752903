import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import type { OAuthDiscoveryState } from '@modelcontextprotocol/sdk/client/auth.js'
import type { OAuthClientInformationMixed, OAuthTokens } from '@modelcontextprotocol/sdk/shared/auth.js'
import type { RemoteMcpServer } from '../config/settings.js'
import { digest } from '../platform/digest.js'
import { ifExists, makePrivateFolder, remove, writeAtomically } from '../platform/files.js'
import { tryLock } from '../platform/lock.js'

export type SignIn = {
  discovery: OAuthDiscoveryState
  client: OAuthClientInformationMixed
  tokens: OAuthTokens
  /** What the server has since asked for, and the next sign-in is to request. */
  wantedScope?: string
}

const LOCK_POLL_MS = 50

/** The sign-in to one server. It is filed under the address, so that no other server of that name gets its tokens. */
export class SignInStore {
  readonly #stem: string

  constructor(
    private readonly folder: string,
    url: string,
  ) {
    this.#stem = join(folder, digest(url, 32))
  }

  read(): SignIn | undefined {
    return readSignIn(`${this.#stem}.json`)
  }

  /**
   * Replaces the sign-in, or with undefined deletes it. One change runs at a time across sessions and processes: a
   * refresh token often works once, and a second use revokes the sign-in.
   */
  async change(next: (stored: SignIn | undefined) => Promise<SignIn | undefined> | SignIn | undefined): Promise<void> {
    makePrivateFolder(this.folder)
    let unlock = tryLock(`${this.#stem}.lock`)
    for (; !unlock; unlock = tryLock(`${this.#stem}.lock`)) await sleep(LOCK_POLL_MS)
    try {
      const signIn = await next(this.read())
      if (signIn) writeAtomically(`${this.#stem}.json`, JSON.stringify(signIn))
      else remove(`${this.#stem}.json`)
    } finally {
      unlock()
    }
  }
}

/** An `Authorization` header in the config takes the place of a sign-in. */
export function takesSignIn({ headers }: RemoteMcpServer): boolean {
  return !Object.keys(headers).some((name) => name.toLowerCase() === 'authorization')
}

export function secretsOf(signIn: SignIn | undefined): string[] {
  if (!signIn) return []
  const { tokens, client } = signIn
  return [tokens.access_token, tokens.refresh_token, tokens.id_token, client.client_secret].flatMap(
    (each) => each ?? [],
  )
}

/** Those of every stored sign-in. */
export function storedSecrets(folder: string): string[] {
  const names = ifExists(() => readdirSync(folder)) ?? []
  return names.filter((name) => name.endsWith('.json')).flatMap((name) => secretsOf(readSignIn(join(folder, name))))
}

/** A damaged file counts as none, and the next sign-in replaces it. The parser's message would quote it. */
function readSignIn(file: string): SignIn | undefined {
  const text = ifExists(() => readFileSync(file, 'utf8'))
  try {
    const signIn = JSON.parse(text ?? 'null') as SignIn | null
    return signIn?.tokens.access_token && signIn.client && signIn.discovery ? signIn : undefined
  } catch {
    return undefined
  }
}
