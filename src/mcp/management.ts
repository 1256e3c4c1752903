import { loadSettings } from '../config/load.js'
import { checkNames } from '../config/selection.js'
import type { McpServer, RemoteMcpServer } from '../config/settings.js'
import { requireTrust } from '../config/trust.js'
import { layoutOf, oneworksHome } from '../platform/paths.js'
import { holdsSecret, Secrets } from '../platform/secrets.js'
import type { Env } from '../protocol/api.js'
import { OneworksError } from '../protocol/errors.js'
import type { McpServerInfo } from '../protocol/values.js'
import { causeOf } from './cause.js'
import { SignInStore, takesSignIn } from './sign-in-store.js'
import { credentialsOf, expandVariables, mcpVariables } from './variables.js'

type Target = { cwd: string; server: string }

/** The servers of a project's config. None is started or contacted. */
export function listMcpServers(cwd: string, env: Env): McpServerInfo[] {
  return Object.entries(loadSettings(cwd, env).mcpServers).map(([name, declared]) => {
    const { server } = expandVariables(declared, env)
    // Arguments and queries are left out: in a user's own file they often hold tokens.
    const target = declared.type === 'stdio' ? declared.command : declared.url.replace(/(?<=\/\/)[^/]*@|\?.*/g, '')
    const signedIn = server.type !== 'stdio' && takesSignIn(server) ? storeOf(server, env).read() !== undefined : null
    return { name, type: server.type, target, signedIn }
  })
}

/** Yields the address that a person has to open, and ends once they have signed in. Sessions use it at their next turn. */
export async function* signInToMcp(target: Target, env: Env, signal: AbortSignal): AsyncGenerator<{ url: string }> {
  const { server: name, cwd } = target
  const { server, variables } = remoteServer(target, env)
  // The project's config chooses where the browser goes.
  requireTrust(cwd, env)
  if (!takesSignIn(server)) {
    const hint = 'Take that header out of its entry to sign in.'
    throw new OneworksError('usage', `The MCP server ${name} is sent an Authorization header.`, hint)
  }
  const secrets = new Secrets(credentialsOf(server))
  secrets.add(variables.flatMap((each) => (holdsSecret(each, env[each] ?? '', 'named') ? (env[each] ?? []) : [])))
  const { signIn } = await import('./sign-in.js')
  try {
    yield* signIn(
      server,
      { name, callerEnv: env, authFolder: authFolder(env), onSecrets: (values) => secrets.add(values) },
      signal,
    )
  } catch (error) {
    if (signal.aborted) throw new OneworksError('cancelled', 'The sign-in was cancelled.')
    const cause = secrets.redact(causeOf(error)).slice(0, 300).replace(/\.$/, '')
    const hint = 'Try again. If the server does not register clients by itself, give its entry `signIn.clientId`.'
    throw new OneworksError('mcp_sign_in_failed', `The sign-in to ${name} failed: ${cause}.`, hint)
  }
}

/** Deletes the stored tokens, which ends their use by running sessions too. Returns whether there were any. */
export async function signOutOfMcp(target: Target, env: Env): Promise<boolean> {
  const store = storeOf(remoteServer(target, env).server, env)
  const signedIn = store.read() !== undefined
  await store.change(() => undefined)
  return signedIn
}

function remoteServer({ cwd, server: name }: Target, env: Env): { server: RemoteMcpServer; variables: string[] } {
  const { mcpServers } = loadSettings(cwd, env)
  checkNames('MCP server', Object.keys(mcpServers), [name])
  const { server, unset } = expandVariables(mcpServers[name] as McpServer, env)
  if (server.type === 'stdio') {
    const hint = 'Give it its credentials under `env` in its entry.'
    throw new OneworksError('usage', `The MCP server ${name} is a local program, which takes no sign-in.`, hint)
  }
  if (unset.length) {
    const message = `The MCP server ${name} needs variables that are not set: ${unset.join(', ')}.`
    throw new OneworksError('credential_missing', message, 'Export them, and try again.')
  }
  return { server, variables: mcpVariables(mcpServers) }
}

const authFolder = (env: Env): string => layoutOf(oneworksHome(env)).mcpAuth
const storeOf = ({ url }: RemoteMcpServer, env: Env): SignInStore => new SignInStore(authFolder(env), url)
