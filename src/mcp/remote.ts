import { extractWWWAuthenticateParams, refreshAuthorization } from '@modelcontextprotocol/sdk/client/auth.js'
import {
  InvalidClientError,
  InvalidGrantError,
  UnauthorizedClientError,
} from '@modelcontextprotocol/sdk/server/auth/errors.js'
import type { FetchLike } from '@modelcontextprotocol/sdk/shared/transport.js'
import { fetch } from 'undici'
import type { RemoteMcpServer } from '../config/settings.js'
import { shellLine } from '../config/shell-words.js'
import { createDispatcher } from '../platform/outbound.js'
import type { Env } from '../protocol/api.js'
import { OneworksError } from '../protocol/errors.js'
import { type SignIn, SignInStore, secretsOf, takesSignIn } from './sign-in-store.js'

export type RemoteOptions = {
  name: string
  callerEnv: Env
  /** Where sign-ins are kept. */
  authFolder: string
  /** Told of each token before it is used. */
  onSecrets(values: string[]): void
}

const SIGN_IN_REQUEST_MS = 30_000
const REVOKED = [InvalidGrantError, InvalidClientError, UnauthorizedClientError]

/**
 * The requests to one remote server and to whoever signs people in to it. The SDK's transports can do this too, but
 * send the server's headers to that other party, and let two sessions spend one refresh token.
 */
export class Remote {
  readonly store: SignInStore
  readonly #dispatcher: ReturnType<typeof createDispatcher>

  constructor(
    private readonly server: RemoteMcpServer,
    private readonly options: RemoteOptions,
  ) {
    this.store = new SignInStore(options.authFolder, server.url)
    this.#dispatcher = createDispatcher(options.callerEnv)
  }

  /** For the server itself: adds the stored token, and renews one that is refused. */
  readonly fetch: FetchLike = async (url, init) => {
    if (!takesSignIn(this.server)) return this.#send(url, init)
    const used = this.store.read()
    let response = await this.#send(url, init, used)
    if (response.status === 401 && used) {
      await response.body?.cancel()
      await this.store.change((stored) =>
        stored?.tokens.access_token === used.tokens.access_token ? this.#renew(stored) : stored,
      )
      response = await this.#send(url, init, this.store.read())
    }
    const { error, scope } = extractWWWAuthenticateParams(response)
    if (response.status === 403 && error === 'insufficient_scope') {
      await response.body?.cancel()
      await this.store.change((stored) => stored && { ...stored, wantedScope: scope })
      throw new OneworksError('mcp_failed', `This needs more rights than were granted. ${this.#nextStep()}`)
    }
    // Without a challenge, it is more likely that a key in the configured headers is wrong.
    const challenged = response.headers.has('www-authenticate') || !Object.keys(this.server.headers).length
    if (response.status !== 401 || !challenged) return response
    await response.body?.cancel()
    const why = used ? 'Its sign-in has expired.' : 'It needs a sign-in.'
    throw new OneworksError('login_required', `${why} ${this.#nextStep()}`)
  }

  /** For the steps of a sign-in, whose addresses the server chooses. */
  readonly signInFetch: FetchLike = async (url, init) => {
    const response = await this.#send(this.checked(url), { ...init, signal: AbortSignal.timeout(SIGN_IN_REQUEST_MS) })
    // The SDK reads an OAuth error only from the global class, which undici's is not.
    return new Response(response.body, { status: response.status, headers: [...response.headers] })
  }

  /** Refuses an address that is not on the web, or is less protected than the server's own. */
  checked(address: string | URL): URL {
    const url = new URL(address)
    if (url.protocol === 'https:' || (url.protocol === 'http:' && /^http:/i.test(this.server.url))) return url
    throw new OneworksError('mcp_failed', `It asks for a sign-in over ${url.protocol} where https: is needed.`)
  }

  close(): Promise<void> {
    return this.#dispatcher.destroy()
  }

  async #send(url: string | URL, init?: RequestInit, signIn?: SignIn): Promise<Response> {
    const headers = Object.fromEntries(new Headers(init?.headers))
    if (signIn) {
      this.options.onSecrets(secretsOf(signIn))
      headers.authorization = `Bearer ${signIn.tokens.access_token}`
    }
    return (await fetch(url, { ...(init as object), headers, dispatcher: this.#dispatcher })) as unknown as Response
  }

  /** Undefined when the sign-in is over for good. A fault that may pass is thrown, and the sign-in is kept. */
  async #renew(stored: SignIn): Promise<SignIn | undefined> {
    const { discovery, client, tokens } = stored
    if (!tokens.refresh_token) return undefined
    try {
      const renewed = await refreshAuthorization(discovery.authorizationServerUrl, {
        metadata: discovery.authorizationServerMetadata,
        clientInformation: { ...client, client_secret: client.client_secret ?? this.server.signIn?.clientSecret },
        refreshToken: tokens.refresh_token,
        resource: discovery.resourceMetadata?.resource,
        fetchFn: this.signInFetch,
      })
      return { ...stored, tokens: renewed }
    } catch (error) {
      if (REVOKED.some((kind) => error instanceof kind)) return undefined
      throw error
    }
  }

  #nextStep(): string {
    return `Run \`${shellLine(['oneworks', 'mcp', 'login', this.options.name])}\`.`
  }
}
