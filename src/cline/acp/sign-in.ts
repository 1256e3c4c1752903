import { SIGN_IN_METHODS } from '../../config/settings.js'
import { abortable, withDeadline } from '../../platform/abort.js'
import type { Layout } from '../../platform/paths.js'
import { OneworksError } from '../../protocol/errors.js'
import type { AuthMethod, EventOf } from '../../protocol/events.js'
import { unexpectedExit } from '../launch/process.js'
import { type ChoiceKind, chosenMethod, rememberMethod } from '../login-store.js'
import type { AcpAgent } from './agent.js'
import { RpcError } from './rpc.js'

const CLOUD_ONLY: AuthMethod = { id: 'none', name: 'None: use only my cloud credentials' }

export type SignIn = {
  layout: Layout
  kind: ChoiceKind
  /** The configured or remembered method. Without one, a person chooses. */
  methodId: string | undefined
  /** Narrows the choice to this method. */
  only?: string
  timeoutMs: number | undefined
  /** Undefined when there is nobody to ask. */
  choose: ((methods: AuthMethod[]) => Promise<string>) | undefined
  onProgress(event: EventOf<'sign-in'>): void
  signal: AbortSignal
}

/** The explicit choice that has been made for this config, if any. */
export function knownMethod(
  layout: Layout,
  kind: ChoiceKind,
  config: { authMethod?: string; provider?: string },
): string | undefined {
  if (config.authMethod) return config.authMethod
  const remembered = chosenMethod(layout, kind)
  return kind === 'login' && config.provider && config.provider !== remembered ? undefined : remembered
}

/** Chooses a method and signs in with it. It settles once, whichever of reply, exit, abort and timeout comes first. */
export async function signIn(agent: AcpAgent, options: SignIn): Promise<string> {
  const advertised = (await abortable(agent.handshake, options.signal)).authMethods ?? []
  const usable = advertised.filter(
    ({ id }) => SIGN_IN_METHODS.some((known) => known === id) && id === (options.only ?? id),
  )
  const methods = [...usable.map(({ id, name }) => ({ id, name })), ...(options.kind === 'cloud' ? [CLOUD_ONLY] : [])]
  if (usable.length === 0 || (options.methodId && !methods.some(({ id }) => id === options.methodId))) {
    const offered = usable.map(({ id }) => id).join(', ') || 'none that is verified'
    const message = `This Cline does not offer ${options.methodId ? `the sign-in method "${options.methodId}"` : 'a way to sign in'}; it offers ${offered}.`
    throw new OneworksError('auth_method_unavailable', message, 'Change authMethod, or use a provider with an API key.')
  }
  const methodId = options.methodId ?? (await choose(agent, methods, options))
  if (methodId !== CLOUD_ONLY.id) await authenticate(agent, methodId, options)
  if (!options.methodId) rememberMethod(options.layout, options.kind, methodId)
  return methodId
}

export function loginRequired(kind: ChoiceKind): OneworksError {
  return kind === 'cloud'
    ? new OneworksError(
        'login_required',
        'Cloud credentials do not count as a sign-in: a method has to be chosen, and completed.',
        'To use them alone, run `oneworks config set adapters.cline.authMethod none`. Otherwise run `oneworks auth login`.',
      )
    : new OneworksError(
        'login_required',
        'Cline needs a sign-in or a provider key, and there is nobody here to ask.',
        'Run `oneworks init` or `oneworks auth login` in a terminal.',
      )
}

function choose(agent: AcpAgent, methods: AuthMethod[], options: SignIn): Promise<string> {
  if (!options.choose) throw loginRequired(options.kind)
  const died = agent.process.exited.then((exit) => Promise.reject(unexpectedExit(exit)))
  return abortable(Promise.race([options.choose(methods), died]), options.signal)
}

async function authenticate(agent: AcpAgent, methodId: string, options: SignIn): Promise<void> {
  const { timeoutMs, signal } = options
  let progress: EventOf<'sign-in'> = { type: 'sign-in', state: 'waiting', methodId }
  const nobodyThere = new AbortController()
  const onStderr = (line: string): void => {
    const text = /\[acp\/auth\] (.*)/.exec(line)?.[1] ?? ''
    const url = /https?:\/\/[^\s\p{Cc}]+/u.exec(text)?.[0]
    const code = /code[^:]*: ([\w-]+)/.exec(text)?.[1]
    if (!options.choose && (url || text.startsWith('Starting OAuth'))) nobodyThere.abort(loginRequired(options.kind))
    else if (url || code) {
      progress = { ...progress, ...(url ? { url } : { code }) }
      options.onProgress(progress)
    }
  }
  const onLate = (): OneworksError =>
    new OneworksError('auth_timeout', `The sign-in took longer than authTimeoutMs (${timeoutMs} ms).`, 'Try again.')

  options.onProgress(progress)
  agent.process.on('stderr', onStderr)
  try {
    const reply = abortable(abortable(agent.rpc.request('authenticate', { methodId }), nobodyThere.signal), signal)
    await (timeoutMs ? withDeadline(reply, timeoutMs, onLate) : reply)
    options.onProgress({ type: 'sign-in', state: 'completed', methodId })
  } catch (error) {
    options.onProgress({ type: 'sign-in', state: signal.aborted ? 'cancelled' : 'failed', methodId })
    throw error instanceof RpcError ? signInFailed(error.message, methodId) : error
  } finally {
    agent.process.off('stderr', onStderr)
  }
}

function signInFailed(said: string, methodId: string): OneworksError {
  // Cline trips over a refusal with no body, such as a proxy's, and passes on its own TypeError.
  const cause = said.includes('is not an object') ? 'the request was refused, and no reason was given.' : said
  const host = methodId === 'openai-codex' ? 'auth.openai.com' : 'api.workos.com and api.cline.bot'
  const hint = `Check that ${host} can be reached (HTTPS_PROXY, a firewall), then run \`oneworks auth login\` again. Or choose a provider with an API key: \`oneworks init\`.`
  return new OneworksError('auth_failed', `The sign-in failed: ${cause}`, hint)
}
