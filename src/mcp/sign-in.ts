import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { auth, extractWWWAuthenticateParams, type OAuthClientProvider } from '@modelcontextprotocol/sdk/client/auth.js'
import type { RemoteMcpServer } from '../config/settings.js'
import { abortable, withDeadline } from '../platform/abort.js'
import { Remote, type RemoteOptions } from './remote.js'
import { type SignIn, secretsOf } from './sign-in-store.js'

const WAIT_MINUTES = 10

/**
 * Signs in by OAuth. Yields the address that a person has to open, and ends once the tokens are stored. An earlier
 * sign-in holds until then.
 */
export async function* signIn(
  server: RemoteMcpServer,
  options: RemoteOptions,
  signal: AbortSignal,
): AsyncGenerator<{ url: string }> {
  const callback = await listenForReturn(server.signIn?.port)
  const remote = new Remote(server, options)
  const { clientId, clientSecret } = server.signIn ?? {}
  const draft: Partial<SignIn> & { verifier?: string; url?: URL } = {
    client: clientId ? { client_id: clientId, client_secret: clientSecret } : undefined,
  }
  const keep =
    <K extends keyof typeof draft>(key: K) =>
    (value: (typeof draft)[K]): void => {
      draft[key] = value
    }
  const provider: OAuthClientProvider = {
    redirectUrl: callback.url,
    clientMetadata: {
      client_name: 'oneworks-cline',
      redirect_uris: [callback.url],
      grant_types: ['authorization_code', 'refresh_token'],
      response_types: ['code'],
      token_endpoint_auth_method: 'none',
    },
    state: () => callback.state,
    ...{ clientInformation: () => draft.client, saveClientInformation: keep('client') },
    ...{ discoveryState: () => draft.discovery, saveDiscoveryState: keep('discovery') },
    ...{ codeVerifier: () => draft.verifier ?? '', saveCodeVerifier: keep('verifier') },
    ...{ tokens: () => undefined, saveTokens: keep('tokens'), redirectToAuthorization: keep('url') },
  }
  try {
    const request = {
      serverUrl: server.url,
      fetchFn: remote.signInFetch,
      ...(await abortable(challengeOf(server, remote), signal)),
    }
    await abortable(auth(provider, request), signal)
    yield { url: remote.checked(draft.url ?? '').href }
    const late = (): Error => new Error(`Nobody signed in within ${WAIT_MINUTES} minutes`)
    const answer = await withDeadline(abortable(callback.answer, signal), WAIT_MINUTES * 60_000, late)
    const authorizationCode = codeIn(answer, draft.discovery?.authorizationServerMetadata?.issuer)
    options.onSecrets([authorizationCode])
    await abortable(auth(provider, { ...request, authorizationCode }), signal)
    const { discovery, client, tokens } = draft as SignIn
    // A secret from the config's variables is written to no file.
    const done = { discovery, tokens, client: clientId ? { client_id: clientId } : client }
    options.onSecrets(secretsOf(done))
    await remote.store.change(() => done)
  } finally {
    callback.close()
    await remote.close()
  }
}

/** What the server says to a caller with no token: where to sign in, and for which rights. */
async function challengeOf(
  server: RemoteMcpServer,
  remote: Remote,
): Promise<{ resourceMetadataUrl?: URL; scope?: string }> {
  const response = await remote.signInFetch(server.url, {
    ...(server.type === 'http' && { method: 'POST', body: '{"jsonrpc":"2.0","id":0,"method":"ping"}' }),
    headers: { ...server.headers, accept: 'application/json, text/event-stream', 'content-type': 'application/json' },
    redirect: 'manual',
  })
  await response.body?.cancel()
  const { resourceMetadataUrl, scope } = extractWWWAuthenticateParams(response)
  const earlier = remote.store.read()
  const added = earlier?.wantedScope ? [earlier.tokens.scope, earlier.wantedScope] : []
  const scopes = new Set([server.signIn?.scope ?? scope, ...added].join(' ').match(/\S+/g))
  return { resourceMetadataUrl, scope: [...scopes].join(' ') || undefined }
}

function codeIn(answer: URLSearchParams, issuer: string | undefined): string {
  // RFC 9207: a code from another party must not be sent to this one.
  if (issuer && answer.has('iss') && answer.get('iss') !== issuer) throw new Error('Another party answered')
  const code = answer.get('code')
  if (!code) throw new Error(answer.get('error_description') ?? answer.get('error') ?? 'The answer holds no code')
  return code
}

/** Where the browser comes back to. Only a request that knows `state` counts. */
async function listenForReturn(
  port = 0,
): Promise<{ url: string; state: string; answer: Promise<URLSearchParams>; close(): void }> {
  const state = randomUUID()
  const listener = createServer()
  const answer = new Promise<URLSearchParams>((resolve) => {
    listener.on('request', (request, response) => {
      const query = new URLSearchParams(request.url?.replace(/^[^?]*/, ''))
      const ours = query.get('state') === state
      if (ours) response.on('close', () => resolve(query))
      response.writeHead(ours ? 200 : 400, { 'content-type': 'text/plain', 'cache-control': 'no-store' })
      response.end(
        ours ? 'You can close this tab, and go back to oneworks.' : 'This is not the sign-in that is awaited.',
      )
    })
  })
  await once(listener.listen(port, '127.0.0.1'), 'listening')
  const url = `http://127.0.0.1:${(listener.address() as AddressInfo).port}/callback`
  return { url, state, answer, close: () => listener.close().closeAllConnections() }
}
