import { spawn } from 'node:child_process'
import { setTimeout as sleep } from 'node:timers/promises'
import { isCi } from '../platform/ci.js'
import { builtFile } from '../platform/installation.js'
import { layoutOf } from '../platform/paths.js'
import type { Env } from '../protocol/api.js'
import { OneworksError } from '../protocol/errors.js'
import type { Problem } from '../protocol/values.js'

/** The server outlives this command and serves others, so it gets nothing of the caller's but these. */
const SERVER_VARIABLES = ['HOME', 'USERPROFILE', 'PATH', 'TMPDIR', 'SystemRoot']

/** Returns when it is worth connecting again. Of several racing servers, the lock lets one live. */
export async function startServer(home: string, env: Env, deadline: number): Promise<void> {
  const problem = await spawnServer(home, env)
  if (problem && (problem.code !== 'home_in_use' || Date.now() > deadline)) throw OneworksError.from(problem)
  if (Date.now() > deadline)
    throw new OneworksError('server_failed', 'The server starts, but does not answer.', logHint(home))
  // The owner is still starting, or still stopping.
  if (problem) await sleep(50 + Math.random() * 100)
}

function spawnServer(home: string, env: Env): Promise<Problem | null> {
  const child = spawn(process.execPath, [builtFile('server.cjs'), home, ...(isCi(env) ? ['--ephemeral'] : [])], {
    cwd: '/',
    env: Object.fromEntries(SERVER_VARIABLES.map((name) => [name, env[name]])),
    detached: true,
    windowsHide: true,
    stdio: ['ignore', 'pipe', 'pipe'],
  })
  let stderr = ''
  child.stderr.on('data', (chunk) => {
    stderr += chunk
  })
  return new Promise<Problem | null>((resolve, reject) => {
    child.on('error', reject)
    child.stdout.once('data', (line) => resolve(JSON.parse(String(line))))
    child.on('close', (code, signal) => {
      const cause = /^\w*Error.*/m.exec(stderr)?.[0] ?? signal ?? `exit code ${code}`
      resolve({ code: 'server_failed', message: `The server could not start: ${cause}`, hint: logHint(home) })
    })
  }).finally(() => {
    child.stdout.destroy()
    child.stderr.destroy()
    child.unref()
  })
}

function logHint(home: string): string {
  return `Run \`oneworks doctor\`, and see ${layoutOf(home).log}.`
}
