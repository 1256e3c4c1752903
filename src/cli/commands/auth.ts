import { connectApi } from '../../client/connection.js'
import { serverStatus } from '../../client/server-control.js'
import { forgetLogin, knownMethod, locateBinary, logIn, loginTokens } from '../../cline/index.js'
import { loadSettings } from '../../config/load.js'
import { PROVIDERS } from '../../config/providers.js'
import { requireTrust } from '../../config/trust.js'
import { layoutOf, oneworksHome } from '../../platform/paths.js'
import { OneworksError } from '../../protocol/errors.js'
import type { AuthMethod } from '../../protocol/events.js'
import type { JsonFlag } from '../flags.js'
import { canAsk, printJson, printLine, printNote } from '../output.js'
import { chooseMethod } from '../print/ask.js'
import { onInterrupt } from '../print/interrupt.js'
import { showSignIn } from '../print/plain-view.js'

const { env } = process
const layout = layoutOf(oneworksHome(env))

export async function login(method?: string): Promise<void> {
  const settings = loadSettings(process.cwd(), env)
  // The project's config may name the binary.
  if (settings.cli.source !== 'managed' || settings.cli.npmPath) requireTrust(process.cwd(), env)
  const methodId = method ?? (settings.authMethod === 'none' ? undefined : settings.authMethod)
  if (!methodId && !canAsk()) {
    throw new OneworksError(
      'login_required',
      'There is no terminal to choose a method at.',
      'Name one: `oneworks auth login cline`, cline-pass or openai-codex.',
    )
  }
  const signal = onInterrupt()
  const binary = await locateBinary(settings.cli, { layout, env, signal, onProgress: printNote })
  const choose = async (methods: AuthMethod[]): Promise<string> => {
    const choice = await chooseMethod(methods, signal)
    if (choice === undefined) throw new OneworksError('cancelled', 'Cancelled.')
    return choice
  }
  const used = await logIn(binary, settings, env, { layout, methodId, choose, signal, onProgress: showSignIn })
  printNote(`Signed in with ${used}.`, 'green')
}

export async function logout(): Promise<void> {
  if ((await serverStatus(env)).running) await connectApi(env).signOut({})
  else forgetLogin(layout)
  printNote('Signed out: the stored login is deleted.')
}

export async function status({ json }: JsonFlag): Promise<void> {
  const settings = loadSettings(process.cwd(), env)
  const { provider = null, credentialEnv } = settings
  const method =
    knownMethod(layout, provider && PROVIDERS[provider].cloudVariables ? 'cloud' : 'login', settings) ?? null
  const variables = credentialEnv.map((name) => ({ name, set: Boolean(env[name]?.trim()) }))
  const signedIn = loginTokens(layout).length > 0
  if (json) return printJson({ provider, credentialEnv: variables, authMethod: method, signedIn })
  printLine(`Provider: ${provider ?? 'that of the sign-in'}`)
  for (const { name, set } of variables) printLine(`${name}: ${set ? 'set' : 'not set'}`)
  printLine(`Sign-in method: ${method ?? 'none chosen'}\nStored login: ${signedIn ? 'yes' : 'no'}`)
}
