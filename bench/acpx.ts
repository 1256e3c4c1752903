import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { PINNED_VERSION } from '../src/cline/binary/versions.js'
import { RUNTIME_OPTIONS } from '../src/cline/launch/launch.js'
import { acpxProgram } from '../test/acp/acpx-program.js'
import { CLINE_VERSION, clineBinary } from '../test/support/cline-cache.js'
import { KEY } from '../test/support/sandbox.js'
import type { Box } from './box.js'
import { command } from './harness.js'

export type Acpx = ReturnType<typeof acpxIn>
type Endpoint = { provider?: string; model?: string; baseUrl?: string }

/** For a Cline that another client starts. It gets each setting that makes ours fast: no hub daemon, no telemetry, our runtime options. */
export function bareClineEnv(box: Box, endpoint: Endpoint = {}): Record<string, string | undefined> {
  const home = join(box.root, 'acpx')
  mkdirSync(home, { recursive: true })
  const { provider = 'openai-compatible', model = 'vendor/test-model', baseUrl = box.model.baseUrl } = endpoint
  const save = (name: string, contents: object) => {
    box.write(join(home, name), JSON.stringify(contents))
    return join(home, name)
  }
  const entry = { settings: { provider, baseUrl }, updatedAt: new Date().toISOString(), tokenSource: 'manual' }
  const catalog = { provider: { name: provider, baseUrl, defaultModelId: model }, models: { [model]: { id: model } } }
  if (!endpoint.model) save('models.json', { version: 1, providers: { [provider]: catalog } })
  return {
    ...box.env,
    HOME: home,
    CLINE_PROVIDER: provider,
    CLINE_MODEL: model,
    CLINE_API_KEY: KEY,
    CLINE_PROVIDER_SETTINGS_PATH: save('providers.json', { version: 1, providers: { [provider]: entry } }),
    CLINE_GLOBAL_SETTINGS_PATH: save('global.json', { telemetryOptOut: true, autoUpdateEnabled: false }),
    CLINE_HOOKS_LOG_PATH: '/dev/null',
    CLINE_SESSION_BACKEND_MODE: 'local',
    CLINE_NO_AUTO_UPDATE: '1',
    E2E_TEST: 'true',
    ...(CLINE_VERSION === PINNED_VERSION && RUNTIME_OPTIONS),
  }
}

/** acpx in a sandbox's project, on this Node, with the same Cline and scripted model. */
export function acpxIn(box: Box, endpoint?: Endpoint) {
  const env = bareClineEnv(box, endpoint)
  // The time to live ends a queue owner that a failed run leaves behind.
  const prefix = [acpxProgram(), '--agent', `"${clineBinary()}" --acp`, '--approve-all', '--ttl', '120']
  return (args: string[], expect?: string, nodeFlags: string[] = []) =>
    command([process.execPath, ...nodeFlags, ...prefix, ...args], { cwd: box.project, env, expect })
}

/** The pid of the acpx process that holds a session's Cline, while there is one. */
export async function queueOwner(acpx: Acpx, ...flags: string[]): Promise<number | undefined> {
  const { status, pid } = JSON.parse((await acpx(['--format', 'json', 'status', ...flags])).stdout)
  return status === 'alive' ? pid : undefined
}
