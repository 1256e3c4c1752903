import { mkdtempSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import type { Settings } from '../../config/settings.js'
import { scrub } from '../../exec/environment.js'
import { abortable } from '../../platform/abort.js'
import { remove } from '../../platform/files.js'
import { Reaper } from '../../platform/reaper.js'
import type { Env } from '../../protocol/api.js'
import { gateError, handshakeProblem } from '../binary/gate.js'
import type { Binary } from '../binary/locate.js'
import { Launch } from '../launch/launch.js'
import { rememberMethod } from '../login-store.js'
import { AcpAgent } from './agent.js'
import { type SignIn, signIn } from './sign-in.js'

/** Signs in apart from any session, in an empty folder. Returns the method, which is remembered. */
export async function logIn(
  binary: Binary,
  settings: Settings,
  env: Env,
  options: Omit<SignIn, 'kind' | 'timeoutMs'>,
): Promise<string> {
  const reaper = new Reaper()
  const scratch = mkdtempSync(join(tmpdir(), 'oneworks-login-'))
  const spec = {
    binary,
    cwd: scratch,
    nativeFolder: scratch,
    env: scrub(env, [], settings.credentialEnv).env,
    telemetry: settings.telemetry,
  }
  // Not among the server's launches, which it clears when it starts.
  const launch = new Launch(
    { ...spec, route: { via: 'login' } },
    reaper.newMarker(),
    { ...options.layout, launches: scratch },
    env,
  )
  try {
    await launch.prepare()
    const agent = new AcpAgent(launch)
    const problem = handshakeProblem(await abortable(agent.handshake, options.signal))
    if (problem) throw gateError(problem)
    const methodId = await signIn(agent, { ...options, kind: 'login', timeoutMs: settings.authTimeoutMs })
    rememberMethod(options.layout, 'login', methodId)
    await agent.close(false)
    return methodId
  } finally {
    await launch.dispose()
    reaper.close()
    remove(scratch)
  }
}
